/// Runs the processes of a step to their end: it passes on their input, their output and this
/// process's signals. For the main thread, before any other has started.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>

#include "common/os/file_io.h"
#include "jobclient/slurm/options.h"

namespace muster::slurm {

struct StepProcess {
  Words argv;
  std::string name;           ///< For a message: "n1: task 3".
  std::array<int, 2> output;  ///< Where its stdout and stderr go.
  std::string label;          ///< Goes before each of its lines.
  bool reads_input = true;
};

struct StepRules {
  /// Gives the next piece of the input, and an empty one at its end, on a thread of its own. If not
  /// set, the processes share our stdin.
  std::function<std::string()> read_input;
  std::optional<Duration> time_limit;
  std::optional<Duration> time_after_first_end;
  bool stops_at_failure = false;
};

/// Returns the highest of their exit codes, with 128 + N for signal N.
int run_step_processes(const std::vector<StepProcess>& processes, StepRules rules);

}  // namespace muster::slurm
