#include "common/text/units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

struct TimeUnit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array<TimeUnit, 5> time_units{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

/// In the order of the powers of 1024, from the first.
constexpr std::string_view size_prefixes = "KMGTP";

/// A number and the letters after it, in lower case. A double holds every allowed value exactly.
struct Quantity {
  double amount = 0;
  std::string unit;
};

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const auto taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<Quantity> take_quantity(std::string_view& text) {
  const auto number = take_while(text, "0123456789.");
  take_while(text, " ");
  const auto unit = take_while(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  take_while(text, " ");

  const auto amount = to_number<double>(number);
  if (!amount) return std::nullopt;
  return Quantity{*amount, lower_case(unit)};
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const auto power = lower_case(size_prefixes).find(unit.front());
  const auto rest = unit.substr(1);
  if (power == std::string::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
    return std::nullopt;
  }
  return std::pow(1024.0, static_cast<double>(power + 1));
}

/// "1h30m" for "01:30:00", and "2d12h" for Slurm's "2-12". Any other text stays as it is.
std::string clock_form_in_units(std::string_view text) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != text.npos;
  std::vector<std::string_view> parts;
  if (has_days) parts.push_back(text.substr(0, dash));
  for_each_piece(text.substr(dash + 1), ':', [&](std::string_view part) { parts.push_back(part); });
  const std::string_view units = has_days ? "dhms" : "hms";
  const auto is_number = [](std::string_view part) { return !part.empty() && is_all_digits(part); };
  if (parts.size() == 1 || parts.size() > units.size() || !std::ranges::all_of(parts, is_number)) {
    return std::string(text);
  }
  if (!has_days && parts.size() == 2) {
    throw UsageError(fmt::format("{0} could be hours or minutes; write {1}h{2}m or {1}m{2}s",
                                 quote(text), parts[0], parts[1]));
  }
  std::string in_units;
  for (std::size_t i = 0; i < parts.size(); ++i) in_units.append(parts[i]) += units[i];
  return in_units;
}

std::string format_tenths(std::int64_t tenths, std::string_view unit) {
  if (tenths % 10 == 0) return fmt::format("{}{}", tenths / 10, unit);
  return fmt::format("{}.{}{}", tenths / 10, tenths % 10, unit);
}

}  // namespace

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto value = to_number<std::int64_t>(text);
  if (!value || *value < least || *value > most) {
    throw UsageError(
        fmt::format("{} is not a whole number from {} to {}", quote(text), least, most));
  }
  return *value;
}

Duration parse_duration(std::string_view text) {
  const auto malformed = [text] {
    return UsageError(
        fmt::format("{} is not a duration; write it like 90, 250ms, 30s, 5m, 1h30m, 2d or 01:30:00",
                    quote(text)));
  };

  double total = 0;
  const std::string in_units = clock_form_in_units(text);
  std::string_view rest = in_units;
  const auto* allowed = time_units.begin();  // Each unit comes once, the larger first.
  do {
    auto part = take_quantity(rest);
    if (!part) throw malformed();
    if (part->unit.empty() && rest.empty() && allowed == time_units.begin()) part->unit = "s";
    const auto* unit = std::ranges::find(allowed, time_units.end(), part->unit, &TimeUnit::suffix);
    if (unit == time_units.end()) throw malformed();
    total += part->amount * static_cast<double>(unit->length.count());
    allowed = unit + 1;
  } while (!rest.empty());

  if (total > static_cast<double>(Duration{limits::duration}.count())) {
    throw UsageError(fmt::format("{} is too long; the longest duration is {}", quote(text),
                                 format_duration(limits::duration)));
  }
  return Duration{std::llround(total)};
}

Duration parse_age(std::string_view text) {
  const Duration age = parse_duration(text);
  if (age == Duration::zero()) return age;
  if (text.find_first_not_of("0123456789. ") == std::string_view::npos) {
    throw UsageError(fmt::format("{} needs a unit, such as {}d for days", quote(text), text));
  }
  if (text.ends_with('M')) {
    throw UsageError(fmt::format(
        "{} could be minutes or months; write m for minutes, or 30d for a month", quote(text)));
  }
  return age;
}

std::uint64_t parse_size(std::string_view text) {
  auto rest = text;
  const auto size = take_quantity(rest);
  const auto unit = size && rest.empty() ? bytes_in(size->unit) : std::nullopt;
  if (!unit) {
    throw UsageError(fmt::format("{} is not a size; write it like 512M, 4G or 4GiB", quote(text)));
  }
  const double bytes = std::ceil(size->amount * *unit);
  if (bytes > static_cast<double>(limits::resource_amount)) {
    throw UsageError(fmt::format("{} is too large; the largest size is {}", quote(text),
                                 format_size(limits::resource_amount)));
  }
  return static_cast<std::uint64_t>(bytes);
}

std::string format_duration(Duration duration) {
  if (duration < 100us) return "0s";
  if (duration < 10ms) return format_tenths(duration / 100us, "ms");
  if (duration < 1s) return fmt::format("{}ms", duration / 1ms);
  if (duration < 1min) return format_tenths(duration / 100ms, "s");

  const auto* large = std::ranges::find_if(
      time_units, [duration](const TimeUnit& unit) { return unit.length <= duration; });
  const auto* small = large + 1;
  auto text = fmt::format("{}{}", duration / large->length, large->suffix);
  if (const auto rest = duration % large->length / small->length; rest > 0) {
    text += fmt::format("{}{}", rest, small->suffix);
  }
  return text;
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{}B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t power = 0;
  for (; std::llround(amount * 10) >= 10240 && power + 1 < size_prefixes.size(); ++power) {
    amount /= 1024;
  }
  return format_tenths(std::llround(amount * 10), fmt::format("{}iB", size_prefixes[power]));
}

}  // namespace muster
