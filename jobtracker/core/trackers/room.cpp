// The TrackerTable's accounts of the attempts that each tasktracker holds.
#include "jobtracker/core/trackers/tracker_table.h"

namespace muster::jobtracker {

/// One attempt of the lane takes its room if `sign` is 1, and leaves it if that is -1.
void TrackerTable::count_room(Tracker& tracker, const Lane& lane, std::int64_t sign) {
  const Resources need = tracker.need_of(lane.shape);
  if (sign > 0) {
    tracker.free.take(need);
  } else {
    tracker.free.give_back(need);
  }
  std::uint64_t& slots = tracker.slots[&lane];
  slots += sign;
  if (slots == 0) tracker.slots.erase(&lane);
  cpus_in_use_ += sign * need.cpus;
  memory_in_use_ += sign * need.memory;
  observer_.on_cpus_used(lane, sign * need.cpus);
}

void TrackerTable::add_attempt(const Tracker& tracker, LaunchId launch, HeldAttempt attempt,
                               bool spare) {
  Tracker& holder = own(tracker);
  if (attempt.risk == CrashRisk::suspect) ++holder.suspects;
  const auto entry =
      holder.attempts.emplace_hint(holder.attempts.end(), launch, std::move(attempt));
  if (spare) {
    holder.spares.insert(holder.spares.end(), launch);
  } else {
    count_room(holder, *entry->second.lane, 1);
    changed(tracker);
  }
}

void TrackerTable::start_attempt(const Tracker& tracker, LaunchId launch, Instant when) {
  Tracker& holder = own(tracker);
  HeldAttempt& attempt = holder.attempts.at(launch);
  attempt.started = when;
  ++holder.running;
  if (holder.spares.erase(launch) == 0) return;
  count_room(holder, *attempt.lane, 1);
  pool_.update(holder);
}

void TrackerTable::move_attempt(const Tracker& tracker, LaunchId launch,
                                std::shared_ptr<const Lane> lane) {
  HeldAttempt& attempt = own(tracker).attempts.at(launch);
  count_room(own(tracker), *attempt.lane, -1);
  attempt.lane = std::move(lane);
  count_room(own(tracker), *attempt.lane, 1);
}

void TrackerTable::free_room(const Tracker& tracker, LaunchId launch) {
  Tracker& holder = own(tracker);
  HeldAttempt& attempt = holder.attempts.at(launch);
  attempt.room_is_free = true;
  if (attempt.started) --holder.running;
  if (holder.spares.erase(launch) == 0) count_room(holder, *attempt.lane, -1);

  while (!holder.spares.empty()) {
    const HeldAttempt& spare = holder.attempts.at(*holder.spares.begin());
    const Lane& lane = *spare.lane;
    if (spare.has_width || !holder.free.fits(holder.need_of(lane.shape))) break;
    count_room(holder, lane, 1);
    holder.spares.erase(holder.spares.begin());
  }
  changed(tracker);
}

void TrackerTable::remove_attempt(const Tracker& tracker, LaunchId launch) {
  if (own(tracker).attempts.extract(launch).mapped().risk == CrashRisk::suspect)
    --own(tracker).suspects;
}

}  // namespace muster::jobtracker
