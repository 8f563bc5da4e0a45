/// kill, hold and release: the commands that stop or start a selection of unfinished jobs.
#include <algorithm>

#include <fmt/core.h>

#include "common/os/signals.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/selection.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

/// What these commands print with `--json`.
struct ChangedJobs {
  std::vector<JobId> jobs;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(jobs);
  }
};

std::vector<JobId> jobs_of(const std::vector<JobOrTask>& targets) {
  std::vector<JobId> jobs(targets.size());
  std::ranges::transform(targets, jobs.begin(), &JobOrTask::job);
  return jobs;
}

void print_targets(Context& context, const std::vector<JobOrTask>& targets) {
  const std::vector<JobStatus> jobs = context.client().get_job_statuses(jobs_of(targets));
  const ClusterStatus& caller = context.client().get_cluster_status();
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const auto& [id, task] = targets[i];
    context.require_task(targets[i]);
    if (caller.role != Role::admin && jobs[i].user != caller.user) {
      throw CommandFailure(ExitCode::no_service,
                           fmt::format("job {} belongs to {}", raw(id), jobs[i].user));
    }
    if (context.json()) continue;
    context.console().print(
        fmt::format("{}{}\t{}\t{}\t{}\n", raw(id), task ? fmt::format(".{}", *task) : "",
                    printable(jobs[i].name), printable(jobs[i].user), name_of(jobs[i].state)));
  }
}

std::vector<JobOrTask> unfinished_targets(Selection& selection, std::string_view verb,
                                          const Selection::Test& test = {}) {
  if (selection.is_empty()) {
    throw UsageError(fmt::format(
        "{0} needs JOB, a range, or an option such as --name or --mine; see `jobclient {0} --help`",
        verb));
  }
  return selection.to_change({State::pending, State::running}, test);
}

ExitCode report_change(Context& context, const Selection& selection,
                       const std::vector<JobOrTask>& targets, const std::string& verb) {
  context.print_if_json(ChangedJobs{jobs_of(targets)});
  if (targets.empty() && !selection.is_search()) return ExitCode::done;
  if (targets.empty()) {
    context.console().warn("the selection has no unfinished job that this would change");
  } else if (selection.is_search()) {
    // The user did not name them, so a script's log needs them too.
    context.console().warn(fmt::format("{} {}", verb, list_of_jobs(jobs_of(targets))));
  } else {
    context.console().note(fmt::format(
        "{} {}", verb,
        targets.size() == 1 ? targets.front().label() : fmt::format("all {}", targets.size())));
  }
  return ExitCode::done;
}

ExitCode report_dry_run(Context& context, const Selection& selection,
                        const std::vector<JobOrTask>& targets, std::string_view verb) {
  print_targets(context, targets);
  return report_change(context, selection, targets, fmt::format("would {}", verb));
}

ExitCode signal_jobs(Context& context, const std::vector<JobOrTask>& targets,
                     const std::string& signal) {
  SignalJobReply all;
  for (const JobOrTask& target : targets) {
    const SignalJobReply reply = context.client().signal_job({target.job, target.task, signal});
    all.sent += reply.sent;
    all.missed += reply.missed;
  }
  context.print_if_json(all);
  if (all.missed > 0) {
    throw CommandFailure(
        ExitCode::no_service,
        fmt::format("sent {} to {}, but not to {} whose tasktrackers are out of touch or too old",
                    signal, plural(all.sent, "task"), all.missed));
  }
  if (all.sent == 0) context.console().warn("no task is running, so none got " + signal);
  if (all.sent > 0)
    context.console().note(fmt::format("sent {} to {}", signal, plural(all.sent, "task")));
  return ExitCode::done;
}

ExitCode kill_jobs(Context& context, const Arguments& arguments) {
  const Duration grace = arguments.duration("grace").value_or(KillJobRequest{}.grace);
  std::string signal;
  arguments.options.each("signal", [&](const std::string& text) {
    if (arguments.has("grace")) throw UsageError("it ends nothing, so it takes no --grace");
    signal = signal_name(parse_signal(text));
  });
  Selection selection(context, arguments, JobUse::change_unfinished, /*takes_tasks=*/true);
  // A search gives the newest first, so a job is killed before the end of its parent can start it.
  std::vector<JobOrTask> targets = unfinished_targets(selection, "kill");
  if (signal.empty())
    std::erase_if(targets, [&](const JobOrTask& one) { return selection.warn_if_ended(one); });
  if (arguments.has("dry-run"))
    return report_dry_run(context, selection, targets, signal.empty() ? "kill" : "signal");
  if (!signal.empty()) return signal_jobs(context, targets, signal);
  std::vector<KillJobRequest> requests;
  requests.reserve(targets.size());
  for (const auto& [job, task] : targets) requests.push_back({job, task, grace});
  context.client().kill_jobs(requests);
  return report_change(context, selection, targets, "killing");
}

template <bool Hold>
ExitCode hold_jobs(Context& context, const Arguments& arguments) {
  const char* verb = Hold ? "hold" : "release";
  Selection selection(context, arguments, JobUse::change_unfinished);
  const std::vector<JobOrTask> targets = unfinished_targets(
      selection, verb,
      [](const JobStatus& job, Timestamp /*now*/) { return job.options.hold != Hold; });
  // An ended job is changed all the same, for the sake of a later retry.
  for (const JobOrTask& target : targets) selection.warn_if_ended(target);
  if (arguments.has("dry-run")) return report_dry_run(context, selection, targets, verb);
  std::vector<UpdateJobRequest> requests;
  requests.reserve(targets.size());
  for (const JobOrTask& target : targets) requests.push_back({.job = target.job, .hold = Hold});
  // The oldest first, or the newest would take the free room.
  if (selection.is_search()) std::ranges::reverse(requests);
  context.client().update_jobs(requests);
  return report_change(context, selection, targets, Hold ? "held" : "released");
}

}  // namespace

Command kill_command() {
  return {
      .name = "kill",
      .summary = "End jobs or single tasks",
      .operands = {"[JOB[.TASK]...]", 0, Operands::any},
      .options = with_change_options(
          {{"grace", "D", "The time between SIGTERM and SIGKILL (default: 5s)"},
           {"signal", "NAME", "Only send this signal to each running task's first process"}}),
      .details = "Returns once the order is durable. `wait` returns once the processes are gone.",
      .examples =
          "jobclient kill last\n"
          "jobclient kill 7.3 7.4 --grace 1m\n"
          "jobclient kill --name 'sweep-*' --state pending --dry-run\n"
          "jobclient kill train --signal USR1",
      .run = kill_jobs};
}

Command hold_command() {
  return {.name = "hold",
          .summary = "Start no more of some jobs' tasks",
          .operands = {"[JOB...]", 0, Operands::any},
          .options = with_change_options({}),
          .details = "Tasks that are running go on.",
          .examples =
              "jobclient hold last\n"
              "jobclient hold 3-9",
          .run = hold_jobs<true>};
}

Command release_command() {
  return {.name = "release",
          .summary = "Let held jobs go on",
          .operands = {"[JOB...]", 0, Operands::any},
          .options = with_change_options({}),
          .examples =
              "jobclient release last\n"
              "jobclient release --mine",
          .run = hold_jobs<false>};
}

}  // namespace muster::jobclient
