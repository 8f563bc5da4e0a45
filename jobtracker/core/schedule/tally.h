/// Running totals for monitoring, kept up as jobs change, so that reading them costs nothing
/// however long the queue is. No decision rests on them.
#pragma once

#include <cstdint>
#include <unordered_map>

#include <muster/common/cluster_metrics.h>

#include "jobtracker/core/jobs/job_observer.h"

namespace muster::jobtracker {

/// The open work of one job. ClusterMetrics says what the fields mean.
struct Demand {
  std::uint64_t jobs_pending = 0;
  std::uint64_t jobs_running = 0;
  std::uint64_t tasks_running = 0;
  std::uint64_t tasks_pending = 0;
  std::uint64_t tasks_ready = 0;
  std::uint64_t cpus_wanted = 0;

  bool operator==(const Demand&) const = default;
};

Demand demand_of(const Job& job);

class Tally final : public JobObserver {
 public:
  /// As of the time when the job last changed.
  Demand share_of(JobId job) const { return shares_.contains(job) ? shares_.at(job) : Demand{}; }
  /// The sum of the shares, and the counts since the last reset.
  const ClusterMetrics& totals() const { return totals_; }
  void count_submit() { ++totals_.jobs_submitted; }
  void reset_counts() {
    totals_.jobs_submitted = 0;
    totals_.attempts = {};
  }

 private:
  void on_changed(const Job& job) override;
  void on_unloaded(JobId job) override { shares_.erase(job); }
  void on_attempt_removed(const LiveAttempt& attempt) override;

  std::unordered_map<JobId, Demand> shares_;
  ClusterMetrics totals_;
};

}  // namespace muster::jobtracker
