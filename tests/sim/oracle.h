/// Holds the cores to the promises. It knows what users asked for and what really ran, and judges
/// each transaction and each start of a process by that. Each check throws a Violation.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <muster/common/job_requests.h>

#include "tests/sim/cluster.h"

namespace muster::sim {

/// A job as its user wrote it down, before it has an id.
struct Submitted {
  JobSpec spec;
  std::vector<Item> items;
  std::vector<std::string> env;  ///< With that of its workflow laid in.
};

/// Whether a job with these options can run on that tasktracker, whoever owns it.
bool suits_anybody(const TrackerInfo& info, const JobOptions& options);

/// The history of one store. It outlasts `forget`, and is backed up and restored with the store.
struct Ledger {
  struct Job {
    std::shared_ptr<const Submitted> submitted;
    std::vector<std::pair<JobId, DependencyKind>> parents;
    std::set<jobtracker::TaskIndex> succeeded;
    bool has_ended_once = false;
    bool has_succeeded = false;
    bool has_disappointed = false;  ///< It or one of its tasks has ended otherwise.
    bool has_reached_max_failures = false;
    bool has_failed_map = false;
    LaunchId last_launch_before_end{};
    std::uint64_t loosest_cap = 0;  ///< Of `--max-running`, at any of its launches.
    bool forgotten = false;
    std::vector<Item> items;           ///< Of an open job: those that are stored.
    std::set<std::string> item_texts;  ///< Of the first item of each add.
    bool has_all_items = false;

    // Requests that have reached the jobtracker, and may have been carried out.
    bool kill_asked = false;
    bool forget_asked = false;
    bool change_asked = false;  ///< Of its needs or its time limit.
    std::uint32_t retries_asked = 0;

    /// By the session of a broken machine, and the life of the jobtracker's core.
    std::map<std::pair<SessionId, Duration>, std::uint32_t> needless_failures;
  };

  struct Launch {
    JobId job{};
    jobtracker::TaskIndex index = 0;
    SessionId session{};
    Resources resources;
    std::vector<SessionId> other_nodes;
    bool all_cpus = false;
    std::uint64_t memory = 0;
    std::uint64_t memory_limit = 0;
    bool withdrawn = false;  ///< The store has dropped it, as one that never started.
    bool may_rename = false;
    bool beside_sound_machine =
        false;                     ///< At its launch, one ran its job, which had not failed there.
    bool lost_to_culprit = false;  ///< Another task killed its tasktracker.
    bool culprit_was_foreseeable = false;  ///< It is of the same job, or had been lost before.
    bool could_not_start = false;
    bool requeued = false;
    bool returned_by_timed_machine = false;  ///< Kept here, since a restore knows no earlier run.
    std::optional<Instant> unwanted_since;

    /// Of a reduce: the attempt of each map that counted when it was launched, and its place.
    std::map<TaskNumber, std::pair<LaunchId, std::vector<std::string>>> inputs;
    bool has_missed = false;  ///< The store knows that this reduce missed output...
    bool was_missed = false;  ///< ...or that one missed this map's.
  };

  std::map<JobId, Job> jobs;
  std::map<std::string, JobId> jobs_by_name;
  std::map<LaunchId, Launch> launches;
  std::uint32_t retries_asked = 0;
  std::uint32_t undrains_asked = 0;
};

class Oracle final : public Witness {
 public:
  explicit Oracle(Cluster& cluster) : world_(cluster.world), head_(cluster.head) {}

  // From the users. Each job has a name of its own.
  void on_submitting(std::shared_ptr<const Submitted> job);
  void on_acknowledged(const SubmittedJob& job) const;
  void on_killed(const KillJobRequest& request) const;
  void on_adding(JobId job, const std::vector<Item>& items);
  void on_added(JobId job, const std::vector<Item>& items, const AddItemsReply& reply) const;
  /// Null if there never was such a job.
  Ledger::Job* facts_of(JobId job);

  /// No process whose attempt was killed or replaced before `moment` may still run.
  void check_for_strays(const Machine& machine, Instant moment) const;

