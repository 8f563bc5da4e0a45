// Where tasks run: in the queue's order, each on a tasktracker that has room for it.
//
// A lane that finds no room reserves some: what is free on a few tasktrackers is kept from the
// lanes behind it, so it adds up until a wide task fits. Reservations are made afresh in each pass
// and go where most is free, which keeps them in one place.
#include <algorithm>

#include "jobtracker/core/schedule/job_lanes.h"
#include "jobtracker/core/schedule/scheduler.h"

namespace muster::jobtracker {
namespace {

/// How many of a lane's jobs are asked for a task that does not avoid a given tasktracker.
constexpr int most_jobs_asked = 1024;
/// How many tasktrackers are tried for room on a unit that is shared already.
constexpr int most_shared_tried = 256;

}  // namespace

std::optional<Placement> Scheduler::next_task() {
  const Instant now = context_.now.instant;
  while (trackers_.pool().any_open() && !round_is_full()) {
    LaneQueue* queue = queue_.next(now);
    if (queue == nullptr) break;
    if (waits_for_quota(*queue->lane)) {
      queue->stuck_since.reset();  // It does not see which tasktrackers change meanwhile.
      queue_.pass_over(*queue);
      continue;
    }
    const bool has_nodes = queue->lane->shape.nodes > 0;
    if (auto placement = has_nodes ? place_on_nodes(*queue) : place(*queue)) {
      if (queue->stuck_since) queue->stuck_since = now;
      queue->keeps_turn = false;
      for (const auto& [resource, first] : pass_->first_in_line) {
        if (first->user == queue->lane->user) queue_.keep_turn(*first);
      }
      return placement;
    }
    has_nodes ? reserve_nodes(*queue) : reserve(*queue);
    if (!queue->stuck_since) queue->stuck_since = now;
    queue_.pass_over(*queue);
  }
  return std::nullopt;
}

std::optional<Placement> Scheduler::place(const LaneQueue& queue) {
  const Lane& lane = *queue.lane;
  const Tracker* tracker = lane.shape.need.shares.empty() ? nullptr : fullest_shared_fit(queue);
  if (tracker == nullptr)
    tracker = queue.stuck_since ? first_changed_fit(queue) : next_batch_target(queue);
  if (tracker == nullptr) return std::nullopt;
  const Job& job = *job_for(queue, *tracker);
  return Placement{job, *task_for(job, lane, *tracker), take_site(*tracker, lane.shape)};
}

/// What is free there, less what is kept for the lanes ahead.
const ResourceLedger& Scheduler::room_of(const Tracker& tracker) const {
  const auto left = pass_->unreserved.find(tracker.session());
  return left == pass_->unreserved.end() ? tracker.free : left->second;
}

Site Scheduler::take_site(const Tracker& tracker, const Shape& shape) {
  Site site{&tracker, room_of(tracker).choose_units(shape.need)};
  const auto left = pass_->unreserved.find(tracker.session());
  if (left != pass_->unreserved.end()) left->second.take(tracker.need_of(shape), site.shared_units);
  return site;
}

/// As with room, a lane that waits for its user's limit keeps what comes free from her lanes behind
/// it. Otherwise her narrow tasks would never leave enough for a wide one.
bool Scheduler::waits_for_quota(const Lane& lane) {
  using enum Quotas::Limit;
  auto& reserved = pass_->reserved_quotas;
  const Quotas::Limit limit = quotas_.reached(lane);
  if (limit == none) {
    return !reserved.empty() &&
           (reserved.contains({lane.user, cpus}) ||
            (gpus_in(lane.shape.need) > 0 && reserved.contains({lane.user, gpus})));
  }
  if (!reserved.contains({lane.user, limit}) && quotas_.why_too_large(lane).empty() &&
      trackers_.pool().count_suited(lane.shape) >= lane.shape.trackers()) {
    reserved.emplace(lane.user, limit);
  }
  return true;
}

Shortage::Kind Scheduler::shortage(const Tracker& tracker, const Shape& shape) const {
  return room_of(tracker).shortage(tracker.need_of(shape)).kind;
}

const Job* Scheduler::job_for(const LaneQueue& queue, const Tracker& tracker) const {
  int asked = 0;
  for (const auto& [rank, job] : queue.jobs) {
    if (task_for(*job, *queue.lane, tracker)) return job;
    if (++asked == most_jobs_asked) break;
  }
  return nullptr;
}

bool Scheduler::fits(const LaneQueue& queue, const Tracker& tracker) {
  if (shortage(tracker, queue.lane->shape) != Shortage::none) return false;
  if (!tracker.accepts(queue.lane->shape, context_.now.instant)) return false;
  if (quotas_.allows(*queue.lane, tracker) && job_for(queue, tracker) != nullptr) return true;
  pass_->recheck.push_back(&tracker);
  return false;
}

/// Shares are packed, also across tasktrackers, so that whole units stay free.
const Tracker* Scheduler::fullest_shared_fit(const LaneQueue& queue) {
  const Resources& need = queue.lane->shape.need;
  const auto& trackers = trackers_.pool().with_shared_room();
  auto next = trackers.lower_bound({parts_of(need.shares.begin()->second), SessionId{}});
  for (int tried = 0; next != trackers.end() && tried < most_shared_tried; ++next, ++tried) {
    const Tracker& tracker = *next->second;
    if (room_of(tracker).joins_shared_units(need) && fits(queue, tracker)) return &tracker;
  }
  return nullptr;
}

/// Room only shrinks during a pass, so each lane walks the list once.
const Tracker* Scheduler::first_changed_fit(const LaneQueue& queue) {
  std::size_t& next = pass_->walked[queue.lane.get()];
  while (next < pass_->changed.size() && !fits(queue, *pass_->changed[next])) ++next;
  return next < pass_->changed.size() ? pass_->changed[next] : nullptr;
}

/// The one with the most free CPUs, which spreads a job over the cluster.
const Tracker* Scheduler::roomiest_fit(const LaneQueue& queue) {
  const Lane& lane = *queue.lane;
  const Tracker* best = nullptr;
  for (const auto& [offer, kind] : trackers_.pool().kinds()) {
    if (kind.open.empty() || !kind.suits(lane.shape)) continue;
    const auto known = pass_->unfit_until.find({&lane, &kind});
    auto next = known == pass_->unfit_until.end() ? kind.open.begin()
                                                  : kind.open.upper_bound(known->second);
    for (; next != kind.open.end(); ++next) {
      const auto& [key, tracker] = *next;
      if (tracker->free.cpus() < lane.shape.need.cpus) break;
      if (best != nullptr && tracker->free.cpus() <= best->free.cpus()) break;
      if (fits(queue, *tracker)) {
        best = tracker;
        break;
      }
      pass_->unfit_until[{&lane, &kind}] = key;
    }
  }
  return best;
}

/// A cluster that no round can reach all of does not get one task at a time, which would take a
/// message for each. The roomiest tasktracker gets a share of what is left of the job at once.
const Tracker* Scheduler::next_batch_target(const LaneQueue& queue) {
  if (trackers_.pool().size() <= context_.settings.trackers_per_round) return roomiest_fit(queue);
  auto& [tracker, share] = pass_->batches[queue.lane.get()];
  if (tracker != nullptr && share > 1 && fits(queue, *tracker)) {
    --share;
  } else {
    tracker = roomiest_fit(queue);
    share = (queue.jobs.size() - 1 + count_ready_in_lane(jobs_, queue.first(), *queue.lane)) /
            trackers_.pool().size();
  }
  return tracker;
}

std::vector<const Tracker*> Scheduler::worth_reserving(const LaneQueue& queue) const {
  std::vector<const Tracker*> trackers;
  if (queue.stuck_since) {
    trackers = pass_->changed;
  } else {
    for (const auto& [offer, kind] : trackers_.pool().kinds()) {
      if (!kind.suits(queue.lane->shape)) continue;
      for (const auto& [key, tracker] : kind.open) trackers.push_back(tracker);
    }
  }
  std::erase_if(trackers, [&](const Tracker* tracker) {
    return tracker->free.cpus() <= 0 ||
           !tracker->accepts(queue.lane->shape, context_.now.instant) ||
           !quotas_.allows(*queue.lane, *tracker) || job_for(queue, *tracker) == nullptr;
  });
  return trackers;
}

void Scheduler::reserve(const LaneQueue& queue) {
  const Shape& shape = queue.lane->shape;
  std::vector<const Tracker*> trackers = worth_reserving(queue);

  // A tenth of the cluster at most; but the chosen ones may be held up by a very long task, so
  // one more for each minute that the lane has waited.
  const Job& first = queue.first();
  const std::uint64_t ready =
      queue.jobs.size() + (queue.lane == first.claim_lane
                               ? first.open().ready.size()
                               : count_ready_in_lane(jobs_, first, *queue.lane));
  const Instant now = context_.now.instant;
  const std::uint64_t minutes = (now - queue.stuck_since.value_or(now)) / std::chrono::minutes{1};
  const std::size_t count = std::min<std::size_t>(
      trackers.size(),
      std::clamp<std::uint64_t>(ready - 1, 1, 1 + trackers_.pool().size() / 10) + minutes);
  const auto chosen_end = trackers.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::partial_sort(trackers, chosen_end, {}, [&](const Tracker* tracker) {
    return std::tuple(shortage(*tracker, shape), -tracker->free.cpus(), tracker->session());
  });

  for (auto it = trackers.begin(); it != chosen_end; ++it) keep_room(**it, shape);
  if (count > 0) join_line(queue);
}

void Scheduler::join_line(const LaneQueue& queue) {
  const Resources& need = queue.lane->shape.need;
  std::string resource;
  if (!need.named.empty()) resource = need.named.begin()->first;
  if (!need.shares.empty()) resource = need.shares.begin()->first;
  pass_->first_in_line.try_emplace(resource, queue.lane);
}

/// The scarcest first: while it waits for a GPU, it keeps no memory or CPU from others.
void Scheduler::keep_room(const Tracker& tracker, const Shape& shape) {
  const Shortage::Kind missing = shortage(tracker, shape);
  Resources kept = tracker.need_of(shape);
  if (missing >= Shortage::memory) kept.cpus = 0;
  if (missing >= Shortage::named) kept.memory = 0;
  pass_->unreserved.try_emplace(tracker.session(), tracker.free).first->second.keep(kept);
  pass_->recheck.push_back(&tracker);
}

}  // namespace muster::jobtracker
