#include "common/text/spelling.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "common/text/text.h"

namespace muster {

std::size_t edit_distance(std::string_view one, std::string_view other) {
  // The distances to each prefix of `other`, from the last three prefixes of `one`.
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= one.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= other.size(); ++j) {
      const std::size_t changed = above[j - 1] + (one[i - 1] == other[j - 1] ? 0 : 1);
      row[j] = std::min({changed, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string_view closest_word(std::string_view typed, const std::vector<std::string_view>& words) {
  constexpr std::size_t longest_word = 40;
  if (typed.size() < 2 || typed.size() > longest_word) return {};
  const std::string lower = lower_case(typed);
  std::string_view closest;
  std::size_t least = (lower.size() + 2) / 4 + 1;
  for (const std::string_view word : words) {
    if (const std::size_t distance = edit_distance(lower, word); distance < least) {
      least = distance;
      closest = word;
    }
  }
  if (!closest.empty()) return closest;
  const auto begins = [&](std::string_view word) { return word.starts_with(lower); };
  return std::ranges::count_if(words, begins) == 1 ? *std::ranges::find_if(words, begins) : "";
}

}  // namespace muster
