/// Slurm's commands, each in a file of its name. They run on the main thread, return their exit
/// code, and throw for an error.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "jobclient/display/console.h"
#include "jobclient/slurm/cluster.h"
#include "jobclient/slurm/options.h"

namespace muster::slurm {

struct Call {
  jobclient::Console& console;
  Cluster& cluster;
  Options options;
  Words operands;
};

struct Command {
  std::span<const Flag> flags;
  Operands operands = Operands::anywhere;
  std::string_view usage;  ///< What follows the options.
  int (*run)(Call& call) = nullptr;
};

Command sacct_command();
Command sbatch_command();
Command scancel_command();
Command scontrol_command();
Command sinfo_command();
Command squeue_command();
Command srun_command();

/// `scontrol show`, whose operands begin after that word.
int show(Call& call);

/// The release of Slurm whose commands these are compared with.
inline constexpr const char* slurm_version = "22.05.8";

/// For `main`. Nothing, at once, if `program`, its argv[0], is none of Slurm's commands.
std::optional<int> run_as_slurm_command(jobclient::Console& console, const std::string& program,
                                        Words words);

}  // namespace muster::slurm
