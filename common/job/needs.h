/// Changes to what a job asks for. Pure functions, which throw UsageError.
#pragma once

#include <string>

#include <muster/common/job_requests.h>

namespace muster {

/// Makes it ask for so many whole units of a resource, or for a share of one, or with 0 for none.
void set_amount(Resources& need, const std::string& resource, double amount);

/// The result has yet to pass check_options().
void update_needs(JobOptions& options, const NeedsUpdate& needs);

}  // namespace muster
