/// `-j N`, as GNU parallel has it: how many of a job's tasks run at once.
#pragma once

#include "common/options/options.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// Lowers the job's `max_running`, and sets `local_cpus` if it runs locally. Throws UsageError.
void read_jobs_option(const OptionValues& options, bool runs_locally, JobDraft& draft);

}  // namespace muster::jobclient
