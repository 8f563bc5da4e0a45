/// A tasktracker that starts no process, on a connection of its own. It follows
/// common/protocol/heartbeat.h and uses the real tasktracker's Link, but not its Core, which would
/// cost about as much for each task as the jobtracker that is being measured.
///
/// A task ends at once and succeeds, in silence. Only `sleep DURATION` takes time: from half of
/// that to one and a half times. Under `fail-odd`, tasks with odd numbers fail. Every launch starts
/// as it arrives, even a spare.
///
/// It lives on the I/O thread of its Fleet's RpcService, and must outlive that thread.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <muster/ipc/proxy.h>

#include "common/protocol/inter_tracker_protocol.h"
#include "ipc/transport/reactor.h"
#include "tasktracker/core/link.h"

namespace muster::bench {

/// What all the FakeTrackers of a process share.
struct Fleet {
  ipc::Reactor& reactor;
  std::function<void()> on_connected;
  std::mt19937_64 random;
  std::uint64_t connected = 0;
  std::uint64_t tasks_started = 0;
};

class FakeTracker {
 public:
  FakeTracker(Fleet& fleet, ipc::Proxy<InterTrackerProtocol> jobtracker, TrackerInfo info);

  /// Registers, and does so again after each failure.
  void dial();

 private:
  struct Behaviour {
    Duration length{};
    bool fails_odd = false;
    Instant first_end = Instant::max();
  };
  struct Attempt {
    Instant started;
    Duration elapsed{};
    AttemptState state = AttemptState::running;
  };

  void on_registered(const RegisterReply& reply);
  void on_reply(std::uint64_t sequence, const HeartbeatReply& reply);
  void lose_link();

  void apply(const Actions& actions);
  void start(const Launch& launch, Instant when);
  void end(LaunchId launch, AttemptState state);

  void send_heartbeat();
  std::vector<AttemptReport> take_reports();

  Fleet& fleet_;
  ipc::Proxy<InterTrackerProtocol> jobtracker_;
  TrackerInfo info_;
  SessionId session_;
  StoreId store_{};
  tasktracker::Link link_;
  bool is_of_first_release_ = false;  ///< It acts as the tasktrackers of its jobtracker do.

  std::map<JobId, Behaviour> behaviours_;
  std::map<LaunchId, Attempt> attempts_;  ///< Until they are acknowledged.
  std::vector<LaunchId> unreported_;
};

}  // namespace muster::bench
