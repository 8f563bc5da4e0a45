/// The part of `status` that shows a job's failed tasks, grouped by cause. For the main thread.
#pragma once

#include "jobclient/cli/context.h"

namespace muster::jobclient {

void print_failure_causes(Context& context, const JobStatus& job);

}  // namespace muster::jobclient
