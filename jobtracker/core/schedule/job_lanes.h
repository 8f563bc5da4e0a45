/// A job waits in one lane for each claim of memory among its ready tasks. So a task that needs
/// more reserves room as any wide one does, while the others go on where it does not. Pure
/// functions.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

/// Empty unless the job is runnable.
std::vector<std::shared_ptr<const Lane>> ready_lanes(const JobTable& jobs, const Job& job);

/// The job's tasks that wait only for room.
std::uint64_t count_ready_tasks(const Job& job);
/// Those of them that wait in this lane.
std::uint64_t count_ready_in_lane(const JobTable& jobs, const Job& job, const Lane& lane);

}  // namespace muster::jobtracker
