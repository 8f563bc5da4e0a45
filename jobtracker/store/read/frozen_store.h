/// A snapshot of a store for a backup, as records that depend on no kind of database. These bytes
/// outlive the release that wrote them: only append fields.
#pragma once

#include <optional>
#include <vector>

#include "jobtracker/records/cluster_record.h"
#include "jobtracker/records/storage.h"
#include "jobtracker/store/sql/database.h"

namespace muster::jobtracker {

struct WholeJob {
  JobDefinition definition;
  JobRecord record;
  Program program;  ///< Without its shared environment.
  JobId shared_env{};
  std::vector<DependencyRecord> dependencies;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(definition) & BOOST_NVP(record) & BOOST_NVP(program) & BOOST_NVP(shared_env) &
        BOOST_NVP(dependencies);
  }
};

/// Some of a store's records.
struct Extract {
  std::vector<ItemBatch> items;
  std::vector<UploadRecord> uploads;
  std::vector<SharedEnv> shared_envs;
  std::vector<WholeJob> jobs;
  std::vector<TaskRecord> tasks;
  std::vector<TrackerRecord> trackers;
  std::vector<UsageRecord> usage;
  std::vector<UsageMark> usage_marks;
  std::vector<AddRecord> adds;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(items) & BOOST_NVP(uploads) & BOOST_NVP(shared_envs) & BOOST_NVP(jobs) &
        BOOST_NVP(tasks) & BOOST_NVP(trackers) & BOOST_NVP(usage) & BOOST_NVP(usage_marks) &
        BOOST_NVP(adds);
  }
};

/// A store as it was at one commit. The BackupWriter owns it, on any one thread. It costs the store
/// disk space, so it should be short-lived.
class FrozenStore {
 public:
  explicit FrozenStore(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  ClusterRecord cluster();
  IssuedIds issued();
  /// The next MiB or so of records, or nothing after the last. The trash is left out.
  std::optional<Extract> next();

 private:
  std::shared_ptr<Database> database_;
  std::size_t section_ = 0;
  bool gave_usage_ = false;
  std::optional<Rows> rows_;
};

}  // namespace muster::jobtracker
