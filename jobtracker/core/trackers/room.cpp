// The TrackerTable's accounts of the attempts that each tasktracker holds.
#include "jobtracker/core/trackers/tracker_table.h"

namespace muster::jobtracker {

/// The attempt takes its room if `sign` is 1, and leaves it if that is -1.
void TrackerTable::count_room(Tracker& tracker, const HeldAttempt& attempt, std::int64_t sign) {
  const Lane& lane = *attempt.lane;
  const Resources need = tracker.need_of(lane.shape);
  if (sign > 0) {
    tracker.free.take(need, attempt.shared_units);
  } else {
    tracker.free.give_back(need, {}, attempt.shared_units);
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
    count_room(holder, entry->second, 1);
    changed(tracker);
  }
}

void TrackerTable::start_attempt(const Tracker& tracker, LaunchId launch, Instant when) {
  Tracker& holder = own(tracker);
  HeldAttempt& attempt = holder.attempts.at(launch);
  attempt.started = when;
  ++holder.running;
  if (holder.spares.erase(launch) == 0) return;
  count_room(holder, attempt, 1);
  pool_.update(holder);
}

void TrackerTable::move_attempt(const Tracker& tracker, LaunchId launch,
                                std::shared_ptr<const Lane> lane) {
  HeldAttempt& attempt = own(tracker).attempts.at(launch);
  count_room(own(tracker), attempt, -1);
  attempt.lane = std::move(lane);
  count_room(own(tracker), attempt, 1);
}

void TrackerTable::free_room(const Tracker& tracker, LaunchId launch) {
  Tracker& holder = own(tracker);
  HeldAttempt& attempt = holder.attempts.at(launch);
  attempt.room_is_free = true;
  if (attempt.started) --holder.running;
  if (holder.spares.erase(launch) == 0) count_room(holder, attempt, -1);

  while (!holder.spares.empty()) {
    const HeldAttempt& spare = holder.attempts.at(*holder.spares.begin());
    if (spare.has_width || !holder.free.fits(holder.need_of(spare.lane->shape))) break;
    count_room(holder, spare, 1);
    holder.spares.erase(holder.spares.begin());
  }
  changed(tracker);
}

void TrackerTable::remove_attempt(const Tracker& tracker, LaunchId launch) {
  if (own(tracker).attempts.extract(launch).mapped().risk == CrashRisk::suspect)
    --own(tracker).suspects;
}

}  // namespace muster::jobtracker
