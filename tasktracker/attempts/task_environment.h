/// The variables that the tasks of one job share. Each layer lies over the one before: what a login
/// would have, the machine's and the operator's, the job's, and Muster's own. Nothing else of the
/// tasktracker's environment reaches a task. Copyable, for any thread.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/command/variables.h"
#include "common/protocol/heartbeat.h"
#include "tasktracker/process/environment.h"

namespace muster::tasktracker {

/// The variable that tells a task what it holds of a resource.
std::string resource_variable(std::string_view resource);

/// Whether release 0.1.0 stored the job; every later submit sets `linger`. Such a job runs as it
/// did then: with the tasktracker's variables if it has its rights, and /bin/sh for a script that
/// names no shell.
inline bool is_from_first_release(const Program& program) { return !program.linger; }

class TaskEnvironment {
 public:
  struct Options {
    Environment own;                  ///< The tasktracker's.
    std::vector<std::string> passed;  ///< The names of `--pass-env`.
    std::string umbilical_socket;
    std::string users_umbilical_socket;  ///< For tasks with other rights than the daemon's.
    bool offers_gpus = false;
    std::string gpu_variable = cuda_variable;  ///< The variable that lists the GPUs.
  };

  explicit TaskEnvironment(const Options& options);

  /// "NAME=value" entries, with `fixed_env` as CommandTemplate has it. Throws UsageError if the job
  /// sets a GPU variable that the tasktracker would override. A job that is isolated gets nothing
  /// of the operator's login, and no folder of the operator's for temporary files. One that is
  /// `for_mpi` is taken to start a process for each CPU.
  std::vector<std::string> of_job(const JobProgram& job, Isolation isolation, bool for_mpi,
                                  const std::vector<std::string>& fixed_env) const;

  /// Adds to a task's own "NAME=value" entries those that give it the GPUs of `list`.
  void give_gpus(std::vector<std::string>& entries, const std::string& list) const;
  const std::string& gpu_variable() const { return options_.gpu_variable; }

 private:
  void hide_gpus(Environment& env, bool job_gets_some) const;

  Options options_;
  Environment base_;
  Environment isolated_base_;
  Environment own_;                        ///< What of `options_.own` may reach a task at all.
  std::string cuda_order_ = "PCI_BUS_ID";  ///< As Slurm and nvidia-smi number the cards.
};

}  // namespace muster::tasktracker
