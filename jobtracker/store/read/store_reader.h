/// Everything that can be asked of the store without changing it: the core's reads, and those of
/// listings and monitoring. It caches nothing and only runs SELECTs, so it works over any
/// connection, to SQLite or PostgreSQL. One thread at a time uses it. Any method may throw
/// StoreError. sqlite/schema.cpp explains the tables.
#pragma once

#include "jobtracker/records/cluster_record.h"
#include "jobtracker/records/storage.h"
#include "jobtracker/store/sql/database.h"

namespace muster::jobtracker {

class OutputFiles;

inline constexpr JobId highest_job_id{~std::uint64_t{0}};

struct JobName {
  JobId id{};
  std::string name;
  std::string user;
};

class StoreReader : public RecordReader {
 public:
  /// `database` must outlive it.
  explicit StoreReader(Database& database) : database_(database) {}

  std::optional<LoadedJob> load_job(JobId id) override;
  std::vector<JobDefinition> jobs_with_key(const std::string& user,
                                           const std::string& submit_key) override;
  std::vector<JobRecord> latest_jobs_named(const std::string& user, const std::string& name,
                                           std::size_t limit) override;
  std::vector<DependencyRecord> dependencies_of(JobId child) override;
  std::vector<DependencyRecord> dependents_of(JobId parent) override;
  Program program(JobId job) override;
  ItemBatch items_around(ItemListId list, TaskIndex index) override;
  std::vector<TaskRecord> tasks(JobId job, TaskIndex from, std::size_t limit,
                                std::optional<State> state) override;
  std::optional<StoredJob> job(JobId id) override;
  std::vector<StoredJob> jobs_after(JobId after, std::size_t limit) override;
  std::optional<AddRecord> add_with_key(JobId job, const std::string& key) override;
  std::string read_stdout(JobId job, LaunchId launch, std::uint64_t offset,
                          std::uint64_t limit) override;

  /// read_stdout() needs them. They must outlast its calls.
  void use_outputs(const OutputFiles& outputs) { outputs_ = &outputs; }

  /// Nothing if the store is new.
  std::optional<ClusterRecord> cluster();

  /// In order of user.
  std::vector<UsageRecord> usage();
  /// The total of the user's last mark that is not after `time`.
  HeldTime held_until(const std::string& user, Timestamp time);
  std::uint64_t bytes_stored_by(const std::string& user);

  /// Newest first, from `from` down: at most `limit`, and fewer if they are large.
  std::vector<StoredJob> jobs(JobId from, std::size_t limit, std::optional<State> state);
  /// 0 if there is none.
  JobId newest_job_id();
  /// Ascending.
  std::vector<JobName> job_names(JobId first, JobId last);
  /// Those that have ended, by that time and then by id, from that place on; limited as above.
  std::vector<StoredJob> jobs_by_end(Timestamp since, JobId from, std::size_t limit);
  /// Considers jobs of any name if `name` is empty.
  std::optional<JobId> newest_job(const std::string& user, const std::string& name);
  /// These two give ids of the user's jobs of that name, in ascending order.
  std::vector<JobId> unfinished_jobs_named(const std::string& user, const std::string& name);
  std::vector<JobId> jobs_named(const std::string& user, const std::string& name, JobId from);
  /// As program(), but without reading the environment that the job shares with its workflow.
  Program own_program(JobId job);
  /// The tasks whose `end_order` is above `after`, in that order; limited as tasks() is.
  std::vector<TaskRecord> tasks_by_end(JobId job, std::uint64_t after, std::size_t limit);
  /// The indices of up to `limit` records in `state`, which is not `succeeded`, from `from` on. It
  /// reads only an index, so it is far quicker than tasks().
  std::vector<TaskIndex> task_indices(JobId job, State state, TaskIndex from, std::size_t limit);
  /// The edges to its `limit` oldest parents, and those to as many of its children.
  std::vector<DependencyRecord> dependencies_around(JobId job, std::size_t limit);

 protected:
  Snapshot read_snapshot(const IssuedIds& issued);

 private:
  LoadedJob with_tasks(StoredJob job);

  Database& database_;
  const OutputFiles* outputs_ = nullptr;
};

}  // namespace muster::jobtracker
