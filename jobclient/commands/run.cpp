#include <algorithm>
#include <map>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/job_guard.h"
#include "jobclient/commands/support/local_cluster.h"
#include "jobclient/commands/support/pipe_feeder.h"
#include "jobclient/commands/support/submission.h"
#include "jobclient/commands/support/waiting.h"
#include "jobclient/commands/support/workflow_plan.h"
#include "jobclient/display/phrases.h"
#include "jobclient/joblog/job_log.h"
#include "jobclient/output/job_output.h"
#include "jobclient/shipping/fetch_files.h"

namespace muster::jobclient {
namespace {

using namespace std::chrono_literals;

/// After Ctrl-C the tasks have their grace of 5 s, and we print what they still write.
constexpr auto shutdown_timeout = 7s;

JobStatus print_output(Context& context, const Arguments& arguments, JobId job, bool one_task) {
  Console& console = context.console();
  const OutputPlan plan{.client = context.client(),
                        .console = console,
                        .job = job,
                        .routes = {{Stream::out, Stream::out}, {Stream::err, Stream::err}},
                        .tag = arguments.has("tag"),
                        .live = one_task || arguments.has("live"),
                        .whole_lines = arguments.has("live")};
  // Whoever reads a pipe may be writing to the same terminal.
  JobWatcher watcher(plan.client, console, job,
                     {.progress_bar = !one_task && !console.out_is_pipe()});
  if (arguments.has("log")) return watcher.await_end();  // As after `>> PATH 2>&1`.
  if (one_task || arguments.has("keep-order")) return print_in_order(plan, watcher, std::nullopt);
  return print_as_ended(plan, watcher);
}

/// Their stdout is that of an earlier run, which would otherwise look like work.
void note_up_to_date(Console& console, const JobStatus& job) {
  if (job.state != State::succeeded || job.reused == 0) return;
  console.warn(fmt::format("{}: {} of {} up to date", job_label(job), job.reused,
                           plural(job.tasks.total, "task")));
}

struct RunOutcome {
  ExitCode code = ExitCode::done;
  std::optional<JobId> job;  ///< None after Ctrl-C.
};

RunOutcome submit_and_print(Context& context, const Arguments& arguments, JobDraft job, JobLog& log,
                            PipeFeeder& feeder) {
  JobClient& client = context.client();
  Console& console = context.console();
  const bool one_task = !has_several_tasks(job.job.spec.array);
  const bool shows_stderr = job.job.spec.program.stderr_path.empty() && !arguments.has("log");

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
    const JobStatus status = print_output(context, arguments, id, one_task);
    log.finish(std::move(recorder));
    if (const auto code = guard.exit_code()) return {*code};
    console.flush();
    if (!warned) warn_of_unread_input(context, arguments);
    // If only the pipe has failed the job, its error says it all.
    if (status.state == State::failed && status.failures.empty()) feeder.finish(status);
    report_unless_succeeded(console, status, /*with_stderr=*/!shows_stderr);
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
void check_for_local(const Arguments& arguments) {
  for (const std::string_view option :
       {"hold", "after", "after-any", "after-each", "lines-from", "require"}) {
    if (!arguments.has(option)) continue;
    throw UsageError(fmt::format(
        "--{} needs a lasting cluster: with --local the job would wait for ever", option));
  }
}

void check_fit(JobClient& client, const Resources& wanted) {
  for (const TrackerStatus& tracker : client.get_trackers().trackers) {
    if (wanted.cpus > tracker.cpus) {
      throw UsageError(
          fmt::format("a task asks for {0} CPUs, and the local cluster has {1}; "
                      "ask for fewer, or add --cpus-total {0}",
                      wanted.cpus, tracker.cpus));
    }
    if (wanted.memory > tracker.memory) {
      throw UsageError(fmt::format("--memory asks for {}, and this machine offers {}",
                                   format_size(wanted.memory), format_size(tracker.memory)));
    }
    for (const auto& [name, count] : wanted.named) {
      if (name != gpu_resource) {
        throw UsageError(fmt::format(
            "--resource {} needs a lasting cluster: --local offers only gpu", printable(name)));
      }
      const std::uint64_t found = tracker.resources.contains(name) ? tracker.resources.at(name) : 0;
      if (count <= found) continue;
      throw UsageError(fmt::format("a task asks for {}, and this machine offers {}",
                                   plural(count, "GPU"), found));
    }
  }
}

void check_fetch(Context& context, const Arguments& arguments, bool collects) {
  if (arguments.has("fetch") && !collects) {
    throw UsageError("--fetch brings back the files that --collect names; add that");
  }
  if (collects && arguments.has("local") && !arguments.has("fetch") && !arguments.has("dry-run")) {
    context.console().warn("warning: with --local, collected files are lost without --fetch DIR");
  }
}

void refuse_json(const Context& context) {
  if (!context.json()) return;
  throw UsageError("run prints the tasks' own bytes, so it has no --json; use `submit --wait`");
}

struct WorkflowOutcome {
  ExitCode code = ExitCode::done;
  std::map<std::string, JobId> jobs;  ///< By name. None after Ctrl-C.
};

/// Prints one job after another, while all run as they can.
WorkflowOutcome submit_and_print_all(Context& context, const Arguments& arguments,
                                     WorkflowDraft workflow, JobLog& log) {
  const std::vector<std::size_t> order = dependency_order(workflow);
  std::vector<bool> shows_stderr;
  shows_stderr.reserve(order.size());
  for (const std::size_t place : order) {
    const Program& program = workflow.jobs[place].job.spec.program;
    shows_stderr.push_back(program.stderr_path.empty() && program.log_path.empty());
  }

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
      const JobStatus status = print_output(context, arguments, ids[i], one_task);
      if (guard.exit_code()) continue;
      report_unless_succeeded(context.console(), status, /*with_stderr=*/!shows_stderr[i]);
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

ExitCode run_workflow(Context& context, const Arguments& arguments) {
  const bool local = arguments.has("local");
  const auto cpus = local_cpus(arguments);
  Shipment shipment(context.console());
  WorkflowDraft workflow = read_workflow_file(context, arguments, shipment);
  if (local) check_workflow_for_local(workflow);
  const auto collects_files = [](const JobDraft& draft) {
    return !draft.job.spec.program.collect.empty();
  };
  check_fetch(context, arguments, std::ranges::any_of(workflow.jobs, collects_files));
  JobLog log(context, arguments);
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
    hand_out_gpus |= spec.options.resources.named.contains(gpu_resource);
    if (spec.program.collect.empty() || !arguments.has("fetch")) continue;
    folders.try_emplace(spec.name, fmt::format("{}/{}", arguments.text("fetch"), spec.name));
  }

  std::optional<LocalCluster> cluster;
  if (local) {
    if (uses_all_cores && slots <= std::thread::hardware_concurrency()) slots.reset();
    context.use_cluster(cluster.emplace(cpus ? cpus : slots, hand_out_gpus).dir());
    for (const JobDraft& draft : workflow.jobs) {
      try {
        check_fit(context.client(), draft.job.spec.options.resources);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("job {}: {}", quote(draft.job.spec.name), error.what()));
      }
    }
  }
  shipment.send(context.client());
  const WorkflowOutcome outcome =
      submit_and_print_all(context, arguments, std::move(workflow), log);
  for (const auto& [name, job] : outcome.jobs) {
    if (folders.contains(name)) fetch_files(context, {job}, folders.at(name));
  }
  return outcome.code;
}

ExitCode run_job(Context& context, const Arguments& arguments) {
  if (arguments.has("workflow")) return run_workflow(context, arguments);
  const bool local = arguments.has("local");
  const auto cpus = local_cpus(arguments);
  if (local) check_for_local(arguments);
  check_fetch(context, arguments, arguments.has("collect"));
  Shipment shipment(context.console());
  PipeFeeder feeder(arguments);
  JobDraft draft = read_job(context, arguments, shipment, feeder.first_lines());
  JobSpec& spec = draft.job.spec;
  const bool several_tasks = has_several_tasks(spec.array);  // Also if --resume leaves one.
  JobLog log(context, arguments);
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
    spec.program.limit_threads = several_tasks || arguments.has("cpus");
    const bool hand_out_gpus = spec.options.resources.named.contains(gpu_resource);
    context.use_cluster(cluster.emplace(cpus ? cpus : draft.local_cpus, hand_out_gpus).dir());
    check_fit(context.client(), spec.options.resources);
  }
  shipment.send(context.client());
  const RunOutcome outcome = submit_and_print(context, arguments, std::move(draft), log, feeder);
  if (folder && outcome.job) fetch_files(context, {*outcome.job}, *folder);
  return outcome.code;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Submit a job, print its output, exit as it did",
      .operands = {"-- COMMAND... [::: ITEM...]", 0, Operands::any, true},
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
