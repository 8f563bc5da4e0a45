/// Sizes memory by what tasks have used: it keeps each job's MemoryRecord, from which the JobTable
/// makes the claims, and decides whether a task that passed its limit gets more. One of the core's
/// Modules.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

/// What a new job with `--memory auto` knows from the latest jobs of its user and name.
MemoryRecord read_earlier_memory(RecordReader& reader, const std::string& user,
                                 const std::string& name);

class MemoryClaims final : public JobObserver {
 public:
  MemoryClaims(const Context& context, const TrackerTable& trackers, JobTable& jobs)
      : context_(context), trackers_(trackers), jobs_(jobs) {}

  /// The attempt still runs, and has used so much.
  void on_memory_used(const LiveAttempt& attempt, std::uint64_t bytes);
  /// Whether the task has passed its limit, and runs again with more at no cost. If its memory
  /// grows at all, the result's error then says why or why not.
  bool excuse(const LiveAttempt& attempt, AttemptResult& result) const;

 private:
  using UserAndName = std::pair<std::string, std::string>;

  void on_opened(const Job& job) override;
  void on_ended(const Job& job) override;
  void on_result(const LiveAttempt& attempt, const AttemptResult& result, State next) override;
  void teach_namesakes(const Job& job);

  const Context& context_;
  const TrackerTable& trackers_;
  JobTable& jobs_;

  /// Open jobs with `--memory auto` that have learnt nothing yet.
  std::map<UserAndName, std::set<JobId>> unlearnt_;
};

}  // namespace muster::jobtracker
