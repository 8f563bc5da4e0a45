#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/waiting.h"

namespace muster::jobclient {
namespace {

ExitCode wait_for_named_jobs(Context& context, const Arguments& arguments) {
  const std::optional<Duration> timeout = arguments.duration("timeout");
  std::vector<JobId> jobs;
  for (const std::string& word :
       arguments.operands.empty() ? std::vector{arguments.job_or_last()} : arguments.operands) {
    const std::vector<JobId> named = context.resolve_awaited_jobs(word);
    jobs.insert(jobs.end(), named.begin(), named.end());
  }
  // So that a typo shows now, and not after hours on the first job.
  if (arguments.operands.size() > 1) context.client().get_job_statuses(jobs);
  if (!context.json()) return wait_for_jobs(context, jobs, timeout);
  JsonArray statuses(context.console());
  const ExitCode code = wait_for_jobs(context, jobs, timeout, &statuses);
  statuses.finish();
  return code;
}

}  // namespace

Command wait_command() {
  return {
      .name = "wait",
      .summary = "Wait until jobs have ended",
      .operands = {"[JOB...]", 0, Operands::any},
      .options = {{"timeout", "D", "Stop waiting after this long, with exit code 5"}},
      .details =
          "With no JOB, it waits for `last`.\n"
          "Exits 0 if all succeeded, 1 if one failed, else 3 if one was killed or skipped.\n"
          "A name stands for its oldest unfinished job and every later one of that name.\n"
          "Ctrl-C and the timeout leave the jobs running.",
      .examples =
          "jobclient wait last && jobclient logs last\n"
          "jobclient wait align 12 --timeout 1h30m",
      .run = wait_for_named_jobs,
  };
}

}  // namespace muster::jobclient
