/// How a tasktracker gets its work and reports on it. heartbeat.h has the rules. No method is
/// ever repeated: after a failure the tasktracker registers anew.
#pragma once

#include <muster/ipc/protocol.h>

#include "common/protocol/heartbeat.h"
#include "common/protocol/task_call.h"

namespace muster {

struct InterTrackerProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"InterTrackerProtocol", 1};

  virtual ipc::Future<RegisterReply> register_tracker(RegisterRequest request) = 0;
  virtual ipc::Future<HeartbeatReply> heartbeat(Heartbeat request) = 0;
  /// For a tasktracker that is refused as unavailable.
  virtual GetKillsReply get_kills(GetKillsRequest request) = 0;
  virtual ipc::Future<TaskCallReply> relay_task_call(RelayedCall request) = 0;
};
BOOST_DESCRIBE_STRUCT(InterTrackerProtocol, (ipc::VersionedProtocol),
                      (register_tracker, heartbeat, get_kills, relay_task_call))

}  // namespace muster
