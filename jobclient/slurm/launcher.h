/// The bash code that stands between a tasktracker and a job's script. It does what Slurm does on a
/// node: it sets the SLURM_* variables and opens the output files, and then becomes the script. So
/// the daemons know nothing of Slurm.
#pragma once

#include <string>

#include "jobclient/slurm/layout.h"
#include "jobclient/slurm/submission.h"

namespace muster::slurm {

/// The name of the process that starts a step. Signals for a job's steps go to those.
inline constexpr const char* step_program = "srun";

/// Code that removes the variables of an allocation in which the tasktracker runs. The values of
/// those that are `kept` do not stand in it, since `ps` shows the code.
std::string unset_slurm_variables(const Words& kept);

/// What the launcher needs to know beside the options and the JobSpec.
struct JobFacts {
  std::string name;
  std::string output;  ///< A pattern, or empty.
  std::string submit_folder;
  Layout layout;
};

void add_launcher(JobSpec& spec, const ScriptJob& job, const JobFacts& facts);

/// Whether --open-mode says to append. Throws OptionError.
bool appends(const Options& given);

}  // namespace muster::slurm
