/// A jobtracker on SQLite, which has no standbys. For the main thread.
#pragma once

#include <filesystem>

#include "common/daemon/daemon.h"
#include "jobtracker/daemon/options.h"

namespace muster::jobtracker {

/// Returns when the daemon is told to stop.
void serve_standalone(const Options& options, Daemon& daemon, const std::filesystem::path& folder);

}  // namespace muster::jobtracker