  void on_start(const Machine& machine, const std::shared_ptr<const Run>& run) override;
  void on_meeting(const Run& node, const std::vector<NodeContact>& all) override;
  void on_killing_tasktracker(const Run& run) override;
  void on_rename(const Run& run) override;
  void on_release(const Run& map) override;
  void on_registration(const Machine& machine, const RegisterRequest& request) override;
  void on_heard(SessionId session, Duration served) override;
  void on_session_over(SessionId session, bool took_leave) override;
  void before_commit(const jobtracker::Changes& changes) override;
  void after_commit(const jobtracker::Changes& changes) override;
  void on_core_step(const jobtracker::Core& core) override;

  Ledger ledger;

 private:
  using AttemptRecord = jobtracker::AttemptRecord;
  using TaskRecord = jobtracker::TaskRecord;

  struct Session {
    Duration last_heard{};
    bool over = false;
    bool took_leave = false;
    bool challenged = false;  ///< A late call of an earlier life has asked for its name.
    Defect defect = Defect::none;
    std::optional<LaunchId> killed_by;
  };

  /// Null unless it has started on that node, as a launch of the present store.
  const Run* run_of(LaunchId launch, std::uint32_t rank = 0) const;
  void check_order(const Machine& machine, const Run& run) const;

  // oracle_attempts.cpp
  void check_change(const TaskRecord& before, const TaskRecord& after);
  void check_ending(const TaskRecord& task, const AttemptRecord& attempt);
  void check_success(const TaskRecord& task, const AttemptRecord& attempt, const Run* run) const;
  void check_loss(const AttemptRecord& attempt);
  bool may_be_lost(SessionId id, const Run* run);
  void check_launch(const MemoryStore::StoredJob& job, const TaskRecord& task);
  void check_rerun(const TaskRecord& task, const Ledger::Job& facts);

  // oracle_blame.cpp
  void note_company(const MemoryStore::StoredJob& job, const TaskRecord& task,
                    Ledger::Launch& launch);
  void note_culprit(const AttemptRecord& attempt);
  void count_needless_failure(const AttemptRecord& attempt, const Run& run);
  void check_blame(const jobtracker::Changes& changes, const TaskRecord& task);
  bool has_sound_machines(const jobtracker::Changes& changes, const Ledger::Job& facts,
                          const TaskRecord& task);

  // oracle_memory.cpp
  void check_memory_claim(const MemoryStore::StoredJob& job, LaunchId id,
                          const jobtracker::TrackerRecord& tracker);
  void check_memory_failure(const TaskRecord& task, const AttemptRecord& attempt, const Run& run);

  // oracle_nodes.cpp
  void note_nodes(const MemoryStore::StoredJob& job, LaunchId id);
  const Run* run_that_ended(const AttemptRecord& attempt) const;

  // oracle_jobs.cpp
  void add_jobs(const std::vector<jobtracker::AddedJob>& added);
  void note_progress(const jobtracker::JobRecord& job);
  void check_job(const MemoryStore::StoredJob& job) const;
  void check_dependencies(JobId job, jobtracker::TaskIndex index);

  // oracle_growth.cpp
  void check_growth(const MemoryStore::StoredJob& job);
  std::vector<Item> lines_of(JobId parent) const;

  // oracle_stages.cpp
  void note_inputs(const MemoryStore::StoredJob& job, Ledger::Launch& launch) const;
  void check_sources(const Run& run) const;
  void check_shuffle(const AttemptRecord& attempt, const Run& run) const;
  void note_missing(const Run& reduce);
  void check_reopening(const TaskRecord& before, const TaskRecord& after);

  World& world_;
  const HeadNode& head_;
  std::map<std::string, std::shared_ptr<const Submitted>> submitted_;
  std::map<std::tuple<StoreId, LaunchId, std::uint32_t>, std::shared_ptr<const Run>>
      runs_;  ///< And by rank.
  std::map<std::tuple<StoreId, JobId, TaskNumber>, std::vector<LaunchId>> renames_;
  std::map<std::string, std::vector<Item>> adds_;  ///< By their job and their first item.
  std::map<SessionId, Session> sessions_;
  std::vector<LaunchId> new_launches_;  ///< Of the transaction in hand.
};

}  // namespace muster::sim
