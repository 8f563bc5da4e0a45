/// status and why.
#include <utility>

#include <fmt/core.h>

#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/failure_causes.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

std::string describe_cpus(const JobOptions& options) {
  const std::uint32_t cpus = options.resources.cpus;
  if (!options.all_cpus) return plural(cpus, "CPU");
  return cpus > 1 ? fmt::format("all CPUs (at least {})", cpus) : "all CPUs";
}

std::string describe_dependencies(const JobStatus& job, DependencyKind kind, bool lines = false) {
  std::vector<JobId> parents;
  for (const Dependency& dependency : job.dependencies) {
    if (dependency.kind == kind && dependency.lines == lines) parents.push_back(dependency.job);
  }
  return parents.empty() ? "" : list_of_jobs(parents);
}

std::string describe_memory_option(const JobOptions& options) {
  if (options.auto_memory) return "auto memory";
  if (options.resources.memory == 0) return "";
  return format_size(options.resources.memory) +
         (options.max_memory > 0 ? " to " + format_size(options.max_memory) : "");
}

std::string describe_memory_use(const JobStatus& job) {
  const bool is_learnt = job.memory_claim > job.options.resources.memory && !has_ended(job.state);
  return join({job.peak_memory > 0 ? "peak " + format_size(job.peak_memory) : "",
               is_learnt ? "a new task claims " + format_size(job.memory_claim) : "",
               job.memory_reruns > 0 ? plural(job.memory_reruns, "rerun") + " with more" : ""},
              ", ");
}

std::string describe_needs(const JobOptions& options) {
  const Resources& needs = options.resources;
  return join({describe_cpus(options), options.pin ? "pinned" : "", describe_memory_option(options),
               join_pairs(needs.named, ':', ", "), join_pairs(needs.shares, ':', ", "),
               join_pairs(options.require, '=', ", "),
               options.nodes > 0 ? "on each of " + plural(options.nodes, "node") : ""},
              ", ");
}

std::string describe_policy(const JobOptions& options) {
  return join({options.priority != 0 ? fmt::format("priority {}", options.priority) : "",
               options.max_running ? fmt::format("at most {} running", *options.max_running) : "",
               options.time_limit ? "time limit " + format_duration(*options.time_limit) : "",
               options.warning ? fmt::format("{} {} before the end", options.warning->signal,
                                             format_duration(options.warning->lead))
                               : "",
               options.each_node ? "runs on each node" : "",
               options.retries > 0 ? plural(options.retries, "retry", "retries") : "",
               options.max_failures ? "stops at " + plural(*options.max_failures, "failure") : "",
               options.speculate ? "speculates" : ""},
              ", ");
}

void print_summary(Console& console, const JobStatus& job) {
  const auto field = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) console.print(fmt::format("  {:<11}{}\n", label, printable(value)));
  };
  console.print(fmt::format("{}: {}{}{}\n", console.styled(job_label(job), Style::bold),
                            console.styled(name_of(job.state), style_of(job.state)),
                            job.options.hold && !has_ended(job.state) ? ", held" : "",
                            job.open ? ", open" : ""));
  if (!job.command.empty()) field("command", job.command);
  field("folder", job.paths.cwd);
  field("stdin", job.paths.stdin_path);
  field("stdout", job.paths.stdout_path);
  field("stderr", job.paths.stderr_path);
  field("log", job.paths.log_path);
  field("lines from", describe_dependencies(job, DependencyKind::after, /*lines=*/true));
  field("after", describe_dependencies(job, DependencyKind::after));
  field("after any", describe_dependencies(job, DependencyKind::after_any));
  field("after each", describe_dependencies(job, DependencyKind::after_each));
  field("after fail", describe_dependencies(job, DependencyKind::after_failure));
  field("tasks", join({std::to_string(job.tasks.total), describe_counts(job)}, ": "));
  field(job.tasks.skipped > 0 ? "skipped" : "stopped", job.reason);
  field("each needs", describe_needs(job.options));
  field("only on", join(job.options.on, ", "));
  field("not on", join(job.options.not_on, ", "));
  field("memory", describe_memory_use(job));
  field("policy", describe_policy(job.options));
  field("submitted", fmt::format("{} by {}", format_time(job.submitted), job.user));
  if (job.options.begin) field("not before", format_time(*job.options.begin));
  if (job.started) field("started", format_time(*job.started));
  if (job.ended) field("ended", format_time(*job.ended));
  if (job.started) {
    field("time", fmt::format("{}, and {} of CPU", format_elapsed(job, now().wall),
                              format_duration(job.cpu_time)));
  }
  if (job.stored_bytes > 0) field("stores", format_size(job.stored_bytes));
  std::string_view label = "notes";
  for (const auto& [key, note] : job.options.notes)
    field(std::exchange(label, ""), fmt::format("{} = {}", key, note));
  label = "counters";
  for (const auto& [name, value] : job.counters) {
    field(std::exchange(label, ""), fmt::format("{} = {}", name, value));
  }
}

