#include "jobclient/commands/support/waiting.h"

#include <atomic>

#include <fmt/core.h>

#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/cli/interrupt.h"
#include "jobclient/display/phrases.h"
#include "jobclient/output/job_watcher.h"

namespace muster::jobclient {
namespace {

/// "job 7 keeps running", or the same of the jobs from there on.
std::string left_running(const std::vector<JobId>& jobs, std::size_t from) {
  const std::uint64_t first = raw(jobs[from]);
  if (from + 1 == jobs.size()) {
    return fmt::format("job {0} keeps running; `jobclient kill {0}` ends it", first);
  }
  return fmt::format("job {} and the others that have not ended keep running", first);
}

/// None if the deadline passed while the jobtracker was away.
std::optional<JobStatus> watch_to_end(Context& context, JobId job,
                                      std::optional<Instant> deadline) {
  JobWatcher watcher(context.client(), context.console(), job,
                     {.progress_bar = true, .deadline = deadline});
  try {
    return watcher.await_end();
  } catch (const ipc::Error& error) {
    if (error.retryable() && deadline && now().instant >= *deadline) return std::nullopt;
    throw;
  }
}

}  // namespace

ExitCode exit_code_of(State state) {
  if (state == State::succeeded) return ExitCode::done;
  return state == State::failed ? ExitCode::job_failed : ExitCode::job_killed;
}

ExitCode worse_of(ExitCode one, ExitCode other) {
  return one == ExitCode::job_failed || other == ExitCode::done ? one : other;
}

void report_unless_succeeded(Console& console, const JobStatus& job, bool with_stderr) {
  if (job.state == State::succeeded) return;
  const TaskStatus* failure = job.failures.empty() ? nullptr : &job.failures.front();
  const AttemptStatus* attempt = failure != nullptr ? shown_attempt(*failure) : nullptr;
  const std::string cause = attempt != nullptr ? describe_end(*attempt) : "";
  const bool one_task = job.tasks.total == 1;

  const std::string verdict = fmt::format(
      "{} {}{}", job_label(job), job.state == State::failed ? "" : "was ", name_of(job.state));
  console.warn(
      join({verdict, join({one_task ? cause : describe_counts(job), job.reason}, "; ")}, ": "));
  if (attempt == nullptr) return;
  if (!one_task) console.warn(fmt::format("{}: {}", task_label(*failure), cause));
  if (with_stderr) console.write(Stream::err, stderr_excerpt(attempt->stderr_tail, "  | "));
}

ExitCode wait_for_jobs(Context& context, const std::vector<JobId>& jobs,
                       std::optional<Duration> timeout, JsonArray* statuses) {
  Console& console = context.console();
  std::optional<Instant> deadline;
  if (timeout) {
    deadline = now().instant + *timeout;
    context.client().set_deadline(*deadline);
  }
  std::atomic<std::size_t> at = 0;
  const Interrupt interrupt([&] { console.warn_now("interrupted; " + left_running(jobs, at)); });

  ExitCode code = ExitCode::done;
  std::optional<std::size_t> first_unended;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    at = i;
    const std::optional<JobStatus> status = watch_to_end(context, jobs[i], deadline);
    if (status && statuses != nullptr) statuses->add(*status);
    if (!status || !has_ended(status->state)) {
      first_unended = first_unended.value_or(i);
      if (!status) break;
      continue;
    }
    code = worse_of(code, exit_code_of(status->state));
    report_unless_succeeded(console, *status);
    if (status->state == State::succeeded) {
      console.note(
          fmt::format("{} succeeded: {} in {}{}", job_label(*status),
                      plural(status->tasks.total, "task"), format_elapsed(*status, now().wall),
                      status->reused > 0 ? fmt::format(", {} up to date", status->reused) : ""));
    }
  }
  if (!first_unended) return code;
  console.warn(fmt::format("timed out after {}; {}", format_duration(*timeout),
                           left_running(jobs, *first_unended)));
  return ExitCode::timed_out;
}

}  // namespace muster::jobclient
