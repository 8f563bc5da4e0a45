/// A step is what srun starts inside a job. This works out its processes and where each runs, from
/// srun's options and the job's variables. Bad input throws UsageError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobclient/slurm/layout.h"
#include "jobclient/slurm/options.h"

namespace muster::slurm {

/// The attempt that this process belongs to. All its nodes have the same.
struct Allocation {
  /// None outside a task.
  static std::optional<Allocation> of_this_process();

  /// The value of a SLURM_* variable, unless that is of an allocation around the tasktracker.
  std::optional<std::uint32_t> number(const char* variable) const;

  Words nodes;                     ///< As in SLURM_JOB_NODELIST.
  std::vector<Words> other_names;  ///< For each node, those that it also goes by.
  std::uint32_t here = 0;
  std::uint32_t cpus = 1;
  std::uint32_t gpus = 0;
  std::string script;  ///< Its path. Empty if the task is not one of a script.
};

/// What a step needs. Its nodes have yet to be chosen.
struct StepPlan {
  static StepPlan of(const Options& given, const Allocation& job);

  Layout layout;
  std::vector<std::uint32_t> candidates;  ///< Nodes of the job, the preferred ones first.
  std::uint32_t cpus_per_node = 0;        ///< That it keeps from other steps.
  std::uint32_t gpus_per_node = 0;        ///< 0: it sees all, and keeps none.
  std::uint32_t gpus_per_task = 0;        ///< 0: each sees all of the step's.
};

}  // namespace muster::slurm
