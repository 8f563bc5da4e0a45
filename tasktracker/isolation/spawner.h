/// The spawner: the one process that starts runners and file helpers with other rights than the
/// daemon's. It is the tasktracker's own program under another name, with one thread, and reads
/// only the daemon's socket on its stdin. Where the daemon gives up root, this folder is all the
/// code that keeps it.
///
///     daemon --- spawner --- monitor --- runner or file helper --- task
///                (root)      (root)      (her account, or confined)
#pragma once

namespace muster::tasktracker {

/// Serves until the daemon's end of the socket closes. Then it ends all that it has started, and
/// removes the users' folder. Returns the exit status.
int run_spawner();

}  // namespace muster::tasktracker
