/// `run --workflow`. For the main thread.
#pragma once

#include "jobclient/cli/command.h"
#include "jobclient/cli/context.h"

namespace muster::jobclient {

ExitCode run_workflow(Context& context, const Arguments& arguments);

}  // namespace muster::jobclient
