/// Where Slurm's commands lie. Each is jobclient under another name.
#pragma once

#include <array>
#include <filesystem>

namespace muster::slurm {

inline constexpr std::array command_names{"sacct", "sbatch", "scancel", "scontrol",
                                          "sinfo", "squeue", "srun"};

inline std::filesystem::path own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

inline std::filesystem::path commands_folder() {
  return own_program().parent_path().parent_path() / "libexec/muster/slurm";
}

}  // namespace muster::slurm
