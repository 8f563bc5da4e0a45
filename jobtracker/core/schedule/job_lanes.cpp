#include "jobtracker/core/schedule/job_lanes.h"

#include <algorithm>

#include "jobtracker/core/schedule/tally.h"

namespace muster::jobtracker {

std::vector<std::shared_ptr<const Lane>> ready_lanes(const JobTable& jobs, const Job& job) {
  std::vector<std::shared_ptr<const Lane>> lanes;
  if (!job.runnable()) return lanes;
  if (job.first_ready()) lanes.push_back(job.claim_lane);
  for (const auto& [restriction, indices] : job.open().restricted) {
    if (*indices.begin() >= job.open().barrier) continue;
    auto lane = jobs.lane_of(job, restriction.outgrown);
    if (std::ranges::find(lanes, lane) == lanes.end()) lanes.push_back(std::move(lane));
  }
  return lanes;
}

std::uint64_t count_ready_in_lane(const JobTable& jobs, const Job& job, const Lane& lane) {
  const std::uint64_t all = count_ready_tasks(job);
  if (all == 0) return 0;
  std::uint64_t here = 0;
  std::uint64_t elsewhere = 0;
  for (const auto& [restriction, indices] : job.open().restricted) {
    (jobs.lane_of(job, restriction.outgrown).get() == &lane ? here : elsewhere) += indices.size();
  }
  return job.claim_lane.get() == &lane ? all - std::min(all, elsewhere) : std::min(all, here);
}

}  // namespace muster::jobtracker
