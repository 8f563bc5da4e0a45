// Short tasks would spend most of their time waiting for the network and for a sync. So a full
// tasktracker gets a few more than it has room for, and starts each as another ends. It gives back
// any that has waited for 250 ms, so a wrong guess here costs no more than that.
#include <algorithm>
#include <functional>

#include "jobtracker/core/schedule/scheduler.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

/// Each slot has about this much work in stock: enough for a report, a slow sync and a reply.
constexpr Duration stock = 80ms;
/// With longer tasks a spare would often be given back, and would gain little.
constexpr Duration longest_short_task = 150ms;
constexpr std::uint64_t most_spares_per_slot = 512;
constexpr int most_lanes_asked = 16;

bool gets_launches(const Tracker* tracker) {
  return tracker->link && tracker->link->decided && !tracker->link->decided->launches.empty();
}

}  // namespace

/// Spares that ride along with a launch cost no further message. If the round is full, the list is
/// kept for the next, with those first that got nothing in this one.
std::optional<Placement> Scheduler::next_spare() {
  std::vector<const Tracker*>& takers = *pass_->spare_takers;
  for (; pass_->next_taker < takers.size(); ++pass_->next_taker) {
    const Tracker& tracker = *takers[pass_->next_taker];
    if (context_.journal.issued().launch < pass_->last_launch && tracker.wants_spares &&
        (!round_is_full() || gets_launches(&tracker))) {
      if (auto spare = spare_for(tracker)) return spare;
    }
    queue_.rewind();
  }
  if (!round_is_full()) return std::nullopt;
  std::ranges::stable_partition(takers, std::not_fn(gets_launches));
  for (const Tracker* tracker : takers) on_tracker_changed(*tracker);
  return std::nullopt;
}

/// From the lane that is next in line for this tasktracker, if its tasks are short.
std::optional<Placement> Scheduler::spare_for(const Tracker& tracker) {
  LaneQueue* queue = nullptr;
  for (int asked = 1; (queue = queue_.next(context_.now.instant)) != nullptr; ++asked) {
    const Lane& lane = *queue->lane;
    if (tracker.accepts(lane.shape, context_.now.instant) && !waits_for_quota(lane) &&
        quotas_.allows(lane, tracker) &&
        (lane.shape.nodes < 2 || trackers_.pool().count_suited(lane.shape) >= lane.shape.nodes)) {
      break;
    }
    if (asked == most_lanes_asked) return std::nullopt;
    queue_.pass_over(*queue);
  }
  if (queue == nullptr) return spare_at_cap(tracker);
  // A spare takes over the room of a task just like it.
  const auto slots = tracker.slots.find(&*queue->lane);
  if (slots == tracker.slots.end()) return std::nullopt;
  return spare_of(queue->first(), *queue->lane, tracker, slots->second);
}

/// A job that `--max-running` holds back is in no lane, so it gets spares only while nobody is.
std::optional<Placement> Scheduler::spare_at_cap(const Tracker& tracker) {
  if (tracker.attempts.empty() || tracker.is_of_first_release()) {
    return std::nullopt;
  }
  const LaunchId sample =
      tracker.spares.empty() ? tracker.attempts.rbegin()->first : *tracker.spares.begin();
  const Job& job = jobs_.at(tracker.attempts.at(sample).job);
  if (!job.has_task_to_start()) return std::nullopt;
  // A spare may overtake another, or start after a failure. One at a time means neither.
  const JobOptions& options = job.options();
  if (options.max_running != job.open().width.total() || options.max_running == 1U ||
      options.max_failures) {
    return std::nullopt;
  }
  const Lane& lane = *job.claim_lane;
  if (!tracker.accepts(lane.shape, context_.now.instant) || waits_for_quota(lane) ||
      !quotas_.allows(lane, tracker))
    return std::nullopt;

  std::uint64_t width = job.open().width.on(tracker.session());
  if (width == 0) {
    width = std::ranges::count_if(tracker.attempts, [&job](const auto& entry) {
      return entry.second.job == job.id() && !entry.second.room_is_free;
    });
  }
  const std::uint64_t slots =
      ResourceLedger{tracker.record().info.capacity}.slots(tracker.need_of(lane.shape));
  const auto spare = spare_of(job, lane, tracker, std::min(width, slots));
  if (!spare) return std::nullopt;
  return Placement{job, spare->index, {&tracker}, true, width};
}

std::optional<Placement> Scheduler::spare_of(const Job& job, const Lane& lane,
                                             const Tracker& tracker, std::uint64_t slots) const {
  if (!lane.shape.may_have_spares()) return std::nullopt;
  const auto index = task_for(job, lane, tracker);
  if (!index || tracker.spares.size() >= spares_wanted(tracker, job, lane, slots))
    return std::nullopt;
  // A suspect needs a slot of its own, which further spares would keep from it.
  if (const Task* task = job.find(*index);
      task != nullptr && job.risk_of(*task) == CrashRisk::suspect)
    return std::nullopt;
  return Placement{job, *index, {&tracker}, true};
}

std::uint64_t Scheduler::spares_wanted(const Tracker& tracker, const Job& job, const Lane& lane,
                                       std::uint64_t slots) const {
  const auto typical = job.record().typical_time;
  if (!typical || *typical > longest_short_task || job.options().max_lost == 0) return 0;
  // A broken tasktracker would fail them all before the first failure is heard of.
  const TrackerHistory* history = health_.history(job.id(), tracker.session());
  if (history == nullptr || !history->record.ran_well || history->is_doubted()) return 0;

  if (!tracker.spares.empty() && tracker.attempts.at(*tracker.spares.begin()).lane.get() != &lane)
    return 0;
  const auto per_slot = static_cast<std::uint64_t>(stock / std::max(*typical, Duration{1}));
  // Near the job's end, no tasktracker takes more than its share of what is left.
  const std::uint64_t share = job.record().counts.pending / trackers_.pool().size() + 1;
  return std::min(slots * std::clamp<std::uint64_t>(per_slot, 1, most_spares_per_slot), share);
}

}  // namespace muster::jobtracker
