/// The table of all commands. To add one, write it in this folder, and list it in its file's group
/// or in all_commands().
#pragma once

#include "jobclient/cli/context.h"

namespace muster::jobclient {

Command run_command();
Command submit_command();
Command add_command();
Command close_command();
Command wait_command();
Command streaming_command();
Command slurm_path_command();

Command list_command();
Command status_command();
Command tasks_command();
Command results_command();
Command logs_command();
Command fetch_command();
Command why_command();
Command usage_command();
Command dashboard_command();

Command kill_command();
Command hold_command();
Command release_command();
Command forget_command();
Command backup_command();
Command rpc_list_command();
Command rpc_call_command();

CommandGroup steer_commands();
CommandGroup cluster_commands();
CommandGroup alloc_commands();
CommandGroup user_commands();
CommandGroup task_commands();

/// In the order of the help.
inline std::vector<CommandGroup> all_commands() {
  return {
      {"Run jobs",
       {run_command(), submit_command(), add_command(), close_command(), wait_command(),
        streaming_command(), slurm_path_command()}},
      {"Look at jobs",
       {list_command(), status_command(), tasks_command(), results_command(), logs_command(),
        fetch_command(), why_command(), usage_command(), dashboard_command()}},
      steer_commands(),
      cluster_commands(),
      alloc_commands(),
      user_commands(),
      task_commands(),
  };
}

}  // namespace muster::jobclient
