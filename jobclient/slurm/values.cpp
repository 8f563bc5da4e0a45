#include "jobclient/slurm/values.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <map>

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/display/phrases.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;

constexpr std::uint64_t megabyte = 1 << 20;

/// What follows `now+`: a count, and a unit that may be cut short.
std::optional<Duration> read_offset(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, seconds>, 5> units{
      {{"seconds", 1s}, {"minutes", 1min}, {"hours", 1h}, {"days", 24h}, {"weeks", 7 * 24h}}};
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto count = to_number<std::uint32_t>(digits);
  for (const auto& [name, length] : units) {
    if (!count || !name.starts_with(trim(text.substr(digits.size())))) continue;
    return std::min<seconds>(*count * length, limits::duration);
  }
  return std::nullopt;
}

Timestamp local_moment(std::tm fields) {
  fields.tm_isdst = -1;
  return Timestamp{seconds{std::mktime(&fields)}};
}

}  // namespace

std::optional<Duration> parse_time_limit(std::string_view text) {
  if (is_one_of(lower_case(text), {"unlimited", "infinite", "-1"})) return std::nullopt;
  const std::size_t dash = text.find('-');
  std::vector<std::string_view> fields;
  for_each_piece(text.substr(dash + 1), ':',
                 [&](std::string_view field) { fields.push_back(field); });
  // Without days, only three fields begin with hours.
  if (dash == text.npos && fields.size() < 3) fields.insert(fields.begin(), "0");
  fields.insert(fields.begin(), dash == text.npos ? "0" : text.substr(0, dash));

  constexpr std::array<seconds, 4> units{24h, 1h, 1min, 1s};
  seconds total{};
  for (std::size_t place = 0; place < fields.size(); ++place) {
    const auto count = to_number<std::uint32_t>(fields[place]);
    if (!count || place == units.size()) {
      throw UsageError(quote(text) + " is not a time limit such as 30, 1:30:00 or 2-12");
    }
    total += *count * units.at(place);
  }
  if (total == 0s || total > limits::duration) return std::nullopt;
  return std::chrono::ceil<std::chrono::minutes>(total);
}

Timestamp parse_moment(std::string_view text, Timestamp now, Day day) {
  std::string word = lower_case(trim(text));
  if (word == "now") return now;
  if (word.starts_with("now+") || word.starts_with("now-")) {
    if (const auto offset = read_offset(word.substr(4)))
      return now + (word[3] == '+' ? *offset : -*offset);
  }
  const std::time_t clock = std::chrono::floor<seconds>(now).time_since_epoch().count();
  std::tm midnight{};
  ::localtime_r(&clock, &midnight);
  midnight.tm_hour = midnight.tm_min = midnight.tm_sec = 0;
  if (word == "tomorrow") ++midnight.tm_mday;
  if (word == "today" || word == "tomorrow") return local_moment(midnight);

  const std::map<std::string, std::string> named{{"midnight", "0:00"},
                                                 {"elevenses", "11:00"},
                                                 {"noon", "12:00"},
                                                 {"fika", "15:00"},
                                                 {"teatime", "16:00"}};
  if (named.contains(word)) word = named.at(word);
  for (const std::string_view date :
       {"", "%Y-%m-%d", "%m/%d/%y", "%m/%d", "%m.%d.%y", "%m%d%y", "%m%d"}) {
    for (const char* time : {"", "%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p", "%I %p"}) {
      const char* joint = date.empty() || *time == '\0' ? "" : date.starts_with("%Y") ? "t" : "-";
      std::tm fields = midnight;
      const char* rest =
          ::strptime(word.c_str(), fmt::format("{}{}{}", date, joint, time).c_str(), &fields);
      if (word.empty() || rest == nullptr || *rest != '\0') continue;
      if (date.empty() && day == Day::next && local_moment(fields) < now) ++fields.tm_mday;
      return local_moment(fields);
    }
  }
  throw UsageError(quote(text) + " is not a time such as 16:00, now+1hour or 2027-03-01T08:00");
}

std::uint64_t parse_memory(std::string_view text) {
  const std::uint64_t bytes =
      parse_size(std::string{text} + (!text.empty() && is_all_digits(text) ? "M" : ""));
  return megabytes_of(bytes) * megabyte;
}

std::string short_duration(Duration duration) {
  std::string text = long_duration(duration);
  if (duration >= 24h) return text;
  const std::string_view rest = std::string_view{text}.substr(duration < 1h ? 3 : 0);
  return std::string{rest.substr(rest.starts_with('0') ? 1 : 0)};
}

std::string long_duration(Duration duration) {
  const Duration time = std::max(duration, Duration{});
  return fmt::format("{}{:02}:{:02}:{:02}", time >= 24h ? fmt::format("{}-", time / 24h) : "",
                     time % 24h / 1h, time % 1h / 1min, time % 1min / 1s);
}

std::string moment_text(std::optional<Timestamp> time, std::string_view otherwise) {
  if (!time) return std::string{otherwise};
  std::string text = jobclient::format_time(*time);
  std::ranges::replace(text, ' ', 'T');
  return text;
}

std::string date_line() {
  const std::time_t clock = std::time(nullptr);
  std::array<char, 32> text{};
  return ::ctime_r(&clock, text.data());
}

std::uint64_t megabytes_of(std::uint64_t bytes) { return (bytes + megabyte - 1) / megabyte; }

std::string memory_text(std::uint64_t bytes) {
  const std::uint64_t count = megabytes_of(bytes);
  if (count == 0) return "0";
  return count % 1024 == 0 ? fmt::format("{}G", count / 1024) : fmt::format("{}M", count);
}

}  // namespace muster::slurm
