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

void TrackerPool::update(Tracker& tracker) {
  const std::int64_t cpus = tracker.accepts_work() ? tracker.free.cpus() : 0;
  if (cpus == tracker.listed_cpus) return;
  unlist(tracker);
  if (cpus <= 0) return;
  tracker.listed_cpus = cpus;
  kind_of(tracker).open.emplace(std::pair(-cpus, tracker.session()), &tracker);
  ++open_;
}

std::size_t TrackerPool::count_suited(const Shape& shape) const {
  std::size_t count = 0;
  for (const auto& [offer, kind] : kinds_) count += kind.suits(shape) ? kind.all.size() : 0;
  return count;
}

}  // namespace muster::jobtracker
