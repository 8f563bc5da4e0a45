/// The forms of `--memory`: a size, a range, or `auto`. A pure function.
#pragma once

#include <string_view>

#include <muster/common/job_spec.h>

namespace muster::jobclient {

/// Reads `4G`, `2G-32G`, `2-32G` or `auto` into the options. Throws UsageError, and the caller puts
/// the option's name in front.
void read_memory(std::string_view text, JobOptions& options);

}  // namespace muster::jobclient
