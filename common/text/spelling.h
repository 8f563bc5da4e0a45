/// How close two words are. Pure functions.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace muster {

/// How many letters must be added, dropped, changed or swapped with a neighbour.
std::size_t edit_distance(std::string_view one, std::string_view other);

/// The one of `words` that `typed` is a slip for, or else the only one that it begins. Or empty.
std::string_view closest_word(std::string_view typed, const std::vector<std::string_view>& words);

}  // namespace muster
