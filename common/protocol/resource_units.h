/// Which units of its machine's resources an attempt has. Plain values.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace muster {

/// For each resource whose units have names, those names: {"gpu": {"0", "1"}}.
using Units = std::map<std::string, std::vector<std::string>>;

/// For each share of a need, in order: the number of the shared unit that it lies on. The
/// jobtracker chooses these. A number stands for whichever unit was free when its first share came.
using SharedUnits = std::vector<std::uint32_t>;

}  // namespace muster
