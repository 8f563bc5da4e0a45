/// From a script and Slurm's options to a job that is ready to submit. Most options become those of
/// `jobclient submit`; the rest, and the SLURM_* variables, are the work of the job's launcher.
#pragma once

#include <map>
#include <string>

#include "jobclient/input/job_input.h"
#include "jobclient/slurm/batch_script.h"
#include "jobclient/slurm/cluster.h"
#include "jobclient/slurm/options.h"

namespace muster::slurm {

struct ScriptJob {
  BatchScript script;
  Options options;
  Words arguments;  ///< Of the script. They stay text.
  /// Where its streams go if the options do not say. Empty: the jobtracker stores them.
  std::string default_output;

  // For `jobclient submit --script`.
  OptionValues native;                         ///< These take the place of what `options` say.
  std::map<std::string, std::string> origins;  ///< Of those that stand in the script.
  Words native_words;                          ///< More arguments, with placeholders and `:::`.
};

/// Each `Dependency::name` of the job is as typed, or an id. Throws UsageError.
jobclient::JobDraft draft_of(ScriptJob job, const jobclient::Submitter& submitter,
                             Cluster& cluster);

/// For sbatch and srun, whose dependencies are all ids. Prints a warning, if there is one.
JobId submit_draft(jobclient::JobDraft draft, Cluster& cluster, std::string_view command);

/// Reads its #SBATCH and #MUSTER lines, over which `typed` and `words` of the command line go.
jobclient::JobDraft draft_of_native_script(const std::string& path, const OptionValues& typed,
                                           Words words, const jobclient::Submitter& submitter,
                                           Cluster& cluster);

/// `ALL,NAME=value,OTHER` of --export.
struct Exports {
  explicit Exports(const Options& given);

  bool all = true;
  Words names;
  Words settings;
};

}  // namespace muster::slurm
