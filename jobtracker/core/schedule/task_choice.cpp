// Which of a job's ready tasks a given tasktracker gets: the first, unless that tasktracker is
// avoided by the job or the task is restricted.
#include <algorithm>
#include <array>

#include "jobtracker/core/schedule/scheduler.h"

namespace muster::jobtracker {
namespace {

/// A tasktracker gets no new task of a job while so many that could not start there wait in memory.
constexpr std::size_t most_that_could_not_start = 1000;

/// Bad inputs tend to lie together, so probes are taken from all over: the last task that is
/// ready, then the middle one, and so on.
TaskIndex probe_of(const JobPhase::Open& job, TaskIndex first, std::uint32_t number) {
  constexpr std::array<TaskIndex, 4> quarters{4, 2, 3, 1};
  const TaskIndex last = job.ready.last_before(job.barrier).value_or(first);
  const TaskIndex place = first + (last - first) * quarters.at(number % quarters.size()) / 4;
  return job.ready.first_from(place).value_or(first);
}

}  // namespace

bool Scheduler::admits(const Job& job, const Tracker& tracker, CrashRisk risk) const {
  if (streaks_.avoids(job, tracker.session())) return false;
  if (risk != CrashRisk::suspect && tracker.suspects == 0) return true;
  return std::ranges::none_of(tracker.attempts, [&](const auto& entry) {
    const HeldAttempt& other = entry.second;
    return std::max(risk, other.risk) == CrashRisk::suspect &&
           (other.job == job.id() || std::min(risk, other.risk) != CrashRisk::none);
  });
}

bool Scheduler::awaits_larger(const Job& job, const Lane& lane, const Restriction& restriction,
                              const Tracker& tracker) const {
  const std::uint64_t offered = tracker.record().info.capacity.memory;
  if (lane.shape.memory_wanted <= offered) return false;
  Shape larger = lane.shape;
  larger.need.memory = offered + 1;
  return trackers_.any_available(larger, [&](const Tracker& other) {
    return health_.exclusion(job.id(), other.session()) == nullptr &&
           !std::ranges::binary_search(restriction.not_on, other.session()) &&
           admits(job, other, restriction.risk) && quotas_.allows(lane, other);
  });
}

std::optional<TaskIndex> Scheduler::task_for(const Job& job, const Lane& lane,
                                             const Tracker& tracker) const {
  if (!admits(job, tracker, CrashRisk::none)) return std::nullopt;
  const TrackerHistory* exclusion = health_.exclusion(job.id(), tracker.session());
  const bool has_no_probe = exclusion != nullptr && exclusion->probes_left == 0;
  if (has_no_probe && exclusion->record.cannot_start) return std::nullopt;
  const bool takes_new = &lane == job.claim_lane.get() && !awaits_larger(job, lane, {}, tracker);
  const auto first = takes_new ? job.first_ready() : std::nullopt;
  if (exclusion != nullptr && !has_no_probe && first) {
    return exclusion->record.cannot_start ? first
                                          : probe_of(job.open(), *first, exclusion->probes_sent);
  }

  std::size_t could_not_start_here = 0;
  for (const auto& [restriction, indices] : job.open().restricted) {
    if (*indices.begin() >= job.open().barrier) continue;
    if (std::ranges::binary_search(restriction.not_on, tracker.session())) {
      if (restriction.could_not_start) could_not_start_here += indices.size();
    } else if ((!has_no_probe || restriction.despite_exclusion) &&
               jobs_.lane_of(job, restriction.outgrown).get() == &lane &&
               admits(job, tracker, restriction.risk) &&
               !awaits_larger(job, lane, restriction, tracker)) {
      return *indices.begin();
    }
  }
  return has_no_probe || could_not_start_here >= most_that_could_not_start ? std::nullopt : first;
}

}  // namespace muster::jobtracker
