/// The CPUs and GPUs that a step has of its job's, so that `srun ... &` in a loop runs only as many
/// at once as fit. Each is a lock on one byte of a file beside the job's script, which the kernel
/// drops however srun ends. For the main thread.
#pragma once

#include <cstdint>
#include <vector>

#include "common/os/file_io.h"
#include "jobclient/slurm/step_plan.h"

namespace muster::slurm {

class StepRoom {
 public:
  struct Node {
    std::uint32_t rank = 0;
    std::vector<std::uint32_t> gpus;  ///< Places in the job's list of them.
  };

  /// Waits until there is room, behind the steps that wait already. One that `overlaps` takes none.
  StepRoom(const StepPlan& plan, const Allocation& job, bool overlaps);

  /// Counts from 0 in each attempt.
  std::uint32_t step_id() const { return step_id_; }
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  bool try_to_take(const StepPlan& plan, const Allocation& job);
  bool lock(short type, std::uint64_t byte, std::uint64_t count = 1, bool waits = false) const;
  /// Up to `wanted` of the `all` bytes from `first` on.
  std::vector<std::uint32_t> lock_some(std::uint64_t first, std::uint32_t all,
                                       std::uint32_t wanted) const;

  Descriptor file_;
  std::uint32_t step_id_ = 0;
  std::vector<Node> nodes_;
};

}  // namespace muster::slurm
