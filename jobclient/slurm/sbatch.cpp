#include <algorithm>

#include <fmt/core.h>

#include "common/text/text.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/job_flags.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/submission.h"

namespace muster::slurm {
namespace {

ScriptJob read_script_job(Call& call) {
  ScriptJob job;
  if (call.options.has("wrap")) {
    if (!call.operands.empty())
      throw UsageError("Script arguments not permitted with --wrap option");
    job.script = {"#!/bin/sh\n" + call.options.text("wrap") + '\n', "wrap", {"/bin/sh"}};
  } else {
    if (!call.operands.empty() && call.operands.front() == ":")
      throw OptionError("':' is not supported: all nodes of a job get the same");
    job.script = BatchScript::read(call.operands.empty() ? "-" : call.operands.front());
    job.options = job.script.options();
    job.options.erase("wrap");
    if (!call.operands.empty())
      job.arguments.assign(call.operands.begin() + 1, call.operands.end());
  }
  const bool is_only_for_slurm =
      !job.script.directives("#SBATCH").empty() || call.options.has("ignore-pbs");
  for (const char* marker : {"#PBS", "#BSUB"}) {
    for (const Directive& line :
         is_only_for_slurm ? std::vector<Directive>{} : job.script.directives(marker))
      throw OptionError(fmt::format(
          "{}{} is not supported; write it as #SBATCH, or give --ignore-pbs", line.origin, marker));
  }
  overlay_job_options(job.options, options_of_environment());
  overlay_job_options(job.options, call.options);
  job.default_output = job.options.has("array") ? "slurm-%A_%a.out" : "slurm-%j.out";
  return job;
}

/// The highest exit code among its elements; 1 for one that failed without any.
int await_job(Cluster& cluster, JobId id) {
  if (cluster.client().wait_for_completion(id).state == State::succeeded) return 0;
  int status = EXIT_FAILURE;
  for (const Job& job : find_jobs(cluster, {.ids = {{id}}, .states = {JobState::failed}}))
    status = std::max(status, job.attempt ? job.attempt->exit_code.value_or(0) : 0);
  return status;
}

int sbatch(Call& call) {
  ScriptJob job = read_script_job(call);
  const Options given = job.options;
  jobclient::JobDraft draft =
      draft_of(std::move(job), jobclient::Submitter::this_process(), call.cluster);
  if (given.has("test-only")) {
    fmt::print(stderr, "sbatch: the job is valid, and was not submitted\n");
    return 0;
  }
  const JobId id = submit_draft(std::move(draft), call.cluster, "sbatch");
  if (given.has("parsable")) {
    call.console.print(fmt::format("{}\n", raw(id)));
  } else if (!given.has("quiet")) {
    call.console.print(fmt::format("Submitted batch job {}\n", raw(id)));
  }
  call.console.flush();
  return given.has("wait") ? await_job(call.cluster, id) : 0;
}

}  // namespace

Command sbatch_command() {
  return {sbatch_flags(), Operands::end_options, "[SCRIPT [ARGUMENT...]]", sbatch};
}

}  // namespace muster::slurm
