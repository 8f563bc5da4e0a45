/// The hash of fingerprints and stamps: quick, and the same on every machine and in every release.
#pragma once

#include <cstdint>
#include <string_view>

namespace muster::tasktracker {

class Hash {
 public:
  Hash& add(std::string_view bytes);
  Hash& add(std::uint64_t number);

  /// Never 0.
  std::uint64_t value() const { return value_ | 1; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace muster::tasktracker
