/// Between the agent of a node (tasktracker/nodes/), its runner and its daemon. All are the same
/// program, so these may change freely.
#pragma once

#include <string>

#include <muster/ipc/protocol.h>

#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// The names under which the tasktracker's program is one of the helpers of tasktracker/nodes/.
inline constexpr const char* node_agent_name = "muster-node";
inline constexpr const char* each_node_name = "muster-each";
inline constexpr const char* remote_shell_name = "muster-rsh";

/// The agent's stdin.
struct AgentOrder {
  NodeSetup node;
  std::string node_folder;
  std::string umbilical;
  std::string token;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(node) & BOOST_NVP(node_folder) & BOOST_NVP(umbilical) & BOOST_NVP(token);
  }
};

struct AgentReport {
  std::string token;
  NodeContact contact;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(token) & BOOST_NVP(contact);
  }
};

/// On the umbilical's socket.
struct AgentProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"AgentProtocol", 1};

  virtual void report_ready(AgentReport report) = 0;
};
BOOST_DESCRIBE_STRUCT(AgentProtocol, (ipc::VersionedProtocol), (report_ready))

}  // namespace muster::tasktracker
