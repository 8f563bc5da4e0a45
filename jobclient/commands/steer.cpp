/// retry and set.
#include <limits>

#include <fmt/core.h>

#include "common/os/system_time.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/waiting.h"
#include "jobclient/display/phrases.h"
#include "jobclient/input/memory_option.h"
#include "jobclient/input/needs_options.h"
#include "jobclient/input/time_options.h"

namespace muster::jobclient {
namespace {

/// For a retry that changed no task. A task that is still skipped waits on one of another job.
void refuse_if_skipped(Context& context, const JobOrTask& target) {
  JobClient& client = context.client();
  const bool skipped = target.task
                           ? client.explain({target.job, target.task}).state == State::skipped
                           : client.get_job_status(target.job).tasks.skipped > 0;
  if (!skipped) return;
  throw UsageError(fmt::format(
      "{} cannot run: what it follows with --after-each has not succeeded; retry that instead",
      target.label()));
}

ExitCode retry_job(Context& context, const Arguments& arguments) {
  RetryJobRequest request{.time_limit = arguments.duration("time-limit")};
  arguments.options.each("memory", [&request](const std::string& text) {
    JobOptions options;
    read_memory(text, options);
    request.memory = options.resources.memory;
    request.max_memory = options.max_memory;
    request.auto_memory = options.auto_memory;
  });
  const JobOrTask target =
      context.resolve_job_or_task(arguments.operands.front(), JobUse::change_ended);
  request.job = target.job;
  request.task = target.task;
  const RetryJobReply reply = context.client().retry_job(request);
  if (reply.tasks == 0 && !reply.resumed) refuse_if_skipped(context, target);

  Console& console = context.console();
  context.print_if_json(reply);
  if (reply.tasks == 0 && reply.resumed) {
    console.note(fmt::format("retrying job {}", raw(target.job)));
  } else if (reply.tasks == 0) {
    console.warn(fmt::format("nothing to retry: {} {}failed, killed or skipped", target.label(),
                             target.task ? "is not " : "has no task that is "));
  } else {
    console.note(
        fmt::format("retrying {} of job {}", plural(reply.tasks, "task"), raw(target.job)));
  }
  if (!reply.dependents.empty()) {
    console.warn(fmt::format("also retrying what was skipped because of job {}: {}",
                             raw(target.job), list_of_jobs(reply.dependents)));
  }
  return arguments.has("wait") ? wait_for_jobs(context, {target.job}, std::nullopt)
                               : ExitCode::done;
}

ExitCode set_job(Context& context, const Arguments& arguments) {
  using Priority = std::numeric_limits<std::int32_t>;
  UpdateJobRequest request{
      .priority = arguments.integer("priority", Priority::min(), Priority::max()),
      .max_running = arguments.integer("max-running", 0, limits::task_number),
      .time_limit = arguments.duration("time-limit"),
      .needs = read_needs_update(arguments.options)};
  arguments.options.each("begin",
                         [&](const auto& text) { request.begin = parse_begin(text, now().wall); });
  if (!request.priority && !request.max_running && !request.time_limit && !request.begin &&
      !request.needs) {
    throw UsageError(
        "nothing to set; give --priority, --time-limit or another option of `jobclient set "
        "--help`");
  }
  request.job = context.resolve_job(arguments.operands.front(), JobUse::change_unfinished);
  context.client().update_job(request);
  return context.acknowledge(fmt::format("job {} is changed", raw(request.job)));
}

}  // namespace

CommandGroup steer_commands() {
  return {
      "Steer jobs",
      {kill_command(),
       {.name = "retry",
        .summary = "Run failed, killed and skipped tasks again",
        .operands = {"JOB[.TASK]", 1, 1},
        .options = {{"memory", "SIZE", "Memory for each task from now on: 4G, 2G-32G or auto"},
                    {"time-limit", "D", "Give each attempt this much time from now on"},
                    {"wait", "", "Also wait for the job, and exit as `wait` does"}},
        .details = "They run in the same job, with their retries renewed. Jobs that were skipped\n"
                   "because of them wait again.",
        .examples = "jobclient retry last --wait\n"
                    "jobclient retry align --memory 16G",
        .run = retry_job},
       hold_command(),
       release_command(),
       {.name = "set",
        .summary = "Change a job's priority, cap, times or needs",
        .operands = {"JOB", 1, 1},
        .options = {{"priority", "N", "Higher goes first among your jobs"},
                    {"max-running", "N", "Run at most so many tasks at once; 0 lifts the cap"},
                    {"time-limit", "D", "For each attempt, also those that run; 0 lifts it"},
                    {"begin", "TIME", "Start no task before: 02:00, +2h, a date, or now"},
                    {"cpus", "N|all", "CPUs for each task"},
                    {"memory", "SIZE", "Memory for each task: 4G, 2G-32G or auto"},
                    {"gpus", "N", "GPUs for each task, or a share of one; 0 for none"},
                    {"resource", "NAME:N", "Likewise for another resource", true},
                    {"nodes", "N", "For a job that has --nodes"},
                    {"require", "KEY=VALUE", "In place of the job's labels; or none", true},
                    {"on", "NAME,...", "Only on these tasktrackers; none lifts that", true},
                    {"not-on", "NAME,...", "Never on these; none lifts that", true}},
        .details = "Tasks that run keep what they hold. New needs count from a task's next start.",
        .examples = "jobclient set align --priority 10 --max-running 50\n"
                    "jobclient set train --time-limit 12h --gpus 0.5",
        .run = set_job},
       forget_command()}};
}

}  // namespace muster::jobclient