std::string describe_running(const AttemptStatus& attempt) {
  const std::string reported =
      join({describe_progress(attempt), join_pairs(attempt.counters, '=', " ")}, "; ");
  return fmt::format(": on {} for {}\n{}", printable(trackers_of(attempt)),
                     format_duration(attempt.elapsed),
                     reported.empty() ? "" : fmt::format("    {}\n", reported));
}

void print_running(Console& console, const JobStatus& job) {
  if (job.running.empty()) return;
  console.print(fmt::format("\n{}\n", console.styled("running", style_of(State::running))));
  for (const TaskStatus& task : job.running) {
    const AttemptStatus* attempt = shown_attempt(task);
    console.print(fmt::format("  {}{}", task_label(task),
                              attempt != nullptr ? describe_running(*attempt) : "\n"));
  }
  if (job.tasks.running > job.running.size()) {
    console.print(fmt::format("  and {} more: jobclient tasks {} --state running\n",
                              job.tasks.running - job.running.size(), raw(job.id)));
  }
}

ExitCode show_status(Context& context, const Arguments& arguments) {
  Console& console = context.console();
  const JobId id = context.resolve_job(arguments.job_or_last());
  const JobStatus job = context.client().get_job_status(id);
  if (arguments.has("word")) {
    const char* end = job.state == State::succeeded ? "success\n" : "failed\n";
    console.print(has_ended(job.state) ? end : "running\n");
    return ExitCode::done;
  }
  if (context.print_if_json(job)) return ExitCode::done;
  print_summary(console, job);
  print_running(console, job);
  print_failure_causes(context, job);
  return ExitCode::done;
}

ExitCode show_why(Context& context, const Arguments& arguments) {
  Console& console = context.console();
  const JobOrTask target = context.resolve_job_or_task(arguments.job_or_last());
  const Explanation explanation = context.client().explain({target.job, target.task});
  if (context.print_if_json(explanation)) return ExitCode::done;
  console.print(fmt::format("{} ({}): {}\n", target.label(),
                            console.styled(name_of(explanation.state), style_of(explanation.state)),
                            printable(explanation.reason)));
  const AttemptStatus* attempt =
      explanation.failure ? shown_attempt(*explanation.failure) : nullptr;
  if (attempt == nullptr) return ExitCode::done;
  const TaskStatus& failure = *explanation.failure;
  if (!failure.item.empty() && failure.item != std::to_string(failure.task)) {
    console.print(fmt::format("  item: {}\n", printable(failure.item)));
  }
  console.print(stderr_excerpt(attempt->stderr_tail, "  | "));
  return ExitCode::done;
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .summary = "Show a job's paths, counts, times and failures by cause",
      .operands = {"[JOB]", 0, 1},
      .options = {{"word", "", "Print only running, success or failed, for a workflow tool"}},
      .examples =
          "jobclient status last\n"
          "jobclient status align --json",
      .run = show_status,
  };
}

Command why_command() {
  return {
      .name = "why",
      .summary = "Say why a job or a task waits, or why it failed",
      .operands = {"[JOB[.TASK]]", 0, 1},
      .examples =
          "jobclient why last\n"
          "jobclient why align.17",
      .run = show_why,
  };
}

}  // namespace muster::jobclient
