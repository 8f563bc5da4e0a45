// `jobclient why` for jobs and tasks that have ended. The core explains the others.
#include <algorithm>

#include "common/text/text.h"
#include "jobtracker/listings/listings.h"
#include "jobtracker/listings/views.h"

namespace muster::jobtracker {
namespace {

std::string cause_of(const AttemptStatus& attempt) {
  if (!attempt.error.empty()) {
    const int code = attempt.exit_code.value_or(0);
    return code == 0 ? attempt.error
                     : fmt::format("it exited with code {}; {}", code, attempt.error);
  }
  if (attempt.state == AttemptState::returned) return "its tasktracker was stopped";
  if (attempt.signal) return "it was ended by " + *attempt.signal;
  return fmt::format("it exited with code {}", attempt.exit_code.value_or(-1));
}

std::string how_it_failed(const TaskStatus& task) {
  const AttemptStatus& attempt = task.attempts.at(0);
  const bool gone = attempt.state == AttemptState::lost || attempt.state == AttemptState::returned;
  return fmt::format("failed on {}{}: {}{}", attempt.tracker,
                     attempt.attempt > 1 ? fmt::format(" in attempt {}", attempt.attempt) : "",
                     cause_of(attempt), gone ? ", and --max-lost allows no further run" : "");
}

std::string why_skipped(const JobRecord& job) {
  return job.reason.empty() ? "skipped" : "skipped: " + job.reason;
}

void explain_ended_task(TaskViewer& viewer, const TaskRecord& task, Explanation& explanation) {
  if (task.state == State::failed) {
    explanation.failure = viewer.brief_status(task);
    explanation.reason = "it " + how_it_failed(*explanation.failure);
  } else if (task.state == State::skipped) {
    explanation.reason = "it was " + why_skipped(viewer.job().record);
  } else if (task.state == State::killed) {
    explanation.reason = "it was killed on request";
  } else if (attempt_to_show(task)->result.reused) {
    explanation.reason = "it was up to date";
  } else {
    explanation.reason = "it succeeded on " + attempt_to_show(task)->tracker;
  }
}

void explain_ended_job(StoreReader& store, TaskViewer& viewer, Explanation& explanation) {
  const JobRecord& job = viewer.job().record;
  const auto some = [&job](std::uint64_t count) {
    return fmt::format("{} of its {}", count, plural(job.counts.total, "task"));
  };
  if (job.state == State::failed) {
    const TaskStatus& task = explanation.failure.emplace(
        viewer.brief_status(store.tasks(job.id, 0, 1, State::failed).at(0)));
    explanation.reason = job.counts.total == 1
                             ? "it " + how_it_failed(task)
                             : fmt::format("{} failed; task {} {}", some(job.counts.failed),
                                           task.task, how_it_failed(task));
    if (job.counts.skipped > 0) {
      explanation.reason += fmt::format("; {} {}", some(job.counts.skipped), why_skipped(job));
    }
  } else if (job.state == State::skipped) {
    const bool all = job.counts.skipped == job.counts.total || job.counts.skipped == 0;
    explanation.reason =
        fmt::format("{} {}", all ? "it was" : some(job.counts.skipped), why_skipped(job));
  } else if (job.state == State::killed) {
    explanation.reason = job.killed || job.counts.killed == 0
                             ? "it was killed on request"
                             : some(job.counts.killed) + " killed on request";
  } else {
    explanation.reason =
        job.reused == job.counts.total && job.reused > 0 ? "it was up to date" : "it succeeded";
  }
}

/// Of the task's first run, since each later one finds what the one before has left.
std::string why_it_ran(const TaskStatus& task) {
  const auto first = std::ranges::find_if(
      task.attempts, [](const AttemptStatus& attempt) { return !attempt.stale.empty(); });
  return first == task.attempts.end() || task.reused ? ""
                                                     : "was not up to date, since " + first->stale;
}

/// Names the first task that ran, if that is among the first that have records.
std::string why_job_ran(StoreReader& store, TaskViewer& viewer) {
  constexpr std::size_t most_looked_at = 1000;
  const JobRecord& job = viewer.job().record;
  if (job.reused == job.counts.total || store.program(job.id).creates.empty()) return {};
  std::string reused =
      job.reused == 0 ? "" : fmt::format("; {} up to date", plural(job.reused, "task"));
  for (const TaskRecord& record : store.tasks(job.id, 0, most_looked_at, std::nullopt)) {
    const TaskStatus task = viewer.status(record);
    const std::string words = why_it_ran(task);
    if (words.empty()) continue;
    return job.counts.total == 1 ? "; it " + words
                                 : fmt::format("{}; task {} {}", reused, task.task, words);
  }
  return reused;
}

}  // namespace

Explanation explain_outcome(StoreReader& store, const User& user, const ExplainRequest& request,
                            const std::string& while_open) {
  TaskViewer viewer(store, user, request.job);
  const auto task = request.task ? std::optional(viewer.record_of(*request.task)) : std::nullopt;
  Explanation explanation{.job = request.job,
                          .task = request.task,
                          .state = task ? task->state : viewer.job().record.state};
  if (!has_ended(explanation.state)) {
    explanation.reason = while_open.empty() ? "it is changing state right now" : while_open;
  } else if (task) {
    explain_ended_task(viewer, *task, explanation);
  } else if (const JobRecord& job = viewer.job().record;
             job.state == State::failed && job.counts.failed == 0) {
    explanation.reason = reason_of(viewer.job(), user);
  } else {
    explain_ended_job(store, viewer, explanation);
  }
  if (!task) {
    explanation.reason += why_job_ran(store, viewer);
  } else if (const std::string words = why_it_ran(viewer.status(*task)); !words.empty()) {
    explanation.reason += "; it " + words;
  }
  return explanation;
}

}  // namespace muster::jobtracker
