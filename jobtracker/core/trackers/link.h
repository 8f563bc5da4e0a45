/// One registration of a tasktracker, and the way of an action to it: gathered, committed with a
/// round, numbered, and sent in the reply to a held heartbeat until a later one reports it applied.
/// Its Tracker owns it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>

#include "common/protocol/heartbeat.h"
#include "jobtracker/base/request.h"

namespace muster::jobtracker {

struct Link {
  /// Drops the actions that the heartbeat reports applied, and makes room to hold it.
  void accept(const Heartbeat& heartbeat);
  /// Queues actions that have been committed, in pieces that each fit a reply.
  void enqueue(Actions all);
  /// Answers every held heartbeat, so that the tasktracker sends another.
  void answer();
  /// Sends the actions that have not been sent, in the reply to the oldest held heartbeat.
  void send_news();
  void tell_to_register_again();

  struct Piece {
    Actions actions;
    std::size_t bytes = 0;
  };

  std::uint64_t sequence = 0;  ///< Of the last heartbeat.
  Reply<HeartbeatReply> held;  ///< The last heartbeat.
  /// The one before. While this can take the actions, the last stays held and need not be replaced.
  Reply<HeartbeatReply> earlier;

  /// Since the last round began. They lack their programs and items, which the round reads.
  std::optional<Actions> decided;
  std::deque<Piece> unapplied;
  std::uint64_t last_numbered = 0;
  std::uint64_t last_sent = 0;
  std::set<JobId> programs;     ///< Those that the tasktracker has.
  std::set<JobId> map_sources;  ///< Of those, the jobs for which it knows where the maps are.
  bool programs_are_stale = false;

 private:
  HeartbeatReply take_reply();
};

}  // namespace muster::jobtracker
