/// A file helper: the process that carries out the operations of process/file_access.h with one
/// user's rights. It is the tasktracker's own program under another name, and does one at a time
/// for the daemon on its stdin.
#pragma once

namespace muster::tasktracker {

/// Serves until the daemon's end of the socket closes. Returns the exit status.
int run_file_helper();

}  // namespace muster::tasktracker
