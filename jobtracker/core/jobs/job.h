/// A job in the core's memory, where it stays from its submit until its end is stored. Of its tasks
/// only the open ones that have been launched are here one by one; the others are sets of indices.
///
/// The JobTable owns it, and all others see it as const. Its records change only through edit(),
/// which has them saved, and its states only through apply() and move(), which check the step.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "jobtracker/core/jobs/job_width.h"
#include "jobtracker/core/trackers/tracker.h"
#include "jobtracker/records/storage.h"
#include "jobtracker/records/task_numbering.h"

namespace muster::jobtracker {

/// Where a task that is ready may not go.
struct Restriction {
  std::vector<SessionId> not_on;  ///< In order.
  CrashRisk risk = CrashRisk::none;
  bool could_not_start = false;    ///< `not_on` applies until no other tasktracker is left.
  bool despite_exclusion = false;  ///< Only tasktrackers on which its job keeps failing are left.
  std::uint64_t outgrown = 0;      ///< It needs more memory than this.

  auto operator<=>(const Restriction&) const = default;
};

/// sent -> Running -> [Exited] -> [Committing] -> Ended. A launch adds it to its task as sent.
struct AttemptPhase {
  struct Running {
    Timestamp since;
  };
  struct Exited {};      ///< Its processes are gone, and its result is still to come.
  struct Committing {};  ///< It has been told to give its files their real names.
  struct Ended {
    AttemptResult result;
    bool excused = false;  ///< It failed at no cost to its task.
  };
  struct Withdrawn {};  ///< Its command never started, and it leaves no record.

  using Any = std::variant<Running, Exited, Committing, Ended, Withdrawn>;
};

/// Blocked -> Ready -> Launched -> Ended; from Launched back to Ready, perhaps by BackingOff.
struct TaskPhase {
  struct Blocked {};  ///< It waits for the task of the same number in another job.
  struct BackingOff {
    Instant until;
    Timer timer;
  };
  struct Ready {
    Restriction restriction;
    Timer avoidance;  ///< If set, the task avoids the tasktracker on which it failed until then.
  };
  struct Launched {
    std::optional<Restriction>
        rival;  ///< If set, it is ready for a second attempt beside the first.
  };
  struct Ended {
    State state;
  };

  using Any = std::variant<Blocked, BackingOff, Ready, Launched, Ended>;
};

/// Open -> Ended -> Forgotten; from Ended back to Open by a retry.
struct JobPhase {
  struct Open {
    IndexSet ready;  ///< For any tasktracker.
    std::map<Restriction, std::set<TaskIndex>> restricted;
    IndexSet blocked;
    TaskIndex barrier = ~TaskIndex{0};  ///< No task from here on starts, though it is ready.
    std::uint64_t launches = 0;         ///< Attempts that hold room or wait for it.
    JobWidth width;
    Timer until_begin;  ///< While it is set, no task starts.
    std::uint32_t retry_calls =
        0;  ///< Calls of `retry` under way. Meanwhile it neither runs nor ends.
  };
  struct Ended {};
  struct Forgotten {};

  using Any = std::variant<Open, Ended, Forgotten>;
};

enum class JobEvent : std::uint8_t {
  parents_ended,  ///< The jobs that it waited for as a whole have ended.
  kill,
  cancel_kill,
  give_up,  ///< As many tasks have failed as it allows.
  begin_retry,
  end_retry,
  end,
  forget,
};

class Task {
 public:
  explicit Task(TaskRecord record);

  const TaskRecord& record() const { return record_; }
  template <class Phase>
  const Phase* in() const {
    return std::get_if<Phase>(&phase_);
  }
  bool waits() const { return !in<TaskPhase::Launched>() && !in<TaskPhase::Ended>(); }
  /// Null unless it is ready for an attempt.
  const Restriction* restriction() const;
  std::size_t live_attempts() const;
  const AttemptRecord& attempt(LaunchId launch) const;

 private:
  friend class Job;

  /// Its record, without the pages of attempts that the store has already.
  TaskRecord take_unsaved();

  TaskRecord record_;
  TaskPhase::Any phase_;
  bool unsaved_ = false;
  std::size_t settled_ = 0;  ///< So many of its first attempts had ended when it was last saved.
};

class Job {
 public:
  /// Where jobs note that they have changed.
  struct Changed {
    std::deque<Job*> unprocessed;  ///< Whose observers have yet to hear of it.
    std::vector<Job*> unsaved;     ///< Whose records have changed.
  };

