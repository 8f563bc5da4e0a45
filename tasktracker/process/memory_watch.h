/// Measures the memory of a runner's task, which needs no cgroup. For the runner's one thread.
#pragma once

#include <cstdint>

#include "common/os/clock.h"

namespace muster::tasktracker {

/// Samples the memory of all processes below this one. A RunningAttempt owns it.
class MemoryWatch {
 public:
  /// With no limit (0) it looks seldom, and only to learn the peak.
  MemoryWatch(std::uint64_t limit, Instant started);

  Instant due() const { return due_; }
  void sample(Instant now);

  std::uint64_t peak() const { return peak_; }
  std::uint64_t limit() const { return limit_; }
  bool exceeded() const { return exceeded_; }
  /// The peak, if it has grown enough since the last call to be worth a report. Otherwise 0.
  std::uint64_t take_growth();
  /// What the task needed. The kernel's peak misses no moment but counts mapped files, which tasks
  /// share and can do without; so it serves only for a task too short to have been sampled well.
  std::uint64_t used(std::uint64_t kernels_peak) const;

 private:
  Duration period(Instant now) const;

  std::uint64_t limit_;
  Instant started_;
  Instant due_;
  std::uint64_t peak_ = 0;
  std::uint64_t reported_ = 0;
  bool sampled_well_ = false;
  bool suspected_ = false;
  bool exceeded_ = false;
};

/// Keeps a runner's own memory out of its tasks' peak memory. Only a runner calls it.
///
/// Linux starts a process's peak memory at the peak of the process that spawned it. This drops what
/// the caller has freed, and the code that it has paged in so far, and resets its peak to the rest.
void shrink_footprint();

}  // namespace muster::tasktracker
