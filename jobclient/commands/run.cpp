#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/text/usage_error.h"
#include "jobclient/cli/job_guard.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/local_cluster.h"
#include "jobclient/commands/support/pipe_feeder.h"
#include "jobclient/commands/support/run_steps.h"
#include "jobclient/commands/support/run_workflow.h"
#include "jobclient/commands/support/submission.h"
#include "jobclient/commands/support/waiting.h"
#include "jobclient/joblog/job_log.h"
#include "jobclient/output/job_output.h"
#include "jobclient/shipping/fetch_files.h"

namespace muster::jobclient {
namespace {

struct RunOutcome {
  ExitCode code = ExitCode::done;
  std::optional<JobId> job;  ///< None after Ctrl-C.
};

RunOutcome submit_and_print(Context& context, const Arguments& arguments, JobDraft job, JobLog& log,
                            PipeFeeder& feeder) {
  JobClient& client = context.client();
  Console& console = context.console();
  const bool one_task = !has_several_tasks(job.job.spec.array);
  const Shown shown(job.job.spec.program);

  feeder.prepare(job);
  JobGuard guard(client, console, shutdown_timeout);
  JobId id{};
  try {
    const auto submit = [&](const std::string& key) {
      return std::vector{submit_one(context, std::move(job), key).id};
    };
    id = guard.start([&] { return log.submit(submit_key(arguments), submit).front(); });
    auto recorder = log.record();
    const auto feeding = feeder.start(client, id);
    const bool warned = warn_of_unread_input(context, arguments);
    const JobStatus status = print_output(context, arguments, id, shown, one_task);
    log.finish(std::move(recorder));
    if (const auto code = guard.exit_code()) return {*code};
    console.flush();
    if (!warned) warn_of_unread_input(context, arguments);
    // If only the pipe has failed the job, its error says it all.
    if (status.state == State::failed && status.failures.empty()) feeder.finish(status);
    report_unless_succeeded(console, status, /*with_stderr=*/!shown.err);
    note_up_to_date(console, status);
    feeder.finish(status);
    return {exit_code_of(status.state), id};
  } catch (const std::exception& error) {
    if (const auto code = guard.exit_code()) return {*code};
    // As a pipeline's writer dies with its reader, the job ends when its output has nowhere to go.
    if (dynamic_cast<const OutputClosed*>(&error) != nullptr) guard.kill(id);
    // A full disk is no reason to end the job, but the user must know that it is still there.
    const bool cannot_print = dynamic_cast<const std::system_error*>(&error) != nullptr;
    if (cannot_print && id != JobId{} && !arguments.has("local")) {
      throw CommandFailure(ExitCode::bad_usage,
                           fmt::format("{0}; job {1} is not killed, and `jobclient logs -f {1}` "
                                       "prints its output",
                                       error.what(), raw(id)));
    }
    throw;
  }
}

/// On a private cluster no other tasktracker joins, no other job runs, and nobody lifts a hold.
void check_for_local(const JobSpec& spec) {
  const auto refuse_if = [](bool is_given, std::string_view what) {
    if (!is_given) return;
    throw UsageError(
        fmt::format("{} needs a lasting cluster: with --local the job would wait for ever", what));
  };
  refuse_if(spec.options.hold, "--hold");
  refuse_if(!spec.dependencies.empty(), "waiting for a job, as by --after or --lines-from,");
  refuse_if(!spec.options.require.empty(), "--require");
  refuse_if(!spec.options.on.empty(), "--on");
  refuse_if(!spec.options.not_on.empty(), "--not-on");
}

ExitCode run_job(Context& context, const Arguments& arguments) {
  if (arguments.has("workflow")) return run_workflow(context, arguments);
  const bool local = arguments.has("local");
  const auto cpus = local_cpus(arguments);
  JobLog log(context, arguments);
  Shipment shipment(context.console());
  PipeFeeder feeder(arguments);
  JobDraft draft = read_job(context, arguments, shipment, feeder.first_lines());
  JobSpec& spec = draft.job.spec;
  if (local) check_for_local(spec);
  check_fetch(context, arguments, !spec.program.collect.empty());
  const bool several_tasks = has_several_tasks(spec.array);  // Also if --resume leaves one.
  if (!log.prepare(draft)) return ExitCode::done;
  if (arguments.has("dry-run")) {
    print_commands_of(context, {&draft, 1});
    return ExitCode::done;
  }
  refuse_json(context);

  std::optional<CollectedFolder> folder;  // Made now, so that a bad path fails early.
  if (arguments.has("fetch")) folder.emplace(arguments.text("fetch"));

  std::optional<LocalCluster> cluster;
  if (local) {
    // A lone task has the machine to itself, as the command would in the shell.
    spec.program.limit_threads = several_tasks || arguments.has("cpus") || arguments.has("pin");
    const bool hand_out_gpus = spec.options.resources.has(gpu_resource);
    context.use_cluster(cluster.emplace(cpus ? cpus : draft.local_cpus, hand_out_gpus).dir());
    check_fit(context.client(), spec.options);
  }
  shipment.send(context.client());
  const RunOutcome outcome = submit_and_print(context, arguments, std::move(draft), log, feeder);
  if (folder && outcome.job && !log.fetches()) fetch_files(context, {*outcome.job}, *folder);
  return outcome.code;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Submit a job, print its output, exit as it did",
      .operands = {"[--] COMMAND... [::: ITEM...]", 0, Operands::any, true},
      .options = with_job_options({
          local_option,
          cpus_total_option,
          {.name = "keep-order",
           .help = "Print in task order, not as the tasks end",
           .short_name = 'k'},
          {"tag", "", "Start each line with its task's item and a tab"},
          {"live", "", "Print line by line as the tasks write, not each task whole"},
          {"fetch", "DIR", "At the end, copy what --collect kept into DIR/TASK/"},
          {"joblog", "FILE", "Append a row to FILE for each task as it ends"},
          {"resume", "", "Leave out the items that have succeeded in the job log"},
          {"workflow", "FILE", "Run the jobs of a JSON file, and print one after another"},
      }),
      .details = placeholder_help,
      .examples =
          "jobclient run --local -- gzip -k {} ::: *.log\n"
          "jobclient run --keep-order --shell 'zcat {} | wc -l' ::: *.gz\n"
          "jobclient run --file {} --collect {}.gz --fetch packed -- gzip {} ::: *.log\n"
          "jobclient run --local --joblog log.tsv --resume -- ./fit {} ::: *.dat\n"
          "jobclient run --local --workflow pipeline.json\n"
          "jobclient run --tag --live --array 1-8 -- ./train --fold {}",
      .run = run_job,
  };
}

}  // namespace muster::jobclient
