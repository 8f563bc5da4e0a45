/// A tasktracker keeps map output and idle workers from one task of a job to the next. This knows
/// which tasktrackers may have some, and tells them when the job has ended. Nothing is stored: a
/// tasktracker lists what it keeps whenever it registers.
#pragma once

#include <set>
#include <unordered_map>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

class Keepers final : public JobObserver {
 public:
  Keepers(TrackerTable& trackers, const JobTable& jobs) : trackers_(trackers), jobs_(jobs) {}

  /// The tasktracker must have a link.
  void add(const Tracker& tracker, JobId id);

 private:
  void on_attempt_added(const LiveAttempt& attempt) override;
  void on_ended(const Job& job) override;

  TrackerTable& trackers_;
  const JobTable& jobs_;
  std::unordered_map<JobId, std::set<SessionId>> keepers_;
};

}  // namespace muster::jobtracker
