/// Finds two tasks that would write the same file, in one job or among the jobs of a workflow.
/// Its functions throw UsageError. For one thread.
#pragma once

#include <span>

#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// Within a job, `--stdout`, `--stderr` and `--creates` count. Between jobs only `--creates` does,
/// since one job may replace the output of another that it follows.
void check_one_writer(std::span<const JobDraft> jobs);

}  // namespace muster::jobclient
