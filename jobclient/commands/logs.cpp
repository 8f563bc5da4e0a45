#include <limits>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/phrases.h"
#include "jobclient/output/job_output.h"

namespace muster::jobclient {
namespace {

/// With `follow`, an attempt that has not started is accepted until the task has ended.
void require_attempt(JobClient& client, JobId job, TaskNumber number, std::uint32_t attempt,
                     bool follow) {
  for (const TaskStatus& task : client.get_tasks({.job = job, .from = number, .limit = 1}).tasks) {
    const std::uint32_t latest = task.attempts.empty() ? 0 : task.attempts.back().attempt;
    if (attempt <= latest || (follow && !has_ended(task.state))) return;
    throw UsageError(fmt::format("task {}.{} has no attempt {}: it has had {}", raw(job), task.task,
                                 attempt, plural(latest, "attempt")));
  }
}

/// Says why `logs` will show nothing of a stream, if that is so.
void explain_absent_stream(Console& console, const JobStatus& job, Stream stream) {
  const JobPaths& paths = job.paths;
  const bool is_out = stream == Stream::out;
  const std::string& path = is_out ? paths.stdout_path : paths.stderr_path;
  const auto warn = [&](std::string_view what) {
    console.warn(
        fmt::format("the {} of job {} {}", is_out ? "stdout" : "stderr", raw(job.id), what));
  };
  if (path == "none") {
    warn("is discarded");
  } else if (is_out && path == "/dev/stderr") {
    warn("goes to its stderr; add --stderr");
  } else if (!is_out && !path.empty() && (path == "/dev/stdout" || path == paths.stdout_path)) {
    warn("goes with its stdout; leave out --stderr");
  }
}

void hint_at_stderr(Context& context, const JobStatus& job, const JobOrTask& target) {
  if (!target.task && job.tasks.total > 1) return;
  const ListTasksRequest first{.job = job.id, .from = target.task.value_or(0), .limit = 1};
  for (const TaskStatus& task : context.client().get_tasks(first).tasks) {
    const AttemptStatus* attempt = shown_attempt(task);
    if (attempt == nullptr || attempt->stdout_size > 0 || attempt->stderr_size == 0) continue;
    context.console().note(target.label() + " has written only to stderr; add --stderr");
  }
}

bool may_write_more(JobClient& client, const JobStatus& job, const JobOrTask& target) {
  if (has_ended(job.state)) return false;
  return !target.task || !has_ended(client.explain({target.job, target.task}).state);
}

ExitCode print_logs(Context& context, const Arguments& arguments) {
  if (context.json()) {
    throw UsageError("logs prints the tasks' own bytes, so it has no --json; see `tasks --json`");
  }
  const bool follow = arguments.has("follow");
  const std::optional<State> state = arguments.state("state");
  if (state && follow)
    throw UsageError("--state picks among the tasks as they are now, so leave out --follow");
  const std::optional<std::uint32_t> attempt =
      arguments.integer("attempt", 1, std::numeric_limits<std::int32_t>::max());
  const JobOrTask target = context.resolve_job_or_task(arguments.job_or_last());
  JobClient& client = context.client();
  context.require_task(target);
  const JobStatus job = client.get_job_status(target.job);
  if (attempt && (target.task || job.tasks.total == 1)) {
    require_attempt(client, target.job, target.task.value_or(0), *attempt, follow);
  }

  const Stream stream = arguments.has("stderr") ? Stream::err : Stream::out;
  explain_absent_stream(context.console(), job, stream);
  const std::string& path = stream == Stream::out ? job.paths.stdout_path : job.paths.stderr_path;
  std::uint64_t unreadable_files = 0;
  const OutputPlan plan{
      .client = client,
      .console = context.console(),
      .job = target.job,
      .routes = {{.from = stream, .to = Stream::out}},
      .tag = arguments.has("tag"),
      .live = follow,
      .attempt = attempt,
      .unreadable_files = path.empty() || path == "none" ? nullptr : &unreadable_files};
  if (follow) {
    JobWatcher watcher(client, context.console(), target.job, {.needs_reader = true});
    print_in_order(plan, watcher, target.task);
  } else {
    const bool partial = !attempt && may_write_more(client, job, target);
    print_stored(plan, target.task, state);
    if (stream == Stream::out && path.empty()) hint_at_stderr(context, job, target);
    if (partial) {
      context.console().warn(fmt::format(
          "{} has not ended, so this is its output so far; --follow goes on", target.label()));
    }
  }
  return unreadable_files > 0 ? ExitCode::bad_usage : ExitCode::done;
}

}  // namespace

Command logs_command() {
  return {
      .name = "logs",
      .summary = "Print what a job's tasks wrote, in task order",
      .operands = {"[JOB[.TASK]]", 0, 1},
      .options = {{"stderr", "", "Print their stderr in place of their stdout"},
                  {.name = "follow", .help = "Go on until they have ended", .short_name = 'f'},
                  {"state", "STATE", "Only of the tasks in this state, such as failed"},
                  {"tag", "", "Start each line with its task's item and a tab"},
                  {"attempt", "N", "That attempt (default: the accepted one, else the latest)"}},
      .details =
          "A stream that goes to --stdout PATH or --stderr PATH is read by its tasktracker.\n"
          "If that fails, a line on stderr says why, and the exit code is 2.",
      .examples =
          "jobclient logs last > results.txt\n"
          "jobclient logs 7.3 --stderr --attempt 1\n"
          "jobclient logs --state failed --stderr --tag\n"
          "jobclient logs train --follow",
      .run = print_logs,
  };
}

}  // namespace muster::jobclient