  Job(LoadedJob loaded, Changed& changed);

  JobId id() const { return record_.id; }
  const JobRecord& record() const { return record_; }
  const JobOptions& options() const { return record_.options; }
  const std::map<TaskIndex, Task>& tasks() const { return tasks_; }
  const Task* find(TaskIndex index) const;
  /// Failed, killed or skipped, with a record or without.
  const IndexSet& unsuccessful() const { return unsuccessful_; }
  bool ended() const { return !std::holds_alternative<JobPhase::Open>(phase_); }
  bool forgotten() const { return std::holds_alternative<JobPhase::Forgotten>(phase_); }
  /// It must not have ended.
  const JobPhase::Open& open() const { return std::get<JobPhase::Open>(phase_); }
  bool is_retrying() const { return !ended() && open().retry_calls > 0; }
  bool is_processed() const { return !unprocessed_; }
  bool is_saved() const { return !unsaved_; }

  std::uint64_t open_tasks() const { return record_.counts.pending + record_.counts.running; }
  /// Whether it must not end though no task is left: more may come, or it has none and has yet to
  /// see its parents end.
  bool expects_more() const {
    return record_.is_growing() ||
           (record_.counts.total == 0 && !record_.released && !record_.stopped);
  }
  /// Whether it has yet to get all the lines of another job. Until then no task starts.
  bool awaits_lines() const { return record_.is_growing() && definition->lines_from != JobId{}; }
  IndexSet all_tasks() const { return {0, numbering.size()}; }
  bool task_succeeded(TaskIndex index) const;
  /// Whether it has a task to launch now.
  bool runnable() const { return !is_at_cap() && has_task_to_start(); }
  bool has_task_to_start() const;
  bool is_at_cap() const;
  /// The first task that any tasktracker may have.
  std::optional<TaskIndex> first_ready() const;
  /// Where the task may not run, given its earlier attempts; and also not on `avoided`, if that is
  /// set.
  Restriction restriction_of(const Task& task, std::optional<SessionId> avoided = {}) const;
  CrashRisk risk_of(const Task& task) const;

  // lifecycle.cpp: every change of state. An illegal one ends the process.

  JobRecord& edit();
  /// An attempt that has ended must be changed through the next, or the change is not saved.
  TaskRecord& edit(const Task& task);
  AttemptRecord& edit(const Task& task, LaunchId launch);
  JobPhase::Open& edit_open();

  void apply(JobEvent event, Timestamp now = {});
  void move(const Task& task, TaskPhase::Any next);
  void move(const Task& task, LaunchId launch, AttemptPhase::Any next);
  /// The task's entry, which is made if the task has none.
  const Task& materialize(TaskIndex index);
  /// Appends tasks, which are ready.
  void grow(std::uint64_t count);
  /// Ends tasks that have no entry, as killed or as skipped.
  void end_unstarted(IndexSet::Interval tasks, State state);
  /// These two take back the end of tasks, which then wait. The record is as the store has it.
  void reopen_unstarted(const IndexSet& indices, State state);
  const Task& reopen(TaskRecord record);

  void mark_processed() { unprocessed_ = false; }
  /// Its tasks that have ended leave memory.
  void save(Changes& changes);

  const std::shared_ptr<const JobDefinition> definition;
  TaskNumbering numbering;
  std::shared_ptr<const Lane> lane;        ///< Of what its options ask for.
  std::shared_ptr<const Lane> claim_lane;  ///< The same, with the memory that a new task claims.
  std::uint32_t pins = 0;                  ///< While there are any, it stays in memory.

 private:
  void mark_changed();
  void set_state(const Task& task, State state);
  void recount(State from, State to, std::uint64_t count);
  void add_counters(const TaskRecord& task, int times);

  JobRecord record_;
  JobPhase::Any phase_;
  std::map<TaskIndex, Task> tasks_;
  IndexSet unsuccessful_;

  Changed& changed_;
  std::vector<TaskIndex> unsaved_tasks_;
  bool unsaved_ = false;
  bool unprocessed_ = false;
};

/// "job 3 (align)".
std::string describe(const Job& job);

}  // namespace muster::jobtracker
