/// Finds at submit what would otherwise fail a task, or make it do the wrong work, hours later.
/// Each function throws UsageError, and is defined in a file of its own.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/command/command_template.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// Refuses what GNU parallel, Slurm or a shell would have replaced in a command or a path, and
/// Muster would pass on as text. The doubled form (`{{-1}}`, `%%j`) stands for the text itself, and
/// becomes that in `spec`.
void refuse_foreign_syntax(JobSpec& spec);

/// Reads the job's script, if it is on this machine. Refuses one that depends on what only another
/// scheduler sets, such as $SLURM_ARRAY_TASK_ID, without which every task would do the same work.
/// Returns a warning if it only has #SBATCH lines, which are not read; or nothing.
std::string check_batch_script(const JobSpec& spec, const Submitter& submitter);

/// Returns a warning if the command is a variable, or a file in the job's folder that PATH lacks.
std::string check_program_name(const JobSpec& spec, const Submitter& submitter);

/// Checks each task's item and command. `spec` has passed `check_job`.
void check_each_task(const JobSpec& spec, const Items& items);

/// The same for tasks that come one by one, without end. It keeps a hash of each output's path.
class TaskChecker {
 public:
  explicit TaskChecker(const JobSpec& spec);

  void check_next(const Item& item);

 private:
  Program program_;
  CommandTemplate command_;
  TaskNumber task_ = 0;
  boost::unordered_flat_map<std::size_t, TaskNumber> writers_;  ///< By the hash of the path.
};

}  // namespace muster::jobclient
