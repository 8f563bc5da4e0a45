/// Gets the cluster's folder ready, before anything is served. For the main thread.
#pragma once

#include <filesystem>

#include "jobtracker/daemon/options.h"

namespace muster::jobtracker {

/// Makes it if it is missing, and carries out `--restore`. Throws UsageError.
void prepare_folder(const Options& options, const std::filesystem::path& folder);

}  // namespace muster::jobtracker
