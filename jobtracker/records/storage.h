/// All that the core knows of the store: what it can have written, and what it can have read.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/user_messages.h>

#include "jobtracker/records/records.h"
#include "jobtracker/records/usage_records.h"

namespace muster::jobtracker {

struct ItemBatch {
  ItemListId list{};
  TaskIndex first = 0;
  std::vector<Item> items;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(list) & BOOST_NVP(first) & BOOST_NVP(items);
  }
};

/// The items of an upload go to the end of a job's list, which has `first` items before them.
struct MovedItems {
  ItemListId from{};
  ItemListId to{};
  TaskIndex first = 0;
};

struct AddedJob {
  std::shared_ptr<const JobDefinition> definition;
  Program program;
  JobId shared_env{};  ///< The SharedEnv that lies under the program's own, if any.
  std::vector<DependencyRecord> dependencies;
};

/// The environment of a workflow's jobs, under the id of its first. It goes with its last user.
struct SharedEnv {
  JobId id{};
  std::vector<std::string> entries;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(entries);
  }
};

struct ForgottenJob {
  JobId id{};
  ItemListId item_list{};
  bool succeeded = false;  ///< The dependents that have got the end they waited for forget it too.
};

/// One transaction. The fields apply in the order in which they stand.
struct Changes {
  std::optional<IssuedIds> issued;
  std::vector<ItemBatch> items;
  std::vector<MovedItems> moved_items;
  std::vector<UploadRecord> uploads;
  std::vector<ItemListId> claimed_uploads;    ///< The record goes, the items stay.
  std::vector<ItemListId> abandoned_uploads;  ///< Both go.
  std::vector<SharedEnv> shared_envs;
  std::vector<AddedJob> added_jobs;
  std::vector<JobRecord> jobs;
  std::vector<TaskRecord> tasks;  ///< Each at most once.
  std::vector<AddRecord> adds;
  std::vector<ForgottenJob> forgotten_jobs;
  std::vector<SessionId> removed_trackers;
  std::vector<TrackerRecord> trackers;
  std::vector<UsageRecord> usage;
  std::vector<UsageMark> usage_marks;

  bool empty() const {
    return !issued && items.empty() && uploads.empty() && claimed_uploads.empty() &&
           abandoned_uploads.empty() && shared_envs.empty() && added_jobs.empty() && jobs.empty() &&
           tasks.empty() && forgotten_jobs.empty() && removed_trackers.empty() &&
           trackers.empty() && usage.empty() && usage_marks.empty() && moved_items.empty() &&
           adds.empty();
  }
};

struct StoredJob {
  JobDefinition definition;
  JobRecord record;
};

/// As much of a job as the core keeps in memory.
struct LoadedJob {
  JobDefinition definition;
  JobRecord record;
  std::vector<TaskRecord> open_tasks;  ///< Pending or running.
  IndexSet unsuccessful;               ///< Tasks whose record says failed, killed or skipped.
  std::vector<DependencyRecord> dependencies;  ///< Only in a Snapshot, and of unfinished jobs.
};

/// What a core starts from. Its size does not depend on how much work has finished.
struct Snapshot {
  StoreId store{};
  IssuedIds issued;
  /// The unfinished jobs, and those that one of them follows task by task.
  std::vector<LoadedJob> jobs;
  std::vector<TrackerRecord> trackers;
  std::vector<UploadRecord> uploads;
  std::vector<UsageRecord> usage;
  std::vector<UserStatus> users;  ///< Filled in by whoever drives the core.
};

/// Reads what has been committed. For one thread, never the core's; any method may throw.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  virtual std::optional<StoredJob> job(JobId id) = 0;
  /// The oldest jobs whose ids are above `after`: at most `limit`, and fewer if they are large.
  virtual std::vector<StoredJob> jobs_after(JobId after, std::size_t limit) = 0;
  /// Costs more the more of its tasks have not succeeded.
  virtual std::optional<LoadedJob> load_job(JobId job) = 0;
  /// In order of id.
  virtual std::vector<JobDefinition> jobs_with_key(const std::string& user,
                                                   const std::string& submit_key) = 0;
  /// The newest first.
  virtual std::vector<JobRecord> latest_jobs_named(const std::string& user, const std::string& name,
                                                   std::size_t limit) = 0;
  virtual std::vector<DependencyRecord> dependencies_of(JobId child) = 0;
  virtual std::vector<DependencyRecord> dependents_of(JobId parent) = 0;

  /// With its shared environment laid in.
  virtual Program program(JobId job) = 0;
  /// A run of items that holds the one at `index`.
  virtual ItemBatch items_around(ItemListId list, TaskIndex index) = 0;
  /// Records in order of index, from `from` on: at most `limit`, and fewer if they are large.
  virtual std::vector<TaskRecord> tasks(JobId job, TaskIndex from, std::size_t limit,
                                        std::optional<State> state) = 0;
  virtual std::optional<AddRecord> add_with_key(JobId job, const std::string& key) = 0;
  /// Up to `limit` bytes of a stdout that is too large for its record. Throws Refusal if the file
  /// cannot be read, and trying again would not help.
  virtual std::string read_stdout(JobId job, LaunchId launch, std::uint64_t offset,
                                  std::uint64_t limit) = 0;
};

/// Work for the store's thread: a transaction, then the reads. It shares nothing with the core but
/// the results of those.
struct Round {
  Changes changes;
  std::vector<std::function<void(RecordReader&)>> reads;
};

/// Finds one list's items, with one read for each run of neighbours.
class ItemCursor {
 public:
  explicit ItemCursor(RecordReader& reader) : reader_(reader) {}

  const Item& at(ItemListId list, TaskIndex index) {
    if (list != batch_.list || index < batch_.first ||
        index - batch_.first >= batch_.items.size()) {
      batch_ = reader_.items_around(list, index);
    }
    return batch_.items.at(index - batch_.first);
  }

 private:
  RecordReader& reader_;
  ItemBatch batch_;
};

}  // namespace muster::jobtracker
