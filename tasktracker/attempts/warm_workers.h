/// Which worker (process/worker.h) serves a call, and which idle ones must give way to other tasks.
/// It only decides. The AttemptSupervisor owns it, and it lives on the TaskTracker's main thread.
///
/// An idle worker holds no room in the eyes of the scheduler, but it does hold memory, and perhaps
/// a GPU. So it stays only for as long as no task that starts could miss those.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/job/resource_ledger.h"
#include "tasktracker/core/effects.h"
#include "tasktracker/shipping/sandbox.h"
#include "tasktracker/tenants/tenant.h"

namespace muster::tasktracker {

/// The daemon's record of a worker.
struct WarmWorker {
  WorkerId id{};
  std::shared_ptr<const JobProgram> job;
  Units units;
  CpuList cpus;
  std::shared_ptr<Tenant> tenant;        ///< Null if it has the daemon's rights.
  const Workspace* workspace = nullptr;  ///< The tenant's, for as long as the worker lives.
  std::string file_prefix;
  std::optional<std::vector<ShippedFile>> call_files;  ///< In its folder, beside the job's.
  std::uint64_t memory = 0;

  /// How to make its folder hold the files of this call, unless it does already.
  std::optional<SandboxPlan> plan_files(const Item& call);
};

class IdleWorkers {
 public:
  bool empty() const { return idle_.empty(); }
  void add(WarmWorker worker) { idle_.push_front(std::move(worker)); }

  /// The one that was last used of those that can serve this call.
  std::optional<WarmWorker> take_for(const StartAttempt& call);
  std::vector<WarmWorker> take_all_of(JobId job);
  /// Those that must end before the attempt starts. `ledger` has the claims of the running
  /// attempts, this one included. It `is_cold` unless it has a warm worker.
  std::vector<WarmWorker> take_in_the_way_of(const StartAttempt& start, bool is_cold,
                                             const ResourceLedger& ledger);

 private:
  template <class Predicate>
  std::vector<WarmWorker> take_if(Predicate goes);

  std::list<WarmWorker> idle_;  ///< The last used comes first.
};

}  // namespace muster::tasktracker
