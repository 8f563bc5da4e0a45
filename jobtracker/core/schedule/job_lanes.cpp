#include "jobtracker/core/schedule/job_lanes.h"

#include <algorithm>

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

std::uint64_t count_ready_tasks(const Job& job) {
  if (!job.runnable()) return 0;
  const JobPhase::Open& open = job.open();
  std::uint64_t ready =
      open.ready.size() -
      IndexSet(open.barrier, job.numbering.size()).intersection(open.ready).size();
  for (const auto& [restriction, indices] : open.restricted) ready += indices.size();
  if (const auto& most = job.options().max_running)
    ready = std::min(ready, *most - open.width.total());
  // A straggler that may get a rival is among the ready ones, but it is not waiting.
  return std::min(ready, job.record().counts.pending);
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
