/// The options by which a job asks for room and chooses its machines, for `submit` and for `set`.
/// Pure functions. Bad input throws UsageError, which names the option.
#pragma once

#include <muster/common/job_requests.h>

#include "common/options/options.h"

namespace muster::jobclient {

/// For `set`, where an amount of 0 drops a need and `none` a list. Nothing if no such option is
/// given.
std::optional<NeedsUpdate> read_needs_update(const OptionValues& given);

/// For a new job.
void read_needs(const OptionValues& given, JobOptions& options);

}  // namespace muster::jobclient
