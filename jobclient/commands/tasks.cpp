#include <algorithm>

#include <fmt/core.h>

#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

std::string note_on(const TaskStatus& task, const AttemptStatus& attempt) {
  const bool runs = attempt.state == AttemptState::running;
  const bool has_grown = attempt.memory_claim > task.attempts.front().memory_claim;
  return join(
      {task.state == State::pending ? "will run again" : "", task.reused ? "up to date" : "",
       attempt.attempt > 1 ? fmt::format("attempt {}", attempt.attempt) : "",
       has_grown ? "claims " + format_size(attempt.memory_claim) : "", attempt.error,
       runs ? describe_progress(attempt) : attempt.status, join_pairs(attempt.counters, '=', " ")},
      "; ");
}

std::vector<Cell> task_row(const TaskStatus& task) {
  const std::string number = std::to_string(task.task);
  const Cell state(name_of(task.state), style_of(task.state));
  const AttemptStatus* attempt = shown_attempt(task);
  if (attempt == nullptr) return {number, task.item, state, "", "", "", "", "", ""};
  const bool measured = attempt->peak_memory > 0;
  return {number,
          task.item,
          state,
          trackers_of(*attempt),
          attempt->exit_code ? std::to_string(*attempt->exit_code) : attempt->signal.value_or(""),
          format_duration(attempt->elapsed),
          measured ? format_duration(attempt->cpu_time) : "",
          measured ? format_size(attempt->peak_memory) : "",
          note_on(task, *attempt)};
}

std::vector<Column> task_columns() {
  using enum Column::Kind;
  return {{"TASK", number},   {"ITEM", path},     {"STATE"},
          {"TRACKER", prose}, {"EXIT", number},   {"TIME", number},
          {"CPU", number},    {"MEMORY", number}, {"NOTE", prose}};
}

bool ran_on(const TaskStatus& task, const std::string& tracker) {
  const AttemptStatus* attempt = shown_attempt(task);
  return attempt != nullptr &&
         (attempt->tracker == tracker || std::ranges::count(attempt->other_nodes, tracker) > 0);
}

ExitCode list_tasks_of_tracker(Context& context, const Arguments& arguments) {
  using enum Column::Kind;
  if (arguments.has("cause") || arguments.has("item") ||
      arguments.state("state").value_or(State::running) != State::running) {
    throw UsageError(
        "--tracker alone shows what runs there now; to pick among tasks, give a JOB too");
  }
  std::vector<Column> columns = task_columns();
  columns.insert(columns.begin(), {{"JOB", number}, {"NAME", prose}, {"USER", prose}});
  Listing listing(context.console(), context.json(), std::move(columns));
  const auto row_of = [](const TaskOfJob& one) {
    std::vector<Cell> row = task_row(one.task);
    row.insert(row.begin(), {std::to_string(raw(one.job)), one.job_name, one.user});
    return row;
  };
  for (std::optional<std::uint64_t> from = 0; from;) {
    const TrackerTasksReply page =
        context.client().get_tracker_tasks({arguments.text("tracker"), *from});
    listing.add(page.tasks, row_of);
    from = page.next;
  }
  listing.finish();
  return ExitCode::done;
}

ExitCode list_tasks(Context& context, const Arguments& arguments) {
  const std::string tracker = arguments.text("tracker");
  if (!tracker.empty() && arguments.operands.empty())
    return list_tasks_of_tracker(context, arguments);
  ListTasksRequest request{.state = arguments.state("state"),
                           .unsent_as_ranges = !tracker.empty(),
                           .cause = arguments.text("cause"),
                           .item = arguments.text("item")};
  const JobOrTask target = context.resolve_job_or_task(arguments.job_or_last());
  request.job = target.job;
  context.require_task(target);
  if (target.task) {
    request.from = *target.task;
    request.limit = 1;
    request.with_commands = true;
  }
  Listing listing(context.console(), context.json(), task_columns());
  for (bool more = true; more;) {
    ListTasksReply page = context.client().get_tasks(request);
    std::erase_if(page.tasks, [&](const TaskStatus& task) {
      return task.task != target.task.value_or(task.task) ||
             (!tracker.empty() && !ran_on(task, tracker));
    });
    listing.add(page.tasks, task_row);
    more = page.next && !target.task;
    request.from = page.next.value_or(0);
  }
  listing.finish();
  return ExitCode::done;
}

}  // namespace

Command tasks_command() {
  return {
      .name = "tasks",
      .summary = "List a job's tasks, with their results and costs",
      .operands = {"[JOB[.TASK]]", 0, 1},
      .options = {{"state", "STATE", "Only pending, running, succeeded, failed, killed or skipped"},
                  {"item", "TEXT", "Only those whose item has this text, in any letter case"},
                  {"cause", "ID", "Only the failed tasks with this cause, as `status` names it"},
                  {"tracker", "NAME",
                   "Only those on this tasktracker; with no JOB, all that run there now"}},
      .details = "The table shows each task's accepted attempt, else its latest. --json has all.",
      .examples =
          "jobclient tasks last --state failed\n"
          "jobclient tasks --tracker node7\n"
          "jobclient tasks 7.3 --json",
      .run = list_tasks,
  };
}

}  // namespace muster::jobclient
