#include "jobclient/input/time_options.h"

#include <ctime>
#include <optional>
#include <string>

#include "common/os/signals.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

constexpr Duration default_warning_lead = std::chrono::seconds{60};

/// `fields` with what the text says, if all of it has that format.
std::optional<std::tm> read_fields(const std::string& text, const std::string& format,
                                   std::tm fields) {
  const char* rest = ::strptime(text.c_str(), format.c_str(), &fields);
  return rest != nullptr && *rest == '\0' ? std::optional(fields) : std::nullopt;
}

Timestamp from_seconds(std::time_t seconds) { return Timestamp{std::chrono::seconds{seconds}}; }

Timestamp in_local_zone(std::tm fields) {
  fields.tm_isdst = -1;
  return from_seconds(std::mktime(&fields));
}

std::optional<Timestamp> next_time_of_day(const std::string& text, Timestamp now) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  std::tm today{};
  ::tzset();
  ::localtime_r(&seconds, &today);
  today.tm_sec = 0;
  for (const char* format : {"%H:%M", "%H:%M:%S"}) {
    std::optional<std::tm> fields = read_fields(text, format, today);
    if (!fields) continue;
    if (in_local_zone(*fields) <= now) ++fields->tm_mday;
    return in_local_zone(*fields);
  }
  return std::nullopt;
}

bool is_real_date(const std::tm& fields) {
  using namespace std::chrono;
  return (year{fields.tm_year + 1900} / (fields.tm_mon + 1) / fields.tm_mday).ok();
}

std::optional<Timestamp> full_date(const std::string& text) {
  for (const std::string format : {"%F", "%FT%H:%M", "%FT%H:%M:%S", "%F %H:%M", "%F %H:%M:%S"}) {
    if (const auto local = read_fields(text, format, {}); local && is_real_date(*local))
      return in_local_zone(*local);
    if (auto zoned = read_fields(text, format + "%z", {}); zoned && is_real_date(*zoned)) {
      const long offset = zoned->tm_gmtoff;
      return from_seconds(::timegm(&*zoned) - offset);
    }
  }
  return std::nullopt;
}

}  // namespace

Timestamp parse_begin(std::string_view text, Timestamp now) {
  if (text == "now") return now;
  if (text.starts_with('+') || text.starts_with("now+"))
    return now + parse_duration(text.substr(text.find('+') + 1));
  std::optional<Timestamp> time = next_time_of_day(std::string{text}, now);
  if (!time) time = full_date(std::string{text});
  if (!time) {
    throw UsageError(quote(text) + " is not a time; write it like 02:00, +2h or 2027-03-01T08:00");
  }
  if (*time < now) {
    throw UsageError(quote(text) + " is past, by " + format_duration(now - *time));
  }
  return *time;
}

TimeWarning parse_warning(std::string_view text) {
  if (text.starts_with("B:")) text.remove_prefix(2);  // Slurm's word for the first process.
  const std::size_t at = text.find('@');
  return {signal_name(parse_signal(text.substr(0, at))),
          at == text.npos ? default_warning_lead : parse_duration(text.substr(at + 1))};
}

}  // namespace muster::jobclient
