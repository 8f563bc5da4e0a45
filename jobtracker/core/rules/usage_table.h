/// The owner of what each user holds, has held and stores. It follows the jobs as their observer,
/// and its records are saved in the same round as the change that they count.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/job/resource_ledger.h"
#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

/// In parts, of which a GPU has `whole_unit`.
std::uint64_t gpus_in(const Resources& need);

class UsageTable final : public JobObserver {
 public:
  struct Entry {
    UsageRecord record;
    std::uint64_t cpus = 0;  ///< Of her attempts that hold room or wait for it, as spares do.
    std::uint64_t gpus = 0;  ///< In parts.
  };

  UsageTable(Context& context, const TrackerTable& trackers, const JobTable& jobs)
      : context_(context), trackers_(trackers), jobs_(jobs) {}

  /// After the jobs of a Snapshot have been started.
  void load(const std::vector<UsageRecord>& records);

  /// All zero for one who has used nothing.
  const Entry& of(const std::string& user) const;
  /// What each user has held up to `time`, which is now or a moment ago. It walks all live
  /// attempts.
  std::map<std::string, HeldTime> totals(Timestamp time) const;

  /// For a job that is new, and for one that is forgotten. Outputs are counted here as they come.
  void add_job(const Job& job);
  void remove_job(const Job& job);
  /// For items that a job gets later.
  void add_items(const Job& job, std::uint64_t bytes) {
    edit(job.definition->user).record.stored_bytes += bytes;
  }

  /// Writes the UsageMarks, once in each hour.
  void mark_hour();
  /// As a round begins.
  void save(const std::function<double(const std::string& user)>& fair_share_of);

 private:
  void on_attempt_added(const LiveAttempt& attempt) override;
  void on_room_freed(const LiveAttempt& attempt) override;
  void on_attempt_removed(const LiveAttempt& attempt) override;
  /// The next round saves it.
  Entry& edit(const std::string& user);

  Context& context_;
  const TrackerTable& trackers_;
  const JobTable& jobs_;

  std::map<std::string, Entry> entries_;
  const Entry unused_{};
  std::set<std::string> unsaved_;
  Timestamp marked_hour_;
};

}  // namespace muster::jobtracker
