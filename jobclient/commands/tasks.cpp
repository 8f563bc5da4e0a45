#include <fmt/core.h>

#include "common/text/units.h"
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

ExitCode list_tasks(Context& context, const Arguments& arguments) {
  using enum Column::Kind;
  ListTasksRequest request{.state = arguments.state("state")};
  const JobOrTask target = context.resolve_job_or_task(arguments.operands.front());
  request.job = target.job;
  context.require_task(target);
  if (target.task) {
    request.from = *target.task;
    request.limit = 1;
  }
  Listing listing(context.console(), context.json(),
                  {{"TASK", number},
                   {"ITEM", path},
                   {"STATE"},
                   {"TRACKER", prose},
                   {"EXIT", number},
                   {"TIME", number},
                   {"CPU", number},
                   {"MEMORY", number},
                   {"NOTE", prose}});
  for (bool more = true; more;) {
    ListTasksReply page = context.client().get_tasks(request);
    if (target.task) {
      std::erase_if(page.tasks, [&](const TaskStatus& task) { return task.task != *target.task; });
    }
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
      .operands = {"JOB[.TASK]", 1, 1},
      .options = {{"state", "STATE",
                   "Only pending, running, succeeded, failed, killed or skipped"}},
      .details = "The table shows each task's accepted attempt, else its latest. --json has all.",
      .examples =
          "jobclient tasks last --state failed\n"
          "jobclient tasks 7.3 --json",
      .run = list_tasks,
  };
}

}  // namespace muster::jobclient
