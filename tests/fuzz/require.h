#pragma once

#include <cstdlib>

namespace muster {

/// libFuzzer keeps the input for which this fails.
inline void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace muster
