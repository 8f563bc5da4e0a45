/// srun cannot start an MPI program: each of its processes would take itself for the whole.
#pragma once

#include "jobclient/slurm/options.h"

namespace muster::slurm {

/// Throws UsageError if the command runs a program that links MPI, or Python with mpi4py.
void refuse_mpi_program(const Words& command);

}  // namespace muster::slurm
