/// Tells a broken tasktracker from a broken job. A tasktracker on which a job cannot start, or on
/// which its tasks keep failing, is *doubted*. It is *excluded* from that job for as long as
/// another one does better or has yet to try, and now and then gets one task as a *probe*. When
/// none does better, the job itself is at fault.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

/// A job that keeps failing on so many tasktrackers, and has run well on none, is itself at fault.
inline constexpr std::size_t trackers_to_blame_job = 3;
/// A busy tasktracker that has yet to try such a job is waited for through so many pauses: 5
/// minutes.
inline constexpr std::uint32_t pauses_for_untried_tracker = 3;
/// FailureStreaks looks after jobs of up to this size.
inline constexpr std::uint64_t tasks_of_small_job = 16;

/// One job on one tasktracker.
struct TrackerHistory {
  bool keeps_failing() const;
  bool is_doubted() const { return record.cannot_start || keeps_failing(); }
  /// Words that follow the excluded tasktracker's name. They leave out the cause, which is private.
  std::string describe_exclusion(JobId job) const;

  TrackerHistoryRecord record;

  /// It gets none of the job's tasks but `probes_left`, which try whether it works after all.
  bool excluded = false;
  std::uint32_t probes_left = 0;
  std::uint32_t probes_sent = 0;
  std::set<LaunchId> live_probes;
  std::optional<Instant> next_probe;
  bool logged = false;

  std::uint32_t launches = 0;       ///< Live ones.
  std::optional<Instant> last_ran;  ///< When a command last ended there that had started.
  LaunchId doubted_from{};          ///< The last launch before it came under doubt.
  Duration slowest_failure{};       ///< Since it last ran a task well.
};

struct JobHealth {
  void clear_doubt(TrackerHistory& history);
  void note_good_run(TrackerHistory& history);

  std::unordered_map<SessionId, TrackerHistory> trackers;
  bool starts_nowhere = false;  ///< So a failure to start is the task's own.
  bool review_due = false;
};

class Health final : public JobObserver {
 public:
  Health(Context& context, TrackerTable& trackers, JobTable& jobs)
      : context_(context), trackers_(trackers), jobs_(jobs) {}

  const std::unordered_map<SessionId, TrackerHistory>& histories(JobId job) const {
    const auto found = healths_.find(job);
    return (found == healths_.end() ? none_ : found->second).trackers;
  }
  /// Null if the job has had no attempt there.
  const TrackerHistory* history(JobId job, SessionId tracker) const;
  /// Null unless the tasktracker is excluded from the job.
  const TrackerHistory* exclusion(JobId job, SessionId tracker) const;
  /// The jobs whose health is reviewed as time passes.
  const std::set<JobId>& troubled_jobs() const { return troubled_; }

  // health.cpp: what is learnt from each attempt.

  /// Notes a failure that the tasktracker blames on its machine; hearing it twice changes nothing.
  /// Returns whether it costs the task nothing, since the task may do better elsewhere.
  bool excuse(const LiveAttempt& attempt, const AttemptResult& result);
  /// The tasktracker has joined, or an admin says that it is mended.
  void reset_failures(const Tracker& tracker, bool by_admin);
  /// The job's user may have mended what was wrong.
  void reset_failures(const Job& job);
  /// Takes up what the job's record says, after a restart.
  void resume(const Job& job);

  // health_review.cpp: which tasktrackers are excluded.

  void review_troubled_jobs();

 private:
  enum class TrackersLeft : std::uint8_t { none, only_excluded, some };
  struct Evidence;

  void on_changed(const Job& job) override;
  void on_ended(const Job& job) override { troubled_.erase(job.id()); }
  void on_unloaded(JobId job) override { healths_.erase(job); }
  void on_task_ready(const Job& job, const Task& task) override;
  void on_attempt_added(const LiveAttempt& attempt) override;
  void on_result(const LiveAttempt& attempt, const AttemptResult& result, State next) override;
  void on_attempt_removed(const LiveAttempt& attempt) override;
  void note_cannot_start(const LiveAttempt& attempt, const AttemptResult& result);
  void note_failure(const LiveAttempt& attempt, const AttemptResult& result);
  LaunchId last_launch() const { return LaunchId{context_.journal.issued().launch}; }

  /// Returns whether that may let a task start.
  bool review(const Job& job);
  Evidence gather_evidence(const Job& job);
  bool ease_restrictions(const Job& job);
  TrackersLeft trackers_left(const Job& job, std::uint64_t outgrown,
                             const std::vector<SessionId>& tried) const;
  bool is_available(SessionId session, const Job& job) const;
  bool has_untried_tracker(const Job& job) const;
  bool was_lost_recently(const Tracker& tracker, const Job& job) const;
  bool is_expected_back(const TrackerHistory& history) const;
  bool outlives_failures(const Tracker& tracker, const Job& job,
                         const TrackerHistory& history) const;

  Context& context_;
  TrackerTable& trackers_;
  JobTable& jobs_;
  std::unordered_map<JobId, JobHealth> healths_;  ///< Of the jobs that have had attempts.
  std::set<JobId> troubled_;
  const JobHealth none_;
};

}  // namespace muster::jobtracker
