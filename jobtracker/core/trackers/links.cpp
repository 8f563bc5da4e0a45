// The TrackerTable's side of the heartbeat.
#include "jobtracker/core/trackers/tracker_table.h"

namespace muster::jobtracker {
namespace {

/// After this many intervals of silence, launches would probably never arrive.
constexpr int intervals_until_out_of_touch = 3;

/// A tasktracker is told to forget its programs when it has this many.
constexpr std::size_t most_programs = 64;

bool is_empty(const Actions& actions) {
  return actions.launches.empty() && actions.give_back.empty() && actions.kills.empty() &&
         actions.commit.empty() && actions.acknowledge.empty() && actions.release.empty() &&
         !actions.shut_down && actions.reads.empty() && actions.meetings.empty() &&
         actions.adjustments.empty();
}

}  // namespace

void TrackerTable::mark_heard(Tracker& tracker) {
  by_silence_.splice(by_silence_.end(), by_silence_, tracker.place_by_silence);
  tracker.last_heard = serving_time_;
  tracker.heard_at = context_.now.wall;
}

void TrackerTable::open_link(const Tracker& tracker, const RegisterRequest& request,
                             const std::string& caller) {
  drop_link(tracker);
  Tracker& linked = own(tracker);
  linked.link.emplace();
  linked.edit().link = request.link;
  linked.edit().registrant.name = caller;
  linked.wants_spares = true;
  if (request.time_left) linked.stops_at = context_.now.instant + *request.time_left;
  mark_heard(linked);
  actions_for(tracker)->shut_down = stopping_all_;
  changed(tracker);
}

void TrackerTable::drop_link(const Tracker& tracker) {
  if (!tracker.link) return;
  own(tracker).link->tell_to_register_again();
  own(tracker).link.reset();
  changed(tracker);
}

void TrackerTable::accept_heartbeat(const Tracker& tracker, const Heartbeat& heartbeat) {
  mark_heard(own(tracker));
  own(tracker).link->accept(heartbeat);
  own(tracker).stopping = stopping_all_ || heartbeat.presence != Presence::serving;
}

void TrackerTable::hold_heartbeat(const Tracker& tracker, const Heartbeat& heartbeat,
                                  Reply<HeartbeatReply> reply) {
  if (tracker.stopping || !heartbeat.reports.empty()) changed(tracker);
  own(tracker).link->held = std::move(reply);
  own(tracker).link->send_news();
}

std::vector<const Tracker*> TrackerTable::check_links() {
  std::vector<const Tracker*> dropped;
  for (const Tracker* tracker : by_silence_) {
    if (silence(*tracker) <= intervals_until_out_of_touch * context_.settings.interval()) break;
    if (tracker->link) dropped.push_back(tracker);
    drop_link(*tracker);
  }
  if (!more_answers_) answer_due_heartbeats();
  return dropped;
}

/// Answers the heartbeats that have been held for an interval. In a large cluster it does so in
/// steps, paced to get round to all in half an interval, which also breaks up a crowd. If the steps
/// fall behind, none waits past two intervals, or its link would be taken for silent.
void TrackerTable::answer_due_heartbeats() {
  more_answers_.reset();
  const Duration interval = context_.settings.interval();
  const std::size_t step = context_.settings.trackers_per_round;
  std::size_t answered = 0;
  for (const Tracker* tracker : by_silence_) {
    if (silence(*tracker) + context_.settings.tick() / 2 < interval) break;
    if (!tracker->link || !tracker->link->held) continue;
    if (answered++ >= step && silence(*tracker) < 2 * interval) {
      const auto steps = static_cast<Duration::rep>(pool_.size() / step + 1);
      more_answers_ = context_.timers.start(context_.now.instant + interval / 2 / steps,
                                            [this] { answer_due_heartbeats(); });
      break;
    }
    own(*tracker).link->answer();
  }
}

Actions* TrackerTable::actions_for(const Tracker& tracker) {
  if (!tracker.link) return nullptr;
  std::optional<Actions>& decided = own(tracker).link->decided;
  if (decided) return &*decided;
  with_actions_.push_back(tracker.session());
  return &decided.emplace();
}

bool TrackerTable::send_launch(const Tracker& tracker, Launch launch) {
  Actions& actions = *actions_for(tracker);
  std::set<JobId>& programs = own(tracker).link->programs;
  if (actions.launches.empty()) ++with_launches_;
  if (actions.launches.empty() && (std::exchange(own(tracker).link->programs_are_stale, false) ||
                                   programs.size() >= most_programs)) {
    actions.forget_programs = true;
    programs.clear();
    own(tracker).link->map_sources.clear();
  }
  return programs.insert(actions.launches.emplace_back(std::move(launch)).job).second;
}

void TrackerTable::forget_program(JobId job) {
  for (auto& [session, tracker] : trackers_) {
    if (tracker.link) tracker.link->programs.erase(job);
  }
}

bool TrackerTable::send_map_sources(SessionId session, JobId job) {
  const Tracker& tracker = at(session);
  return own(tracker).link->map_sources.insert(job).second || tracker.is_of_first_release();
}

void TrackerTable::forget_map_sources(JobId job) {
  for (auto& [session, tracker] : trackers_) {
    if (tracker.link) tracker.link->map_sources.erase(job);
  }
}

void TrackerTable::forget_all_programs() {
  for (auto& [session, tracker] : trackers_) {
    if (tracker.link) tracker.link->programs_are_stale = true;
  }
}

std::vector<Delivery> TrackerTable::take_actions() {
  std::vector<Delivery> deliveries;
  with_launches_ = 0;
  for (const SessionId session : std::exchange(with_actions_, {})) {
    const Tracker* tracker = find(session);
    if (tracker == nullptr || !tracker->link) continue;
    auto actions = std::exchange(own(*tracker).link->decided, std::nullopt);
    if (!actions || is_empty(*actions)) continue;
    deliveries.push_back({session, tracker->record().link, std::move(*actions)});
  }
  return deliveries;
}

void TrackerTable::deliver(std::vector<Delivery> deliveries) {
  for (auto& [session, link, actions] : deliveries) {
    const Tracker* tracker = find(session);
    if (tracker == nullptr || !tracker->link || tracker->record().link != link) continue;
    own(*tracker).link->enqueue(std::move(actions));
    own(*tracker).link->send_news();
  }
}

}  // namespace muster::jobtracker
