/// The caller's end of NodeProtocol: one process on a node of this task. It is killed if the caller
/// dies. Blocking, and for any thread. A lost connection throws ipc::Error.
#pragma once

#include <functional>
#include <string_view>

#include <muster/ipc/proxy.h>

#include "common/nodes/node_group.h"
#include "common/protocol/node_protocol.h"

namespace muster {

/// How a stand-in for a remote process exits if that has no status: as a shell and ssh do.
inline constexpr int cannot_start_status = 127;
inline constexpr int unreachable_status = 255;

/// For the service that dials. Only the jobtracker decides that a silent node is lost.
ipc::RpcService::Options node_service_options();

class RemoteProcess {
 public:
  /// Throws ipc::RemoteError if the program cannot start.
  RemoteProcess(ipc::RpcService& service, const NodeContact& node,
                const StartProcessRequest& request);

  /// Passes on what the descriptor gives, from a thread that ends only with that or the program.
  void feed_from(int descriptor) const;
  void close_input() const;
  /// Does not wait.
  void signal(int number) const;

  /// Gives its output to `write`, with descriptor 1 or 2. Returns its status, as a shell has it.
  int copy_output(const std::function<void(int descriptor, std::string_view bytes)>& write) const;

 private:
  ipc::Proxy<NodeProtocol> agent_;
  NodeProcess process_;
};

/// Call before any thread starts. From then on, a thread of its own hands `forward` the signals
/// that this program gets on behalf of its remote processes. `is_stop` says that the runner is
/// stopping the attempt, and has sent the signal to every process on this node.
void forward_signals(const NodeGroup& group, std::function<void(int signal, bool is_stop)> forward);

}  // namespace muster
