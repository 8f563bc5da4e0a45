/// Where the agent of a task's node listens on this machine. The AttemptSupervisor owns it, and it
/// lives on the TaskTracker's main thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/address.h>

#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

class NodeAddress {
 public:
  /// The tasktracker's --listen and --advertise, of which only the hosts count.
  NodeAddress(const std::optional<ipc::Address>& listen,
              const std::vector<ipc::Address>& advertise);

  /// `dialled` is the one of the jobtracker's addresses that answered.
  void on_registered(ipc::Address dialled, std::vector<ipc::Address> listed);
  void fill_in(NodeSetup& node);

 private:
  std::string listen_;
  std::string advertised_;
  ipc::Address dialled_;
  std::vector<ipc::Address> listed_;
  std::string found_;  ///< Only when it is first needed, since that may look up a name.
};

}  // namespace muster::tasktracker
