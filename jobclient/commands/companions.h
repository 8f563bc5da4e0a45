/// Processes that act for a program when it ends, however it does: jobclient under other names. The
/// Python package starts them, and holds the other end of their stdin until it is done or dies.
///
///     muster-local CPUS GPUS FOLDER
///         Runs a LocalCluster, and prints its folder. CPUS and FOLDER may be empty, and GPUS is
///         empty unless the cluster is to hand them out.
///     muster-guard kill|close STORE JOB DIR ACCESS ADDRESS
///         Renews the lease of an open job, and then kills or closes it. So the job outlasts a
///         program that is only suspended.
#pragma once

#include <string>
#include <vector>

#include "jobclient/display/console.h"

namespace muster::jobclient {

/// Returns false at once if `name`, the program's argv[0], is none of those above.
bool run_as_companion(Console& console, const std::string& name,
                      const std::vector<std::string>& arguments);

}  // namespace muster::jobclient
