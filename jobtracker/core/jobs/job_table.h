/// The owner of jobs, tasks and attempts. Nothing else can change one, and whatever changes here is
/// saved with the next round. It decides what a result, a kill or a loss means for a task, and
/// tells its observers; which task runs where is not its affair.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include <muster/common/job_requests.h>

#include "jobtracker/core/jobs/job_observer.h"
#include "jobtracker/core/trackers/tracker_table.h"

namespace muster::jobtracker {

/// Where an attempt is to have room.
struct Site {
  const Tracker* tracker = nullptr;
  SharedUnits shared_units;
};

struct Placement {
  const Job& job;
  TaskIndex index;
  Site site;
  bool spare = false;
  std::uint64_t width = 0;  ///< See JobWidth.
  std::vector<Site> other_nodes;
};

class JobTable {
 public:
  /// The observers hear of each event in this order.
  JobTable(Context& context, TrackerTable& trackers, std::vector<JobObserver*> observers)
      : context_(context), trackers_(trackers), observers_(std::move(observers)) {}

  /// Null if it is not in memory, or has been forgotten.
  const Job* find(JobId id) const;
  const Job& at(JobId id) const { return jobs_.at(id); }
  const std::unordered_map<JobId, Job>& all() const { return jobs_; }
  /// The tasktracker must hold it.
  LiveAttempt attempt(const Tracker& tracker, LaunchId launch) const;

  // job_table.cpp: jobs enter memory, change, are saved and leave.

  /// Takes a stored job into memory. None of its tasks is ready until start().
  const Job& load(LoadedJob loaded);
  /// The same for a new one.
  const Job& add(JobDefinition definition, JobRecord record);
  /// The jobs of that submit key that no read of the store can see yet.
  std::vector<JobId> unsaved_with_key(const std::string& user, const std::string& key) const;
  /// Has those of the jobs that exist in memory when the next round's steps run.
  void prefetch(const std::vector<JobId>& ids) { wanted_.insert(ids.begin(), ids.end()); }
  /// Calls `then` once those of the jobs that exist are in memory, which may be at once.
  void with_jobs(const std::vector<JobId>& ids, std::function<void()> then);
  /// A pinned job stays in memory after its end.
  void pin(const Job& job) { ++own(job).pins; }
  void unpin(const Job& job);

  void apply(const Job& job, JobEvent event);
  /// Attempts that are live keep what they hold, and their time limit.
  void set_options(const Job& job, JobOptions options, bool priority_by_admin);
  /// After its user's role or account may have changed, and before revisit(). Attempts that have
  /// started run on.
  void update_owner(const Job& job);
  /// Has the observers look at the job again, after something of their own has changed.
  void revisit(const Job& job);
  /// Tells the observers of the jobs that have changed, and ends those with nothing left to do.
  void process_changes();
  bool has_unsaved() const { return !changed_.unsaved.empty(); }
  /// As a round begins.
  void save();
  /// Likewise, after its other steps have been added.
  void unload_after_commit();

  // What the rules keep in a job's record, so that it outlasts a restart.

  void set_histories(const Job& job, std::vector<TrackerHistoryRecord> histories);
  void forget_typical_time(const Job& job) { own(job).edit().typical_time.reset(); }
  void note_output_discarded(const Job& job);
  void set_parent_ends(const Job& job, std::vector<ParentEnd> ends);

  // lanes.cpp: what the tasks of a job claim.

  /// For a task that has passed a memory limit of `outgrown`, or none if that is 0.
  std::shared_ptr<const Lane> lane_of(const Job& job, std::uint64_t outgrown) const;
  void set_memory(const Job& job, const MemoryRecord& memory);
  /// A running attempt claims so much memory from now on, free or not.
  void set_claim(const LiveAttempt& attempt, std::uint64_t memory);

  // tasks.cpp: a task's way from waiting to its end.

  /// Makes the tasks of a job that has entered memory ready, and resumes its live attempts.
  void start(const Job& job);
  /// These tasks, and no others, wait until each is unblocked. None of them may be ready.
  void block(const Job& job, IndexSet indices) {
    own(job).edit_open().blocked = std::move(indices);
  }
  void unblock(const Job& job, TaskIndex index);
  /// No task from that index on starts.
  void set_barrier(const Job& job, TaskIndex barrier);
  /// For a task that is ready.
  void restrict(const Job& job, const Task& task, Restriction restriction);
  /// Makes a running task ready for a second attempt, on another tasktracker.
  void allow_rival(const Job& job, const Task& task);

  /// Skips those of the tasks that wait.
  void skip(const Job& job, const IndexSet& indices, const std::string& reason);
  /// Skips all that wait, and those that have yet to come.
  void skip_all(const Job& job, const std::string& reason);
  /// Tasks that wait end at once, and those that run when their tasktrackers confirm.
  void kill(const Job& job, IndexSet::Interval tasks, Duration grace);
  /// All its tasks, and it gets no more.
  void kill_job(const Job& job, Duration grace);
  /// Only those of the tasks that no tasktracker has.
  void kill_waiting(const Job& job, IndexSet::Interval tasks);

  /// Stops the attempts of those tasks that run, which then wait again.
  void requeue_running(const Job& job, IndexSet::Interval tasks, Duration grace);

  // These serve `retry`, and give tasks their full number of retries again.

  /// For a task whose kill has not ended it yet.
  void cancel_kill(const Job& job, const Task& task);
  /// Of `wanted`, those that ended in that state with no record. Returns how many those are.
  std::uint64_t revive_unstarted(const Job& job, const IndexSet& wanted, State state);
  void revive(const Job& job, TaskRecord record);

