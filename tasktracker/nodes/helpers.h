/// The tasktracker's program as a helper of a task that has nodes. Each is a process of the
/// attempt, with the task's rights, and returns its exit status.
#pragma once

#include <string>
#include <vector>

namespace muster::tasktracker {

/// Serves NodeProtocol on one node, from an AgentOrder on stdin. At SIGTERM it ends, once all that
/// it has started has.
int run_node_agent();

/// The first process under `--each-node`. It runs the command on every node, and writes all their
/// output line by line. It exits as the first to fail did, after it has stopped the others.
int run_on_each_node(std::vector<std::string> command);

/// For `mpirun`, in place of ssh: the words are a node, and a command line for its shell.
int run_remote_shell(const std::vector<std::string>& words);

}  // namespace muster::tasktracker
