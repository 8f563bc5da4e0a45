/// Numbers, durations and sizes as users write them. Pure functions.
///
/// A parser throws `UsageError` with a message that quotes the text; its caller puts the option's
/// name in front. What a formatter writes, the parser reads.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <muster/common/ids.h>

namespace muster {

/// None unless all of the text is the number.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// A decimal number from `least` to `most`.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// `90` (seconds), `250ms`, `30s`, `5m`, `1h30m`, `1.5h`, `2d`; up to `limits::duration`.
Duration parse_duration(std::string_view text);
/// A duration that people think of in days or months, and that may delete. So it needs a unit,
/// unless it is 0, and `M` is refused.
Duration parse_age(std::string_view text);

/// `4096` (bytes), `512M`, `1.5G`, `4GiB`, `4gb`: powers of 1024; up to `limits::resource_amount`.
std::uint64_t parse_size(std::string_view text);

/// For people, so rounded down to two units: `0s`, `0.7ms`, `250ms`, `1.5s`, `1m30s`, `2d4h`.
std::string format_duration(Duration duration);

/// For people, so rounded to one decimal: `900B`, `512MiB`, `1.5GiB`.
std::string format_size(std::uint64_t bytes);

}  // namespace muster
