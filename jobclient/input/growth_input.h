/// The input of jobs that get items after their submit: `--open`, `--lines-from`, a pipe that is
/// still being written, and `add`. Bad input throws UsageError.
#pragma once

#include <string>
#include <vector>

#include <muster/common/open_job_messages.h>

#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// Makes the job open if the options, or its items, ask for that. It has its array already.
void read_growth_options(const OptionValues& options, JobDraft& draft);

/// Reads the source that `options` or `words` name, and checks the tasks that it gives `job`.
AddItemsRequest make_addition(const OptionValues& options, const std::vector<std::string>& words,
                              JobId id, JobTemplate job);

}  // namespace muster::jobclient
