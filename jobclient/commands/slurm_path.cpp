#include <fmt/format.h>

#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/slurm/commands_folder.h"

namespace muster::jobclient {
namespace {

ExitCode print_slurm_path(Context& context, const Arguments& /*arguments*/) {
  const std::string folder = slurm::commands_folder();
  if (!std::filesystem::exists(folder + "/sbatch")) {
    throw UsageError(
        fmt::format("{} is missing, as when jobclient was copied alone; make it, with links to "
                    "jobclient named {}",
                    folder, fmt::join(slurm::command_names, ", ")));
  }
  if (!context.print_if_json(folder)) context.console().print(folder + '\n');
  return ExitCode::done;
}

}  // namespace

Command slurm_path_command() {
  return {
      .name = "slurm-path",
      .summary = "Print the folder of sbatch, squeue and Slurm's other commands",
      .details =
          "With it first on your PATH, as by `export PATH=$(jobclient slurm-path):$PATH`, Slurm's\n"
          "scripts and workflow tools run on Muster.",
      .examples = "jobclient slurm-path",
      .run = print_slurm_path,
  };
}

}  // namespace muster::jobclient
