#include "jobtracker/core/trackers/tracker_table.h"

namespace muster::jobtracker {
namespace {

constexpr Duration listed_as_lost = std::chrono::hours{1};

}  // namespace

const Tracker* TrackerTable::find(SessionId session) const {
  const auto found = trackers_.find(session);
  return found == trackers_.end() ? nullptr : &found->second;
}

const Tracker* TrackerTable::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

void TrackerTable::changed(const Tracker& tracker) {
  pool_.update(own(tracker));
  observer_.on_tracker_changed(tracker);
}

/// A lost tasktracker is listed for an hour; a drained one, so that it stays so, until `undrain`.
void TrackerTable::remove_later(Tracker& tracker) {
  tracker.timer = tracker.record().draining
                      ? nullptr
                      : context_.timers.start(context_.now.instant + listed_as_lost,
                                              [this, &tracker] { remove(tracker); });
}

const Tracker& TrackerTable::add(TrackerRecord record) {
  const SessionId session = record.session;
  Tracker& tracker = trackers_.try_emplace(session, std::move(record), unsaved_).first->second;
  by_name_[tracker.name()] = &tracker;
  if (tracker.record().lost) {
    remove_later(tracker);
    return tracker;
  }
  pool_.add(tracker);
  tracker.place_by_silence = by_silence_.insert(by_silence_.end(), &tracker);
  tracker.last_heard = serving_time_;
  if (tracker.record().suspended_until) lift_suspension_later(tracker);
  return tracker;
}

void TrackerTable::mark_lost(const Tracker& tracker) {
  drop_link(tracker);
  pool_.remove(own(tracker));
  by_silence_.erase(tracker.place_by_silence);
  TrackerRecord& record = own(tracker).edit();
  record.lost = true;
  record.lost_at = context_.now.wall;
  record.last_heard = tracker.heard_at;
  record.suspended_until.reset();
  remove_later(own(tracker));
  changed(tracker);
}

void TrackerTable::let_leave(const Tracker& tracker) {
  mark_lost(tracker);
  own(tracker).edit().left = true;
  if (!tracker.record().draining) remove(tracker);
}

void TrackerTable::remove(const Tracker& tracker) {
  const SessionId session = tracker.session();
  unsaved_.insert(session);
  by_name_.erase(tracker.name());
  trackers_.erase(session);
}

void TrackerTable::set_draining(const Tracker& tracker, bool draining) {
  TrackerRecord& record = own(tracker).edit();
  record.draining = draining;
  if (record.left && !draining) return remove(tracker);
  if (record.lost) remove_later(own(tracker));
  if (!draining && std::exchange(record.suspended_until, std::nullopt)) own(tracker).timer.reset();
  if (Actions* actions = draining ? actions_for(tracker) : nullptr) {
    for (const auto& [launch, attempt] : tracker.attempts) {
      if (!attempt.started) actions->give_back.push_back(launch);
    }
  }
  changed(tracker);
}

void TrackerTable::stop_all() {
  stopping_all_ = true;
  for (auto& [session, tracker] : trackers_) {
    tracker.stopping = true;
    changed(tracker);
    if (Actions* actions = actions_for(tracker)) actions->shut_down = true;
  }
}

std::vector<const Tracker*> TrackerTable::advance(Duration elapsed) {
  // The monotonic clock runs on while the process is stopped, and then nobody could be heard.
  serving_time_ += std::min(elapsed, context_.settings.interval());
  return {by_silence_.begin(), std::ranges::find_if(by_silence_, [this](const Tracker* tracker) {
            return silence(*tracker) <= context_.settings.expiry;
          })};
}

void TrackerTable::save() {
  Changes& changes = context_.journal.changes();
  for (const SessionId session : std::exchange(unsaved_, {})) {
    if (const Tracker* tracker = find(session)) {
      changes.trackers.push_back(tracker->record());
    } else {
      changes.removed_trackers.push_back(session);
    }
  }
}

}  // namespace muster::jobtracker
