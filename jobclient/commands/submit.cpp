#include <utility>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/submission.h"
#include "jobclient/commands/support/waiting.h"

namespace muster::jobclient {
namespace {

/// Each of these two returns the jobs that it made, which in a dry run are none.
std::vector<JobId> submit_single_job(Context& context, const Arguments& arguments) {
  Shipment shipment(context.console());
  JobDraft job = read_job(context, arguments, shipment);
  if (arguments.has("dry-run")) {
    print_commands_of(context, {&job, 1});
    return {};
  }
  const std::string key = submit_key(arguments);
  shipment.send(context.client());
  const SubmittedJob submitted = submit_one(context, std::move(job), key);
  if (!context.print_if_json(submitted)) {
    context.console().print(fmt::format("{}\n", raw(submitted.id)));
  }
  return {submitted.id};
}

std::vector<JobId> submit_workflow_file(Context& context, const Arguments& arguments) {
  Shipment shipment(context.console());
  WorkflowDraft workflow = read_workflow_file(context, arguments, shipment);
  if (arguments.has("dry-run")) {
    print_commands_of(context, workflow.jobs);
    return {};
  }
  const std::string key = submit_key(arguments);
  shipment.send(context.client());
  const std::vector<SubmittedJob> submitted = submit_together(context, std::move(workflow), key);
  context.print_if_json(submitted);
  std::vector<JobId> ids;
  for (const SubmittedJob& job : submitted) {
    ids.push_back(job.id);
    if (context.json()) continue;
    context.console().print(fmt::format("{}\t{}\n", raw(job.id), printable(job.name)));
  }
  return ids;
}

ExitCode submit(Context& context, const Arguments& arguments) {
  const std::optional<Duration> timeout = arguments.duration("timeout");
  if (timeout && !arguments.has("wait")) {
    throw UsageError("--timeout bounds --wait; to bound each task, give --time-limit");
  }
  const std::vector<JobId> jobs = arguments.has("workflow")
                                      ? submit_workflow_file(context, arguments)
                                      : submit_single_job(context, arguments);
  context.console().flush();
  warn_of_unread_input(context, arguments);
  if (jobs.empty() || !arguments.has("wait")) return ExitCode::done;
  return wait_for_jobs(context, jobs, timeout);
}

}  // namespace

Command submit_command() {
  return {
      .name = "submit",
      .summary = "Submit a job and print its id",
      .operands = {"[--] COMMAND... [::: ITEM...]", 0, Operands::any, true},
      .options = with_job_options({
          {"wait", "", "Also wait for it, and exit as `wait` does"},
          {"timeout", "D", "With --wait: stop waiting after this long, with exit code 5"},
          {"workflow", "FILE", "Submit the jobs of a JSON file, all or none"},
      }),
      .details = placeholder_help,
      .examples =
          "jobclient submit --array 1-1000 -- ./simulate --seed {}\n"
          "jobclient submit --csv samples.csv --memory 4G -- align {reads} {genome}\n"
          "jobclient submit --after last --wait -- ./summarize\n"
          "jobclient submit --workflow pipeline.json",
      .run = submit,
  };
}

}  // namespace muster::jobclient
