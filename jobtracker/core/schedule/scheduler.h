/// Which task runs where. It only reads jobs and tasktrackers, and returns decisions. As their
/// observer it keeps the queue, and knows which tasktrackers have changed since it last looked.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_set>
#include <vector>

#include "common/job/resource_ledger.h"
#include "jobtracker/core/rules/failure_streaks.h"
#include "jobtracker/core/rules/health.h"
#include "jobtracker/core/rules/quotas.h"
#include "jobtracker/core/schedule/job_queue.h"

namespace muster::jobtracker {

class Scheduler final : public JobObserver, public TrackerObserver {
 public:
  Scheduler(const Context& context, const TrackerTable& trackers, const JobTable& jobs,
            const Health& health, const FailureStreaks& streaks, const Quotas& quotas)
      : context_(context),
        trackers_(trackers),
        jobs_(jobs),
        health_(health),
        streaks_(streaks),
        quotas_(quotas) {}

  /// Whether anything has changed since all that could be placed was.
  bool is_due() const { return due_; }
  const JobQueue& queue() const { return queue_; }
  const std::set<JobId>& speculating_jobs() const { return speculating_; }
  void restore_share(const UsageRecord& usage);

  /// The next task to launch in this round. The caller launches it and asks again, until there is
  /// none.
  std::optional<Placement> next();
  /// The job's next task in that lane that may go to that tasktracker. See task_choice.cpp.
  std::optional<TaskIndex> task_for(const Job& job, const Lane& lane, const Tracker& tracker) const;
  /// Whether the tasktracker has less memory than the task wants, and one with more may take it.
  bool awaits_larger(const Job& job, const Lane& lane, const Restriction& restriction,
                     const Tracker& tracker) const;
  /// Whether what has failed or runs on the tasktracker lets a task of the job start there.
  bool admits(const Job& job, const Tracker& tracker, CrashRisk risk) const;
  /// The running tasks that should get a second attempt. See speculation.cpp.
  std::vector<std::pair<const Job*, const Task*>> stragglers() const;

 private:
  /// What one pass over the lanes has found out so far.
  struct Pass {
    std::uint64_t last_launch = 0;
    std::vector<const Tracker*> changed;        ///< Since the pass before.
    std::vector<const Tracker*> recheck;        ///< With room that a stuck lane did not get.
    std::map<const Lane*, std::size_t> walked;  ///< How far into `changed`.
    /// Free CPUs only shrink during a pass, so a search resumes after the last one that did not
    /// fit.
    std::map<std::pair<const Lane*, const TrackerKind*>, std::pair<std::int64_t, SessionId>>
        unfit_until;
    std::map<const Lane*, std::pair<const Tracker*, std::uint64_t>> batches;
    std::map<SessionId, ResourceLedger> unreserved;
    std::set<std::pair<std::string, Quotas::Limit>> reserved_quotas;  ///< By user.
    std::set<SessionId> kept_for_nodes;
    /// The first lane that waits for each named resource; under "", the first that needs none.
    std::map<std::string, std::shared_ptr<const Lane>> first_in_line;

    std::optional<std::vector<const Tracker*>> spare_takers;  ///< Set once the lanes are done.
    std::size_t next_taker = 0;
  };

  /// A ready task of a job that has `nodes`.
  struct WideTask {
    const Job* job = nullptr;
    TaskIndex index = 0;
    Restriction restriction;
  };

  // scheduler.cpp
  void on_changed(const Job& job) override;
  void on_ended(const Job& job) override { speculating_.erase(job.id()); }
  void on_unloaded(JobId job) override { queue_.erase(job); }
  void on_attempt_added(const LiveAttempt& attempt) override;
  void on_room_freed(const LiveAttempt& attempt) override;
  void on_tracker_changed(const Tracker& tracker) override;
  void on_cpus_used(const Lane& lane, std::int64_t cpus) override;
  std::vector<const Tracker*> take_changed();
  bool round_is_full() const;

  // placement.cpp
  std::optional<Placement> next_task();
  bool waits_for_quota(const Lane& lane);
  std::optional<Placement> place(const LaneQueue& queue);
  const ResourceLedger& room_of(const Tracker& tracker) const;
  Site take_site(const Tracker& tracker, const Shape& shape);
  Shortage::Kind shortage(const Tracker& tracker, const Shape& shape) const;
  const Job* job_for(const LaneQueue& queue, const Tracker& tracker) const;
  bool fits(const LaneQueue& queue, const Tracker& tracker);
  const Tracker* fullest_shared_fit(const LaneQueue& queue);
  const Tracker* first_changed_fit(const LaneQueue& queue);
  const Tracker* roomiest_fit(const LaneQueue& queue);
  const Tracker* next_batch_target(const LaneQueue& queue);
  std::vector<const Tracker*> worth_reserving(const LaneQueue& queue) const;
  void reserve(const LaneQueue& queue);
  void join_line(const LaneQueue& queue);
  void keep_room(const Tracker& tracker, const Shape& shape);

  // node_placement.cpp
  std::optional<Placement> place_on_nodes(const LaneQueue& queue);
  std::size_t nodes_to_keep(const Lane& lane, const WideTask& task) const;
  void reserve_nodes(const LaneQueue& queue);
  static std::vector<WideTask> wide_tasks(const LaneQueue& queue);
  bool may_take(const Tracker& tracker, const Lane& lane, const WideTask& task) const;

  // spares.cpp
  std::optional<Placement> next_spare();
  std::optional<Placement> spare_for(const Tracker& tracker);
  std::optional<Placement> spare_at_cap(const Tracker& tracker);
  std::optional<Placement> spare_of(const Job& job, const Lane& lane, const Tracker& tracker,
                                    std::uint64_t slots) const;
  std::uint64_t spares_wanted(const Tracker& tracker, const Job& job, const Lane& lane,
                              std::uint64_t slots) const;

  const Context& context_;
  const TrackerTable& trackers_;
  const JobTable& jobs_;
  const Health& health_;
  const FailureStreaks& streaks_;
  const Quotas& quotas_;

  JobQueue queue_;
  std::set<JobId> speculating_;
  std::vector<const Tracker*> changed_;
  std::unordered_set<const Tracker*> is_changed_;
  bool due_ = false;
  std::optional<Pass> pass_;
};

}  // namespace muster::jobtracker
