/// The patterns of --output, --error and --input, such as `logs/%x-%A_%3a.out`. Pure functions.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace muster::slurm {

/// What stands for `%j` and its like, given the letter and the least number of digits.
using PatternValue = std::function<std::string(char letter, std::size_t digits)>;
using PatternText = std::function<std::string(std::string_view text)>;

/// The letters are A, a, j, J, N, n, s, t, u and x. With a backslash in it, a pattern is plain
/// text.
std::string fill_pattern(
    std::string_view pattern, const PatternValue& value,
    const PatternText& text = [](std::string_view same) { return std::string{same}; });

/// Zeros go before a number, and before nothing else.
std::string with_digits(const std::string& value, std::size_t digits);

/// What Slurm puts for `%a` outside an array.
inline constexpr const char* no_array_index = "4294967294";

}  // namespace muster::slurm
