// What changes for an attempt that goes on running: its time limit, or a signal.
#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

void JobTable::announce_time_limit(const Job& job) {
  own(job).edit().time_limit_was_set = true;
  for (const auto& [index, task] : job.tasks()) {
    for (const AttemptRecord& attempt : task.record().attempts) {
      if (!attempt.live()) continue;
      if (Actions* actions = trackers_.actions_for(trackers_.at(attempt.session))) {
        actions->adjustments.push_back(
            {attempt.launch, job.options().time_limit.value_or(Duration{})});
      }
    }
  }
}

SignalJobReply JobTable::signal(const Job& job, IndexSet::Interval tasks, const std::string& signal,
                                const std::string& program) {
  SignalJobReply reply;
  for (auto it = job.tasks().lower_bound(tasks.begin);
       it != job.tasks().end() && it->first < tasks.end; ++it) {
    for (const AttemptRecord& attempt : it->second.record().attempts) {
      if (!attempt.live()) continue;
      const Tracker& tracker = trackers_.at(attempt.session);
      // A launch that has room starts a moment before that is reported.
      const bool waits = job.options().nodes > 0 || tracker.spares.contains(attempt.launch);
      if (!attempt.started && waits) continue;
      const bool hears = tracker.link && !tracker.is_of_first_release();
      if (hears)
        trackers_.actions_for(tracker)->adjustments.push_back(
            {attempt.launch, {}, signal, program});
      ++(hears ? reply.sent : reply.missed);
      // The first node's process passes any other signal on.
      if (!hears || (signal != "SIGSTOP" && signal != "SIGCONT")) continue;
      for (const NodeRecord& node : attempt.other_nodes) {
        Actions* actions =
            node.result ? nullptr : trackers_.actions_for(trackers_.at(node.session));
        if (actions != nullptr) actions->adjustments.push_back({attempt.launch, {}, signal});
      }
    }
  }
  return reply;
}

}  // namespace muster::jobtracker
