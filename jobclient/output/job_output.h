/// Prints a job's output in one of the orders that `logs` and `run` offer. Memory holds one page of
/// results and one chunk of output, whatever the size of the job.
///
/// The functions that take a JobWatcher go on until the job has ended, and return its last status.
#pragma once

#include <optional>

#include "jobclient/output/job_watcher.h"
#include "jobclient/output/task_printer.h"

namespace muster::jobclient {

/// What there is now, in task order, of one task or of all; with `state`, only of those in it.
void print_stored(const OutputPlan& plan, std::optional<TaskNumber> task,
                  std::optional<State> state = {});

/// In task order. With `plan.live`, the first task that has not ended is printed as it writes.
/// With `task`, that one alone, until it has ended.
JobStatus print_in_order(const OutputPlan& plan, JobWatcher& watcher,
                         std::optional<TaskNumber> task);

/// Each task as it ends. With `plan.live`, also all running tasks as they write.
JobStatus print_as_ended(const OutputPlan& plan, JobWatcher& watcher);

}  // namespace muster::jobclient
