/// What `run --workflow` works out from a workflow before it submits. Pure functions.
#pragma once

#include <cstddef>
#include <vector>

#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// Throws UsageError for a job that would wait for ever on a private cluster.
void check_workflow_for_local(const WorkflowDraft& workflow);

/// The places of its jobs: each after those that it waits for, and otherwise in the file's order.
std::vector<std::size_t> dependency_order(const WorkflowDraft& workflow);

}  // namespace muster::jobclient
