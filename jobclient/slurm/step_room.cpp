#include "jobclient/slurm/step_room.h"

#include <numeric>
#include <thread>

#include <unistd.h>

#include <muster/common/ids.h>
#include <muster/ipc/detail/backoff.h>

#include "common/protocol/limits.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;

/// Whoever holds this byte is the next to get room. Each node's CPUs, then its GPUs, follow.
constexpr std::uint64_t turn_byte = 0;
constexpr std::uint64_t bytes_of_node = 2 * std::uint64_t{limits::cpus};

}  // namespace

StepRoom::StepRoom(const StepPlan& plan, const Allocation& job, bool overlaps) {
  if (!job.script.empty()) {
    const std::string path = job.script + ".steps";
    file_ = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
    write_all(file_.get(), ".", path);
    step_id_ = static_cast<std::uint32_t>(::lseek(file_.get(), 0, SEEK_CUR) - 1);
  }
  if (overlaps || !file_) {
    std::vector<std::uint32_t> gpus(plan.gpus_per_node);
    std::iota(gpus.begin(), gpus.end(), 0);
    for (std::uint32_t node = 0; node < plan.layout.nodes; ++node)
      nodes_.push_back({plan.candidates[node], gpus});
    return;
  }
  if (!lock(F_WRLCK, turn_byte, 1, /*waits=*/true)) throw_errno("wait for the job's other steps");
  // No event tells that any one of several locks is free.
  for (ipc::detail::Backoff<Duration> backoff{1ms}; !try_to_take(plan, job); backoff.grow(20ms))
    std::this_thread::sleep_for(backoff.pause());
  lock(F_UNLCK, turn_byte);
}

bool StepRoom::try_to_take(const StepPlan& plan, const Allocation& job) {
  for (const std::uint32_t rank : plan.candidates) {
    const std::uint64_t first = turn_byte + 1 + rank * bytes_of_node;
    const bool has_cpus =
        lock_some(first, job.cpus, plan.cpus_per_node).size() == plan.cpus_per_node;
    std::vector<std::uint32_t> gpus = lock_some(first + limits::cpus, job.gpus, plan.gpus_per_node);
    if (has_cpus && gpus.size() == plan.gpus_per_node) {
      nodes_.push_back({rank, std::move(gpus)});
    } else {
      lock(F_UNLCK, first, bytes_of_node);
    }
    if (nodes_.size() == plan.layout.nodes) return true;
  }
  nodes_.clear();
  lock(F_UNLCK, turn_byte + 1, job.nodes.size() * bytes_of_node);
  return false;
}

bool StepRoom::lock(short type, std::uint64_t byte, std::uint64_t count, bool waits) const {
  struct flock range{.l_type = type,
                     .l_whence = SEEK_SET,
                     .l_start = static_cast<off_t>(byte),
                     .l_len = static_cast<off_t>(count)};
  return ::fcntl(file_.get(), waits ? F_OFD_SETLKW : F_OFD_SETLK, &range) == 0;
}

std::vector<std::uint32_t> StepRoom::lock_some(std::uint64_t first, std::uint32_t all,
                                               std::uint32_t wanted) const {
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < all && places.size() < wanted; ++place) {
    if (lock(F_WRLCK, first + place)) places.push_back(place);
  }
  return places;
}

}  // namespace muster::slurm
