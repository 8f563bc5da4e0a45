#include "jobclient/commands/support/run_workflow.h"

#include <algorithm>
#include <map>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/cli/job_guard.h"
#include "jobclient/commands/support/local_cluster.h"
#include "jobclient/commands/support/run_steps.h"
#include "jobclient/commands/support/submission.h"
#include "jobclient/commands/support/waiting.h"
#include "jobclient/commands/support/workflow_plan.h"
#include "jobclient/joblog/job_log.h"
#include "jobclient/output/job_output.h"
#include "jobclient/shipping/fetch_files.h"

namespace muster::jobclient {
namespace {

struct WorkflowOutcome {
  ExitCode code = ExitCode::done;
  std::map<std::string, JobId> jobs;  ///< By name. None after Ctrl-C.
};

/// Prints one job after another, while all run as they can.
WorkflowOutcome submit_and_print_all(Context& context, const Arguments& arguments,
                                     WorkflowDraft workflow, JobLog& log) {
  const std::vector<std::size_t> order = dependency_order(workflow);
  std::vector<Shown> shown;
  shown.reserve(order.size());
  for (const std::size_t place : order) shown.emplace_back(workflow.jobs[place].job.spec.program);

  JobGuard guard(context.client(), context.console(), shutdown_timeout);
  std::vector<JobId> ids;
  try {
    const auto submit = [&](const std::string& key) {
      std::vector<JobId> made;
      made.reserve(order.size());
      for (const auto& job : submit_together(context, std::move(workflow), key))
        made.push_back(job.id);
      return made;
    };
    guard.start_all([&] {
      const std::vector<JobId> made = log.submit(submit_key(arguments), submit);
      for (const std::size_t place : order) ids.push_back(made[place]);
      return ids;
    });
    auto recorder = log.record();
    warn_of_unread_input(context, arguments);
    WorkflowOutcome outcome;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const bool one_task = context.client().get_job_status(ids[i]).tasks.total == 1;
      const JobStatus status = print_output(context, arguments, ids[i], shown[i], one_task);
      if (guard.exit_code()) continue;
      report_unless_succeeded(context.console(), status, /*with_stderr=*/!shown[i].err);
      note_up_to_date(context.console(), status);
      outcome.code = worse_of(outcome.code, exit_code_of(status.state));
      outcome.jobs[status.name] = status.id;
    }
    log.finish(std::move(recorder));
    if (const auto code = guard.exit_code()) return {*code};
    return outcome;
  } catch (const std::exception& error) {
    if (const auto code = guard.exit_code()) return {*code};
    if (dynamic_cast<const OutputClosed*>(&error) != nullptr) {
      guard.kill_all(ids);
    } else if (!ids.empty() && !arguments.has("local")) {
      context.console().warn_now("the workflow's jobs are not killed; `jobclient list` shows them");
    }
    throw;
  }
}

}  // namespace

ExitCode run_workflow(Context& context, const Arguments& arguments) {
  const bool local = arguments.has("local");
  const auto cpus = local_cpus(arguments);
  JobLog log(context, arguments);
  Shipment shipment(context.console());
  WorkflowDraft workflow = read_workflow_file(context, arguments, shipment);
  if (local) check_workflow_for_local(workflow);
  const auto collects_files = [](const JobDraft& draft) {
    return !draft.job.spec.program.collect.empty();
  };
  check_fetch(context, arguments, std::ranges::any_of(workflow.jobs, collects_files));
  if (!log.prepare(workflow)) return ExitCode::done;
  if (arguments.has("dry-run")) {
    print_commands_of(context, workflow.jobs);
    return ExitCode::done;
  }
  refuse_json(context);

  std::map<std::string, CollectedFolder> folders;
  std::optional<std::int64_t> slots;  // The most that the -j of a job asks for.
  bool uses_all_cores = false;
  bool hand_out_gpus = false;
  for (const JobDraft& draft : workflow.jobs) {
    const JobSpec& spec = draft.job.spec;
    slots = std::max(slots, draft.local_cpus);
    uses_all_cores |= !draft.local_cpus;
    hand_out_gpus |= spec.options.resources.has(gpu_resource);
    if (spec.program.collect.empty() || !arguments.has("fetch")) continue;
    folders.try_emplace(spec.name, fmt::format("{}/{}", arguments.text("fetch"), spec.name));
  }

  std::optional<LocalCluster> cluster;
  if (local) {
    if (uses_all_cores && slots <= std::thread::hardware_concurrency()) slots.reset();
    context.use_cluster(cluster.emplace(cpus ? cpus : slots, hand_out_gpus).dir());
    for (const JobDraft& draft : workflow.jobs) {
      try {
        check_fit(context.client(), draft.job.spec.options);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("job {}: {}", quote(draft.job.spec.name), error.what()));
      }
    }
  }
  shipment.send(context.client());
  const WorkflowOutcome outcome =
      submit_and_print_all(context, arguments, std::move(workflow), log);
  for (const auto& [name, job] : outcome.jobs) {
    if (folders.contains(name) && !log.fetches()) fetch_files(context, {job}, folders.at(name));
  }
  return outcome.code;
}

}  // namespace muster::jobclient
