/// The owner of all that the jobtracker knows of tasktrackers: who they are, what they hold, and
/// what is on its way to them. It knows jobs only by their ids.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "jobtracker/core/journal/context.h"
#include "jobtracker/core/trackers/tracker_pool.h"

namespace muster::jobtracker {

/// Told of each change as it happens. It may not change a tasktracker in turn.
class TrackerObserver {
 public:
  /// Its room, or whether it accepts work, may have changed. It may also have been lost.
  virtual void on_tracker_changed(const Tracker& tracker) = 0;
  /// An attempt has got so many CPUs or, if negative, has left them. A spare that waits has none.
  virtual void on_cpus_used(const Lane& lane, std::int64_t cpus) = 0;

 protected:
  ~TrackerObserver() = default;
};

/// One tasktracker's share of a round.
struct Delivery {
  SessionId session;
  std::uint64_t link;
  Actions actions;
};

class TrackerTable {
 public:
  TrackerTable(Context& context, TrackerObserver& observer)
      : context_(context), observer_(observer) {}

  const Tracker* find(SessionId session) const;
  const Tracker* find(const std::string& name) const;
  const Tracker& at(SessionId session) const { return trackers_.at(session); }
  const std::unordered_map<SessionId, Tracker>& all() const { return trackers_; }
  const std::map<std::string, const Tracker*>& by_name() const { return by_name_; }
  const std::list<const Tracker*>& by_silence() const { return by_silence_; }
  const TrackerPool& pool() const { return pool_; }
  /// Time in which heartbeats could have been heard. It stands still while the process does.
  Duration serving_time() const { return serving_time_; }
  Duration silence(const Tracker& tracker) const { return serving_time_ - tracker.last_heard; }
  bool is_stopping_all() const { return stopping_all_; }

  // tracker_table.cpp: they come, fall silent, are lost and leave.

  /// It has no link yet. A new one is first saved when it gets one.
  const Tracker& add(TrackerRecord record);
  /// It gets no more work, and stays in the listing for a while. Its attempts are still to be
  /// ended.
  void mark_lost(const Tracker& tracker);
  /// For one that holds nothing. If it is drained it is kept, so that it stays so.
  void let_leave(const Tracker& tracker);
  /// For one that is lost, and holds nothing.
  void remove(const Tracker& tracker);
  /// Ending a drain also ends a suspension, and removes one that has left.
  void set_draining(const Tracker& tracker, bool draining);
  void stop_all();
  /// Has the scheduler look at it again. Whatever changes a tasktracker here does that by itself.
  void changed(const Tracker& tracker);
  /// Advances the serving time. Returns those that have been silent for longer than the expiry.
  std::vector<const Tracker*> advance(Duration elapsed);
  bool has_unsaved() const { return !unsaved_.empty(); }
  void save();

  // links.cpp: heartbeats and actions.

  void open_link(const Tracker& tracker, const RegisterRequest& request, const std::string& caller);
  /// It gets no more work until it has registered again. What it holds stays its own.
  void drop_link(const Tracker& tracker);
  /// The heartbeat's reports are applied between these two.
  void accept_heartbeat(const Tracker& tracker, const Heartbeat& heartbeat);
  void hold_heartbeat(const Tracker& tracker, const Heartbeat& heartbeat,
                      Reply<HeartbeatReply> reply);
  /// Drops the links that are silent, and answers the heartbeats that have been held long enough.
  /// Returns those that have lost their link.
  std::vector<const Tracker*> check_links();

  /// Where to add to the next round's actions. Null while the tasktracker is out of touch: all that
  /// it must hear is then worked out again when it registers.
  Actions* actions_for(const Tracker& tracker);
  /// Returns whether the job's program must be sent too.
  bool send_launch(const Tracker& tracker, Launch launch);
  /// Makes every tasktracker get the job's program again with its next launch.
  void forget_program(JobId job);
  /// For the launch of a reduce: whether it must say where the maps' output is.
  bool send_map_sources(SessionId session, JobId job);
  /// Makes the next one to each tasktracker say so.
  void forget_map_sources(JobId job);
  void forget_all_programs();
  /// How many tasktrackers the next round has launches for.
  std::size_t count_with_launches() const { return with_launches_; }
  bool has_actions() const { return !with_actions_.empty(); }
  std::vector<Delivery> take_actions();
  /// Once their round is committed.
  void deliver(std::vector<Delivery> deliveries);

  // room.cpp: the attempts that each holds.

  /// A spare takes no room yet.
  void add_attempt(const Tracker& tracker, LaunchId launch, HeldAttempt attempt, bool spare);
  /// A spare that has started takes its room, whether or not that is known to be free.
  void start_attempt(const Tracker& tracker, LaunchId launch, Instant when);
  /// For one that holds room. It takes the new lane's, whether or not that is free.
  void move_attempt(const Tracker& tracker, LaunchId launch, std::shared_ptr<const Lane> lane);
  /// The room goes to the tasktracker's spares first, as it does over there.
  void free_room(const Tracker& tracker, LaunchId launch);
  /// Its room must be free.
  void remove_attempt(const Tracker& tracker, LaunchId launch);
  void note_units(const Tracker& tracker, LaunchId launch, Units units) {
    own(tracker).attempts.at(launch).units = std::move(units);
  }
  void set_wants_spares(const Tracker& tracker, bool wants) { own(tracker).wants_spares = wants; }
  std::uint64_t cpus_in_use() const { return cpus_in_use_; }
  std::uint64_t memory_in_use() const { return memory_in_use_; }

  // suspension.cpp: one that is in trouble whatever the job gets no work for a while.

  void suspend(const Tracker& tracker, const std::string& cause);
  /// Whether it takes such tasks now or soon. One that is out of touch or stopping is about to be
  /// back or gone, and a first few suspensions are brief.
  bool is_available(const Tracker& tracker, const Shape& shape) const;
  bool any_available(const Shape& shape, const std::function<bool(const Tracker&)>& test) const;
  void note_success(const Tracker& tracker);
  /// A task that failed there has succeeded elsewhere.
  void add_strike(const Tracker& tracker);

 private:
  /// Every Tracker is this table's.
  static Tracker& own(const Tracker& tracker) { return const_cast<Tracker&>(tracker); }

  void remove_later(Tracker& tracker);
  void mark_heard(Tracker& tracker);
  void answer_due_heartbeats();
  void count_room(Tracker& tracker, const HeldAttempt& attempt, std::int64_t sign);
  void lift_suspension_later(Tracker& tracker);

  Context& context_;
  TrackerObserver& observer_;

  std::unordered_map<SessionId, Tracker> trackers_;
  std::map<std::string, const Tracker*> by_name_;
  std::list<const Tracker*> by_silence_;  ///< All that are not lost; the most silent first.
  TrackerPool pool_;
  std::uint64_t cpus_in_use_ = 0;
  std::uint64_t memory_in_use_ = 0;

  Duration serving_time_{};
  Timer more_answers_;  ///< If more heartbeats were due than one step answers.
  bool stopping_all_ = false;

  std::set<SessionId> unsaved_;
  std::vector<SessionId> with_actions_;
  std::size_t with_launches_ = 0;
};

}  // namespace muster::jobtracker
