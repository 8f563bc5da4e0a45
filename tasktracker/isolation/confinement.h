/// Confines a process by Linux namespaces: it gets a root folder, processes, a network and System V
/// IPC of its own. For a process with one thread. Each function throws std::system_error.
///
/// Landlock alone would not do. It leaves a task free to chmod the operator's files and, on most
/// kernels, to signal the operator's processes and to connect to the jobtracker's socket.
#pragma once

#include <vector>

#include "tasktracker/isolation/spawner_messages.h"

namespace muster::tasktracker {

/// The caller's next child becomes process 1 of a new namespace, so all in there end with it.
/// Without root, this takes a user namespace, in which the uid stays the same.
void unshare_processes();

/// For that child. `plan` is from plan_mounts(). With `network` it keeps the machine's, and
/// otherwise it has only a loopback of its own. It keeps its privileges until it changes its uid or
/// calls exec.
void confine(const std::vector<Mount>& plan, bool network);

}  // namespace muster::tasktracker
