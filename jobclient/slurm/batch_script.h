/// A job script: its text, the program of its `#!` line, and its directives. A value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jobclient/slurm/options.h"

namespace muster::slurm {

struct Directive {
  Words words;
  std::string origin;  ///< "line 3 of job.sh: "
};

struct BatchScript {
  /// `-` is stdin. These two throw UsageError, which names the line.
  static BatchScript read(const std::string& path);
  static BatchScript of(std::string text, std::string name);

  /// The lines that begin with `marker`, up to the first command.
  std::vector<Directive> directives(std::string_view marker) const;
  /// What its #SBATCH lines say.
  Options options() const;

  std::string text;
  std::string name;   ///< Its job's, by default.
  Words interpreter;  ///< With its one argument, if it has any.
};

}  // namespace muster::slurm
