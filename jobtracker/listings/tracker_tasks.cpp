// list_tracker_tasks() of listings.h.
#include <algorithm>
#include <map>

#include "jobtracker/listings/listings.h"
#include "jobtracker/listings/views.h"

namespace muster::jobtracker {

TrackerTasksReply list_tracker_tasks(StoreReader& store, const User& user, TrackerLoad load) {
  std::map<JobId, TaskViewer> viewers;
  // The store may be a round behind the core or ahead of it, and has the last word.
  for (const auto& [job, index, launch] : load.attempts) {
    const std::vector<TaskRecord> found = store.tasks(job, index, 1, std::nullopt);
    if (found.empty() || found.front().index != index) continue;
    const TaskRecord& task = found.front();
    const auto attempt = std::ranges::find(task.attempts, launch, &AttemptRecord::launch);
    if (attempt == task.attempts.end() || !attempt->started || !attempt->live()) continue;

    TaskViewer& viewer = viewers.try_emplace(job, store, user, job).first->second;
    TaskStatus status = viewer.status(task);
    const auto earlier = std::count_if(task.attempts.begin(), attempt,
                                       [](const AttemptRecord& one) { return one.started; });
    status.attempts = {status.attempts.at(earlier)};
    const JobDefinition& definition = viewer.job().definition;
    load.reply.tasks.push_back({job, definition.name, definition.user, std::move(status)});
  }
  return std::move(load.reply);
}

}  // namespace muster::jobtracker
