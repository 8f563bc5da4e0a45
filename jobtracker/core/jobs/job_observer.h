/// What the JobTable tells the rules and the scheduler, each as it happens. An observer may change
/// jobs in turn, through the JobTable.
#pragma once

#include "jobtracker/core/jobs/job.h"

namespace muster::jobtracker {

/// A live attempt on one of its nodes, with all that it belongs to.
struct LiveAttempt {
  const AttemptRecord& record() const { return task.attempt(launch); }
  const HeldAttempt& held() const { return tracker.attempts.at(launch); }
  std::uint32_t rank() const { return job.options().nodes > 0 ? held().rank : 0; }

  const Job& job;
  const Task& task;
  const Tracker& tracker;
  LaunchId launch;
};

class JobObserver {
 public:
  /// It is new, has been loaded unfinished, or had ended and is being retried. No task is ready
  /// yet.
  virtual void on_opened(const Job& /*job*/) {}
  /// Once for any number of changes, before tasks are placed and before a round begins.
  virtual void on_changed(const Job& /*job*/) {}
  virtual void on_ended(const Job& /*job*/) {}
  virtual void on_saved(const Job& /*job*/) {}
  virtual void on_unloaded(JobId /*job*/) {}

  /// A task that has had attempts is ready again.
  virtual void on_task_ready(const Job& /*job*/, const Task& /*task*/) {}
  virtual void on_tasks_ended(const Job& /*job*/, IndexSet::Interval /*tasks*/, State /*state*/) {}

  // All of these but on_result() come once for each node of the attempt.

  virtual void on_attempt_added(const LiveAttempt& /*attempt*/) {}
  virtual void on_room_freed(const LiveAttempt& /*attempt*/) {}
  /// Before the result is applied. `next` is the state that it gives the task.
  virtual void on_result(const LiveAttempt& /*attempt*/, const AttemptResult& /*result*/,
                         State /*next*/) {}
  /// On its first node, its record says how it ended. One that never started is about to be
  /// withdrawn.
  virtual void on_attempt_removed(const LiveAttempt& /*attempt*/) {}

 protected:
  ~JobObserver() = default;
};

}  // namespace muster::jobtracker
