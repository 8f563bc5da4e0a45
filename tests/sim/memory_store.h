/// The jobtracker's store, in memory: it answers every read as the SQLite store would. It is a
/// plain value, so a copy is a backup. It throws std::logic_error where SQLite would report damage
/// or break a constraint, which only a faulty core can bring about.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "jobtracker/records/storage.h"

namespace muster::sim {

class MemoryStore final : public jobtracker::RecordReader {
 public:
  struct StoredJob {
    std::shared_ptr<const jobtracker::JobDefinition> definition;
    Program program;
    JobId shared_env{};
    jobtracker::JobRecord record;
    std::map<jobtracker::TaskIndex, jobtracker::TaskRecord> tasks;
    std::map<std::string, jobtracker::AddRecord> adds;
  };

  explicit MemoryStore(StoreId id) : id_(id) {}

  StoreId id() const { return id_; }
  MemoryStore restored_as(StoreId id) const;

  void commit(const jobtracker::Changes& changes);
  /// Commits its changes, then runs its reads.
  /// With the attempts that a commit leaves out.
  jobtracker::TaskRecord whole(jobtracker::TaskRecord changed) const;
  void carry_out(const jobtracker::Round& round);
  jobtracker::Snapshot snapshot() const;

  const std::map<JobId, StoredJob>& jobs() const { return jobs_; }
  const std::map<SessionId, jobtracker::TrackerRecord>& trackers() const { return trackers_; }
  const std::map<ItemListId, jobtracker::UploadRecord>& uploads() const { return uploads_; }
  const std::vector<jobtracker::UsageMark>& usage_marks() const { return usage_marks_; }
  /// Item lists, shared environments and dependencies that nothing needs any longer.
  std::size_t orphans() const;

  std::optional<jobtracker::StoredJob> job(JobId id) override;
  std::vector<jobtracker::StoredJob> jobs_after(JobId after, std::size_t limit) override;
  std::optional<jobtracker::LoadedJob> load_job(JobId job) override;
  std::vector<jobtracker::JobDefinition> jobs_with_key(const std::string& user,
                                                       const std::string& submit_key) override;
  std::vector<jobtracker::JobRecord> latest_jobs_named(const std::string& user,
                                                       const std::string& name,
                                                       std::size_t limit) override;
  std::vector<jobtracker::DependencyRecord> dependencies_of(JobId child) override;
  std::vector<jobtracker::DependencyRecord> dependents_of(JobId parent) override;
  Program program(JobId job) override;
  jobtracker::ItemBatch items_around(ItemListId list, jobtracker::TaskIndex index) override;
  std::vector<jobtracker::TaskRecord> tasks(JobId job, jobtracker::TaskIndex from,
                                            std::size_t limit, std::optional<State> state) override;
  std::optional<jobtracker::AddRecord> add_with_key(JobId job, const std::string& key) override;
  std::string read_stdout(JobId job, LaunchId launch, std::uint64_t offset,
                          std::uint64_t limit) override;

  /// Empty if there is no such list.
  std::vector<Item> items_of(ItemListId list) const;

  /// Each stdout that is too large for its record.
  std::map<LaunchId, std::string> outputs;

 private:
  using Edges = std::map<JobId, std::set<std::pair<JobId, DependencyKind>>>;

  struct SharedEnv {
    std::vector<std::string> entries;
    std::size_t users = 0;
  };

  void write_items(const jobtracker::Changes& changes);
  void add(const jobtracker::AddedJob& job);
  void forget(const jobtracker::ForgottenJob& job);
  StoredJob& stored(JobId job);
  std::vector<jobtracker::DependencyRecord> edges_from(JobId child) const;

  StoreId id_;
  jobtracker::IssuedIds issued_;
  std::map<JobId, StoredJob> jobs_;
  std::map<std::pair<std::string, std::string>, std::set<JobId>> jobs_by_key_;
  Edges parents_;
  Edges children_;
  std::map<JobId, SharedEnv> shared_envs_;
  std::map<ItemListId, std::vector<Item>> items_;
  std::map<ItemListId, jobtracker::UploadRecord> uploads_;
  std::map<SessionId, jobtracker::TrackerRecord> trackers_;
  std::map<std::string, jobtracker::UsageRecord> usage_;
  std::vector<jobtracker::UsageMark> usage_marks_;
};

}  // namespace muster::sim
