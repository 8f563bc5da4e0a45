/// srun inside a job. For the main thread, before any other has started.
#pragma once

#include "jobclient/slurm/options.h"
#include "jobclient/slurm/step_plan.h"

namespace muster::slurm {

/// Returns the exit code of srun.
int run_step(const Options& given, const Words& command, const Allocation& job);

/// Whether stdin may have something to read, as /dev/null has not.
bool has_input();
/// The next piece of stdin, or an empty one at its end.
std::string read_input_piece();

}  // namespace muster::slurm
