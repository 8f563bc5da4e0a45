/// A monitor: a child of the spawner that starts one runner or file helper with a user's rights,
/// and stays its parent. A task may kill its runner, and the daemon may not kill her processes, so
/// the monitor does that. It holds the runner's socket open until they are all gone.
#pragma once

#include "common/os/file_io.h"
#include "tasktracker/isolation/spawner_messages.h"
#include "tasktracker/isolation/users_folder.h"

namespace muster::tasktracker {

/// The request's socket is its stdin, and gets any failure. Returns once the child has ended, or
/// the daemon has closed that socket, or `lifeline` has closed.
void run_monitor(const SpawnerSettings& settings, const UsersFolder& users,
                 const SpawnRequest& request, const Descriptor& lifeline) noexcept;

}  // namespace muster::tasktracker
