/// The index of room: every tasktracker that is not lost, by kind. So a question about all of them
/// costs as much as there are kinds, not machines. The TrackerTable owns it.
#pragma once

#include <cstdint>
#include <map>

#include "jobtracker/core/trackers/tracker.h"

namespace muster::jobtracker {

class TrackerPool {
 public:
  void add(Tracker& tracker);
  void remove(Tracker& tracker);
  /// After its room, or whether it accepts work, has changed.
  void update(Tracker& tracker);

  const std::map<Offer, TrackerKind>& kinds() const { return kinds_; }
  std::size_t size() const { return size_; }
  /// What they offer together.
  std::uint64_t cpus() const { return cpus_; }
  std::uint64_t memory() const { return memory_; }
  bool any_open() const { return open_ > 0; }
  std::size_t count_suited(const Shape& shape) const;
  /// Those that are open and have a shared unit with room, by the most room on any such unit.
  const auto& with_shared_room() const { return with_shared_room_; }

 private:
  void unlist(Tracker& tracker);
  void list_shared_room(Tracker& tracker, std::uint32_t room);

  std::map<Offer, TrackerKind> kinds_;
  std::map<std::pair<std::uint32_t, SessionId>, const Tracker*> with_shared_room_;
  std::size_t size_ = 0;
  std::size_t open_ = 0;
  std::uint64_t cpus_ = 0;
  std::uint64_t memory_ = 0;
};

}  // namespace muster::jobtracker
