#include "jobclient/slurm/file_names.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::slurm {

std::string fill_pattern(std::string_view pattern, const PatternValue& value,
                         const PatternText& text) {
  constexpr std::string_view letters = "AajJNnstux";
  constexpr std::size_t most_digits = 10;
  std::string plain;
  if (pattern.find('\\') != pattern.npos) {
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      at += pattern[at] == '\\' ? 1 : 0;
      plain += pattern.substr(at, 1);
    }
    return text(plain);
  }
  std::string filled;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::size_t end =
        pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1) : pattern.npos;
    if (end == pattern.npos || letters.find(pattern[end]) == letters.npos) {
      plain += pattern[at];
      if (pattern.substr(at, 2) == "%%") ++at;
      continue;
    }
    const auto digits = to_number<std::size_t>(pattern.substr(at + 1, end - at - 1));
    if (!plain.empty()) filled += text(std::exchange(plain, {}));
    filled += value(pattern[end], std::min(digits.value_or(0), most_digits));
    at = end;
  }
  return plain.empty() ? filled : filled + text(plain);
}

std::string with_digits(const std::string& value, std::size_t digits) {
  return is_all_digits(value) ? fmt::format("{:0>{}}", value, digits) : value;
}

}  // namespace muster::slurm
