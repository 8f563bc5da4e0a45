/// A real Slurm of one node with four CPUs, in a network namespace and a scratch folder of its own.
/// The test owns it.
#pragma once

#include <optional>
#include <string>

#include "tests/e2e/support/network.h"
#include "tests/e2e/support/scratch.h"

namespace muster::e2e {

class SlurmCluster {
 public:
  static std::optional<std::string> why_unavailable();

  /// Returns once it takes jobs.
  SlurmCluster();

  /// Runs the words that follow where they can reach it.
  [[nodiscard]] Words enter() const;
  /// The stdout of one of its commands. Throws if that fails.
  std::string call(const Words& words) const;
  /// The ids of the jobs that have not ended, the oldest first.
  [[nodiscard]] Words queue(const std::string& states = "PD,R,CG") const;
  /// How many it has ever been given.
  [[nodiscard]] std::size_t jobs_submitted() const { return queue("all").size(); }

 private:
  Scratch folder_;
  Network network_;
  Host host_ = network_.add_host();
  Process daemons_;
};

}  // namespace muster::e2e
