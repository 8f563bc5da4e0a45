/// A map/reduce is one job of two stages. Its reduces start only while every map has succeeded, so
/// they never hold a slot that a map needs. Map output stays on the tasktracker that made it. The
/// jobtracker does not guess when that is gone: a reduce that cannot get it says so, and then those
/// maps run again.
#pragma once

#include <unordered_map>
#include <vector>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

/// The number of tasks in the job's first, or only, stage.
inline std::uint64_t count_maps(const Job& job) {
  return job.numbering.size() - job.definition->array.reducers;
}

/// Where the output of each of a job's maps is.
std::vector<MapSource> read_map_sources(RecordReader& reader, JobId job, std::uint64_t maps);

class Stages final : public JobObserver {
 public:
  Stages(Context& context, JobTable& jobs) : context_(context), jobs_(jobs) {}

 private:
  void on_opened(const Job& job) override { place_barrier(job); }
  void on_changed(const Job& job) override;
  void on_ended(const Job& job) override;
  void on_unloaded(JobId job) override { reads_.erase(job); }
  void on_tasks_ended(const Job& job, IndexSet::Interval tasks, State state) override;
  void on_result(const LiveAttempt& attempt, const AttemptResult& result, State next) override;

  void place_barrier(const Job& job);
  void rerun(const Job& job, std::vector<TaskRecord> maps, const std::string& cause);

  Context& context_;
  JobTable& jobs_;
  /// Of maps that a reduce has missed. Meanwhile no reduce starts.
  std::unordered_map<JobId, std::uint32_t> reads_;
};

}  // namespace muster::jobtracker
