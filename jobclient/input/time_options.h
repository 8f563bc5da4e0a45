/// The values of `--begin` and `--signal`. They throw UsageError, and the caller puts the option's
/// name in front.
#pragma once

#include <string_view>

#include <muster/common/job_spec.h>

namespace muster::jobclient {

/// `+2h`; `02:00`, the next one; or a date with or without a time. Unless that ends in `Z` or an
/// offset, it is in this process's time zone. A time that is past is refused.
Timestamp parse_begin(std::string_view text, Timestamp now);

/// `USR1@60s`, or `USR1` for the same.
TimeWarning parse_warning(std::string_view text);

}  // namespace muster::jobclient
