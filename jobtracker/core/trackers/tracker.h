/// A tasktracker as the jobtracker knows it. The TrackerTable owns it; all others see it as const.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "common/job/resource_ledger.h"
#include "jobtracker/base/shape.h"
#include "jobtracker/core/journal/timers.h"
#include "jobtracker/core/trackers/link.h"
#include "jobtracker/records/records.h"

namespace muster::jobtracker {

/// One user's jobs of one shape share a Lane, and so do their attempts. Its address identifies it.
struct Lane {
  std::string user;
  Shape shape;
};

/// Whether a task may be what crashes its tasktrackers.
enum class CrashRisk : std::uint8_t {
  none,
  was_lost,  ///< It has been lost with a tasktracker, so it runs beside no suspect.
  suspect,   ///< It is also on its last allowed attempt, and runs apart from the rest of its job.
};

/// A live attempt, as its tasktracker's accounts have it. Its AttemptRecord is in its task.
struct HeldAttempt {
  JobId job{};
  TaskIndex index = 0;
  std::shared_ptr<const Lane> lane;  ///< Of its claim, which need not be its job's any longer.
  CrashRisk risk = CrashRisk::none;
  bool has_width = false;  ///< See JobWidth. Free room alone does not let it start.
  std::uint32_t rank = 0;  ///< Of this tasktracker among the attempt's nodes.
  SharedUnits shared_units;
  std::optional<Instant> started;
  bool room_is_free = false;
  Units units;  ///< As it has reported them.
};

class Tracker;

/// What a tasktracker offers, and to whom.
struct Offer {
  Shape shape;
  Sharing sharing;
  bool personal = false;
  bool reserved = false;
  bool can_pin = false;

  auto key() const {
    return std::tie(shape, sharing.switches_accounts, sharing.confines, sharing.trusts_users,
                    sharing.only_user, sharing.folders, sharing.network, personal, reserved,
                    can_pin);
  }
  bool operator<(const Offer& other) const { return key() < other.key(); }
};

/// Tasktrackers that offer the same.
struct TrackerKind {
  explicit TrackerKind(const TrackerRecord& record)
      : offer{{.need = record.info.capacity,
               .labels = record.info.labels,
               .feature_level = record.info.feature_level},
              record.info.sharing,
              record.registrant.personal,
              record.info.reserved,
              record.info.can_pin},
        capacity(record.info.capacity) {}

  bool serves(const JobOwner& owner) const {
    return isolation_of(owner, offer.sharing).has_value();
  }
  /// Whether they have the resources and labels that a task of that shape asks for.
  bool is_equipped_for(const Shape& shape) const {
    return capacity.fits(shape.need) && std::ranges::includes(offer.shape.labels, shape.labels);
  }
  /// Whether a task of that shape could run there, if nothing else did.
  bool suits(const Shape& shape) const {
    return serves(shape.owner) && offer.shape.feature_level >= shape.feature_level &&
           is_equipped_for(shape) && shape.sees_folders_on(offer.sharing) &&
           shape.has_network_on(offer.sharing) && (!offer.reserved || !shape.labels.empty()) &&
           (offer.can_pin || !shape.pin);
  }

  Offer offer;
  ResourceLedger capacity;
  std::map<SessionId, const Tracker*> all;
  /// Those that accept work and have a free CPU; the one with the most comes first.
  std::map<std::pair<std::int64_t, SessionId>, const Tracker*> open;
};

class Tracker {
 public:
  Tracker(TrackerRecord record, std::set<SessionId>& unsaved)
      : record_(std::move(record)), unsaved_(unsaved) {}

  const TrackerRecord& record() const { return record_; }
  /// The only way to change the record. The next round saves it.
  TrackerRecord& edit() {
    unsaved_.insert(session());
    return record_;
  }

  SessionId session() const { return record_.session; }
  const std::string& name() const { return record_.info.name; }
  TrackerState state() const {
    if (record_.lost && !record_.left) return TrackerState::lost;
    if (record_.draining) return TrackerState::draining;
    return record_.suspended_until ? TrackerState::suspended : TrackerState::active;
  }
  /// Over half of its time limit. Never, if it has none.
  bool is_most_of_its_time(Duration time) const {
    return record().lifetime && time > *record().lifetime / 2;
  }
  /// Such a one knows no adjustment, read of output or queue.
  bool is_of_first_release() const { return record_.info.feature_level < 2; }
  /// What a task of that shape takes here.
  Resources need_of(const Shape& shape) const { return shape.need_on(record_.info.capacity); }
  bool accepts_work() const { return link && !stopping && state() == TrackerState::active; }
  bool is_chosen_by(const Shape& shape) const { return shape.may_go_to(name(), record_.info.host); }
  /// Whether it offers what such a task needs, and will not stop before the task's time limit.
  bool suits(const Shape& shape, Instant now) const {
    return (kind != nullptr ? kind->suits(shape) : TrackerKind(record_).suits(shape)) &&
           is_chosen_by(shape) &&
           (!stops_at || !shape.time_needed() || now + *shape.time_needed() <= *stops_at);
  }
  /// Whether such a task may go here now, with or without room.
  bool accepts(const Shape& shape, Instant now) const {
    return accepts_work() && suits(shape, now);
  }

  std::optional<Link> link;  ///< None while it is out of touch, until it registers again.
  bool stopping = false;
  std::optional<Instant> stops_at;    ///< By its own time limit.
  Duration last_heard{};              ///< In serving time.
  std::optional<Timestamp> heard_at;  ///< The same by the wall clock, once it has been heard.
  std::list<const Tracker*>::iterator place_by_silence;

  std::map<LaunchId, HeldAttempt> attempts;
  std::set<LaunchId> spares;  ///< Those that wait for the room of another, and have none yet.
  ResourceLedger free;
  std::map<const Lane*, std::uint64_t> slots;  ///< How many of each lane's attempts have room.
  bool wants_spares = true;  ///< False from giving one back until it next ends a task.
  std::uint64_t running = 0;
  std::uint32_t suspects = 0;

  std::optional<Instant> last_success;
  std::uint32_t strikes = 0;  ///< Tasks that failed here since then, and succeeded elsewhere.
  Timer timer;                ///< Ends its suspension or, once it is lost, its listing.

  const TrackerKind* kind = nullptr;  ///< Null once it is lost.
  std::int64_t listed_cpus = 0;       ///< Under which it stands in `kind->open`, if it does.
  std::uint32_t listed_room = 0;      ///< Likewise in the pool's `with_shared_room()`.

 private:
  TrackerRecord record_;
  std::set<SessionId>& unsaved_;
};

}  // namespace muster::jobtracker
