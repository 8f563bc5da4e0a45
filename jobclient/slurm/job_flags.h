/// The options of sbatch and srun, and the variables that stand for some of them.
#pragma once

#include <span>

#include "jobclient/slurm/options.h"

namespace muster::slurm {

std::span<const Flag> sbatch_flags();
std::span<const Flag> srun_flags();

/// What SBATCH_PARTITION and its like say.
Options options_of_environment();

/// As Options::overlay(), but one way to ask for memory replaces any other.
void overlay_job_options(Options& lower, const Options& upper);

}  // namespace muster::slurm