  /// The success of a task that has just ended may be revoked later, as a map's is if its output is
  /// lost. If that `is_loss`, it counts against the job's `max_lost`.
  void make_provisional(const Job& job, TaskIndex index);
  void revoke(const Job& job, TaskRecord record, std::string cause, bool is_loss);

  // adjustments.cpp: what changes for an attempt that goes on running.

  /// Gives the job's time limit to its live attempts, now and whenever a tasktracker registers.
  void announce_time_limit(const Job& job);
  SignalJobReply signal(const Job& job, IndexSet::Interval tasks, const std::string& signal,
                        const std::string& program);

  // growth.cpp: a job that does not have all its tasks yet.

  /// For a job that is growing. The caller stores the items, which take `bytes`.
  void grow(const Job& job, std::uint64_t count, std::uint64_t bytes);
  /// For a job that was submitted as open.
  GrowthRecord& edit_growth(const Job& job) { return own(job).edit().growth.value(); }
  /// If the job expects more, it no longer does, and will end in `state`. Returns whether it did.
  bool stop(const Job& job, State state);
  /// For `retry`: takes that back.
  void resume(const Job& job);

  // attempts.cpp: an attempt's launch, its reports, and what its end means for its task.

  void launch(const Placement& placement);
  /// Any report says that the attempt has started. This applies all of one but its result.
  void on_progress(const LiveAttempt& attempt, AttemptReport& report);
  /// An `excused` failure costs the task nothing.
  void on_result(const LiveAttempt& attempt, AttemptReport report, bool excused);
  /// The tasktracker does not hold the attempt, and never started it unless it has said so.
  void take_back(const LiveAttempt& attempt);
  /// The attempt may have run, and no result will come.
  void lose(const LiveAttempt& attempt, const std::string& cause);
  /// Asks the tasktrackers to give back the job's attempts that have not started.
  void recall_unstarted(const Job& job);

  // nodes.cpp: in place of on_progress() and on_result(), for a job that has `nodes`.

  void on_node_progress(const LiveAttempt& node, AttemptReport& report);
  void on_node_result(const LiveAttempt& node, AttemptReport report, bool excused);
  /// Stops the other nodes of each attempt that is being killed and has its first node there.
  void on_out_of_touch(const Tracker& tracker);
  /// For an attempt that has not started: whether that node has yet to say that it is ready.
  bool awaits_node(LaunchId launch, std::uint32_t rank) const;

 private:
  /// What the nodes of one attempt have reported. They report it again after a restart.
  struct NodeReports {
    std::map<std::uint32_t, NodeContact> contacts;  ///< By rank.
    std::set<std::uint32_t> unmet;
    std::optional<AttemptReport> end_of_first;
    bool excused = false;
  };

  /// Every Job is this table's.
  static Job& own(const Job& job) { return const_cast<Job&>(job); }

  void stop_attempts(const Job& job, const Task& task, Duration grace);

  template <class Event, class... Arguments>
  void notify(Event event, const Arguments&... arguments) {
    for (JobObserver* observer : observers_) (observer->*event)(arguments...);
  }

  std::shared_ptr<const Lane> shared_lane(const Job& job, Shape shape) const;
  std::shared_ptr<const Lane> lane_claiming(const Job& job, const Tracker& tracker, LaunchId launch,
                                            std::uint64_t memory) const;
  void choose_lane(Job& job);
  void keep_earlier_needs(Job& job) const;
  void await_begin(Job& job);
  void read_wanted_jobs();

  void make_ready(Job& job, const Task& task);
  void make_ready_elsewhere(Job& job, const Task& task);
  void requeue(Job& job, const Task& task);
  void end_task(Job& job, const Task& task, State state);
  void end_waiting(Job& job, const IndexSet& indices, State state);
  void give_up(Job& job);

  void add_attempt(const LiveAttempt& attempt, HeldAttempt held, bool spare, std::uint64_t width);
  void send_launch(const Job& job, const Tracker& tracker, Launch launch);
  void resume_attempt(const Job& job, const Task& task, const AttemptRecord& attempt);
  void mark_started(const LiveAttempt& attempt, Duration age);
  void free_room(const LiveAttempt& attempt);
  void remove(const LiveAttempt& attempt);
  void drop_rival(const LiveAttempt& winner);
  static std::string describe_late_stop(const Tracker& tracker, Duration elapsed);
  void end_attempt(const LiveAttempt& attempt, AttemptResult result, bool excused);
  void continue_task(Job& job, const Task& task);

  LiveAttempt node_of(const LiveAttempt& any, std::uint32_t rank) const;
  LiveAttempt abandon_for(const LiveAttempt& node);
  void acknowledge(const LiveAttempt& node);
  void stop_node(const LiveAttempt& node);
  void stop_other_nodes(const LiveAttempt& first);
  bool has_ended_node(const AttemptRecord& attempt) const;
  void end_other_node(const LiveAttempt& node, AttemptResult result, bool excused);
  void drop_other_nodes(const LiveAttempt& first);
  void end_before_meeting(const LiveAttempt& node, AttemptReport report, bool excused);
  void conclude_nodes(const LiveAttempt& first);

  Context& context_;
  TrackerTable& trackers_;
  const std::vector<JobObserver*> observers_;

  std::unordered_map<JobId, Job> jobs_;
  Job::Changed changed_;
  std::map<std::pair<std::string, std::string>, std::vector<JobId>> unsaved_keys_;
  std::set<JobId> wanted_;
  std::vector<JobId> may_unload_;
  std::unordered_map<LaunchId, NodeReports> node_reports_;

  mutable std::map<std::pair<std::string, Shape>, std::weak_ptr<const Lane>> lanes_;
  mutable std::size_t lanes_after_sweep_ = 0;
};

}  // namespace muster::jobtracker
