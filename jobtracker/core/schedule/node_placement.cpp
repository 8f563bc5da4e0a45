// Where a task runs that has several nodes. It is launched on all of them in one round or on none,
// so two such tasks never hold a part of each other's room.
//
// While it waits it reserves on as many tasktrackers as it needs, those that are nearest to having
// room. Such a task that is behind it reserves only where the two do not compete.
#include <algorithm>

#include "jobtracker/core/schedule/scheduler.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_wide_tasks_tried = 16;

bool has_only_tasks_since(const Tracker& tracker, Instant since) {
  return std::ranges::all_of(tracker.attempts, [since](const auto& entry) {
    return entry.second.started.value_or(since) >= since;
  });
}

/// The attempts with several nodes that are there, if they alone leave no room for such a task.
std::vector<LaunchId> wide_attempts_in_the_way(const Tracker& tracker, const Shape& shape) {
  std::vector<LaunchId> launches;
  ResourceLedger left{tracker.record().info.capacity};
  for (const auto& [launch, attempt] : tracker.attempts) {
    if (attempt.lane->shape.nodes < 2 || attempt.room_is_free) continue;
    left.take(tracker.need_of(attempt.lane->shape), attempt.shared_units);
    launches.push_back(launch);
  }
  if (left.fits(tracker.need_of(shape))) launches.clear();
  return launches;
}

}  // namespace

/// The first few, each with another restriction or of another job.
std::vector<Scheduler::WideTask> Scheduler::wide_tasks(const LaneQueue& queue) {
  std::vector<WideTask> tasks;
  for (const auto& [rank, job] : queue.jobs) {
    bool could_not_start = false;
    for (const auto& [restriction, indices] : job->open().restricted) {
      if (tasks.size() == most_wide_tasks_tried) return tasks;
      tasks.push_back({job, *indices.begin(), restriction});
      could_not_start |= restriction.could_not_start;
    }
    // Or each of its tasks in turn would try the machine that is idle because it is broken.
    if (job->first_ready() && !could_not_start) tasks.push_back({job, *job->first_ready()});
    if (tasks.size() >= most_wide_tasks_tried) break;
  }
  return tasks;
}

bool Scheduler::may_take(const Tracker& tracker, const Lane& lane, const WideTask& task) const {
  return tracker.accepts(lane.shape, context_.now.instant) && quotas_.allows(lane, tracker) &&
         !std::ranges::binary_search(task.restriction.not_on, tracker.session()) &&
         admits(*task.job, tracker, task.restriction.risk);
}

std::optional<Placement> Scheduler::place_on_nodes(const LaneQueue& queue) {
  const Lane& lane = *queue.lane;
  const Shape& shape = lane.shape;
  for (const WideTask& task : wide_tasks(queue)) {
    std::vector<const Tracker*> found;
    for (const auto& [offer, kind] : trackers_.pool().kinds()) {
      if (!kind.suits(shape)) continue;
      const std::size_t enough = shape.need.shares.empty() ? found.size() + shape.nodes : SIZE_MAX;
      for (const auto& [key, tracker] : kind.open) {
        if (found.size() == enough || tracker->free.cpus() < shape.need.cpus) break;
        if (shortage(*tracker, shape) == Shortage::none && may_take(*tracker, lane, task))
          found.push_back(tracker);
      }
    }
    if (found.size() < shape.nodes) continue;

    std::ranges::partial_sort(found, found.begin() + shape.nodes, {}, [&](const Tracker* tracker) {
      return std::tuple(!room_of(*tracker).joins_shared_units(shape.need), -tracker->free.cpus(),
                        tracker->session());
    });
    // The first node warns the task, so it must be the one whose own time ends first.
    std::ranges::stable_sort(
        found.begin(), found.begin() + shape.nodes, {},
        [](const Tracker* tracker) { return tracker->stops_at.value_or(Instant::max()); });
    Placement placement{*task.job, task.index, take_site(*found.front(), shape)};
    for (std::size_t rank = 1; rank < shape.nodes; ++rank)
      placement.other_nodes.push_back(take_site(*found[rank], shape));
    return placement;
  }
  return std::nullopt;
}

/// On how many tasktrackers it helps to keep room. If the task cannot start before another with
/// several nodes has ended, it counts on those, which all come free at once.
std::size_t Scheduler::nodes_to_keep(const Lane& lane, const WideTask& task) const {
  const std::size_t needed = lane.shape.nodes;
  std::size_t usable = 0;
  std::size_t clear = 0;
  std::map<LaunchId, std::size_t> held_up;
  const bool has_enough = trackers_.any_available(lane.shape, [&](const Tracker& tracker) {
    if (!may_take(tracker, lane, task)) return false;
    ++usable;
    const std::vector<LaunchId> launches = wide_attempts_in_the_way(tracker, lane.shape);
    for (const LaunchId launch : launches) ++held_up[launch];
    return launches.empty() && ++clear == needed;
  });
  if (has_enough) return needed;
  if (usable < needed) return 0;
  std::size_t fewest = needed;
  for (const auto& [launch, count] : held_up) fewest = std::min(fewest, count);
  return needed - fewest;
}

void Scheduler::reserve_nodes(const LaneQueue& queue) {
  const Lane& lane = *queue.lane;
  const Shape& shape = lane.shape;
  const std::vector<WideTask> tasks = wide_tasks(queue);
  std::size_t wanted = 0;
  const auto task = std::ranges::find_if(
      tasks, [&](const WideTask& one) { return (wanted = nodes_to_keep(lane, one)) > 0; });
  if (task == tasks.end()) return;
  join_line(queue);
  // Otherwise its turn could come between two launches. A few small tasks would then have spoilt
  // its nodes, and the rest of those would be idle for as long as these run.
  if (!queue_.is_next_by_usage(queue, context_.now.instant)) return;

  std::vector<const Tracker*> open;
  for (const auto& [offer, kind] : trackers_.pool().kinds()) {
    if (!kind.suits(shape)) continue;
    for (const auto& [key, tracker] : kind.open) {
      if (!may_take(*tracker, lane, *task)) continue;
      if (pass_->kept_for_nodes.contains(tracker->session())) return;
      open.push_back(tracker);
    }
  }
  std::ranges::sort(open, {}, [&](const Tracker* tracker) {
    return std::tuple(shortage(*tracker, shape), -tracker->free.cpus(), tracker->session());
  });

  // A very long task may hold up a chosen tasktracker. So for each that has no room yet, it also
  // takes one that would have been empty in half of the time that it has waited.
  const Instant now = context_.now.instant;
  const Instant halfway = now - (now - queue.stuck_since.value_or(now)) / 2;
  std::uint32_t lacking = 0;
  for (std::size_t place = 0; place < open.size(); ++place) {
    const Tracker& tracker = *open[place];
    if (place < wanted) {
      lacking += shortage(tracker, shape) == Shortage::none ? 0 : 1;
    } else if (lacking > 0 && has_only_tasks_since(tracker, halfway)) {
      --lacking;
    } else {
      continue;
    }
    keep_room(tracker, shape);
    pass_->kept_for_nodes.insert(tracker.session());
  }
}

}  // namespace muster::jobtracker
