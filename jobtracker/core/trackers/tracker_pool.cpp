#include "jobtracker/core/trackers/tracker_pool.h"

namespace muster::jobtracker {
namespace {

/// Every TrackerKind is the pool's.
TrackerKind& kind_of(const Tracker& tracker) { return const_cast<TrackerKind&>(*tracker.kind); }

}  // namespace

void TrackerPool::add(Tracker& tracker) {
  const TrackerInfo& info = tracker.record().info;
  const TrackerKind kind(tracker.record());
  tracker.free = kind.capacity;
  tracker.kind = &kinds_.try_emplace(kind.offer, kind).first->second;
  kind_of(tracker).all.emplace(tracker.session(), &tracker);
  ++size_;
  cpus_ += info.capacity.cpus;
  memory_ += info.capacity.memory;
}

void TrackerPool::remove(Tracker& tracker) {
  unlist(tracker);
  list_shared_room(tracker, 0);
  TrackerKind& kind = kind_of(tracker);
  tracker.kind = nullptr;
  cpus_ -= kind.offer.shape.need.cpus;
  memory_ -= kind.offer.shape.need.memory;
  kind.all.erase(tracker.session());
  if (kind.all.empty()) kinds_.erase(kinds_.find(kind.offer));
  --size_;
}

void TrackerPool::unlist(Tracker& tracker) {
  if (tracker.listed_cpus == 0) return;
  kind_of(tracker).open.erase({-std::exchange(tracker.listed_cpus, 0), tracker.session()});
  --open_;
}

void TrackerPool::list_shared_room(Tracker& tracker, std::uint32_t room) {
  if (room == tracker.listed_room) return;
  with_shared_room_.erase({std::exchange(tracker.listed_room, room), tracker.session()});
  if (room > 0) with_shared_room_.emplace(std::pair(room, tracker.session()), &tracker);
}

void TrackerPool::update(Tracker& tracker) {
  const std::int64_t cpus = tracker.accepts_work() ? tracker.free.cpus() : 0;
  list_shared_room(tracker, cpus > 0 ? tracker.free.most_shared_room() : 0);
  if (cpus == tracker.listed_cpus) return;
  unlist(tracker);
  if (cpus <= 0) return;
  tracker.listed_cpus = cpus;
  kind_of(tracker).open.emplace(std::pair(-cpus, tracker.session()), &tracker);
  ++open_;
}

std::size_t TrackerPool::count_suited(const Shape& shape) const {
  std::size_t count = 0;
  const auto is_chosen = [&shape](const auto& entry) { return entry.second->is_chosen_by(shape); };
  for (const auto& [offer, kind] : kinds_) {
    if (!kind.suits(shape)) continue;
    count += shape.names_trackers() ? std::ranges::count_if(kind.all, is_chosen) : kind.all.size();
  }
  return count;
}

}  // namespace muster::jobtracker
