/// Finds and starts a task's program, or an engine's command, and explains a failure. For any
/// thread of a process that has no signal handler and whose descriptors all close on exec.
#pragma once

#include <string_view>

#include "common/command/shell_command.h"
#include "common/os/spawn.h"

namespace muster::tasktracker {

inline constexpr std::string_view default_search_path = "/usr/local/bin:/usr/bin:/bin";

struct SpawnOptions {
  std::string executable;  ///< If set, argv[0] is only the name that it runs under.
  std::span<const ResourceLimit> limits;
  const char* shell = script_shell;  ///< For a script that has no "#!" line, as at a prompt.
  ChildSetup::Group group = ChildSetup::Group::own;
};

/// Starts `argv` in the present folder and in a process group of its own, with `streams` as its
/// descriptors 0 to 2 and no signal blocked. Its environment is `task_env` laid over `job_env`, and
/// the PATH in there finds the program. Throws std::runtime_error, with the path and the cause.
pid_t spawn_task(const std::vector<std::string>& argv, const std::vector<std::string>& job_env,
                 const std::vector<std::string>& task_env, std::array<int, 3> streams,
                 const SpawnOptions& options = {});

}  // namespace muster::tasktracker
