#include "jobclient/display/phrases.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "common/text/units.h"
#include "jobclient/display/columns.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t excerpt_lines = 10;
constexpr std::size_t most_listed_jobs = 20;
constexpr std::size_t item_label_columns = 60;

/// What a terminal would be left showing of the line, with its tabs as spaces.
std::string visible_line(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  std::string text(line.substr(line.rfind('\r') + 1));
  std::ranges::replace(text, '\t', ' ');
  return printable(text);
}

}  // namespace

Style style_of(State state) {
  switch (state) {
    case State::running:
      return Style::cyan;
    case State::succeeded:
      return Style::green;
    case State::failed:
      return Style::red;
    case State::killed:
    case State::skipped:
      return Style::yellow;
    default:
      return Style::plain;
  }
}

std::uint64_t ended_tasks(const TaskCounts& tasks) {
  return tasks.succeeded + tasks.failed + tasks.killed + tasks.skipped;
}

const AttemptStatus* find_attempt(const TaskStatus& task, std::uint32_t number) {
  const auto found = std::ranges::find(task.attempts, number, &AttemptStatus::attempt);
  return found == task.attempts.end() ? nullptr : &*found;
}

const AttemptStatus* shown_attempt(const TaskStatus& task) {
  if (const auto* accepted = find_attempt(task, task.accepted_attempt.value_or(0))) return accepted;
  return task.attempts.empty() ? nullptr : &task.attempts.back();
}

std::string job_label(const JobStatus& job) {
  return fmt::format("job {} ({})", raw(job.id), printable(job.name));
}

std::string list_of_jobs(const std::vector<JobId>& jobs) {
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < std::min(jobs.size(), most_listed_jobs); ++i) {
    ids.push_back(std::to_string(raw(jobs[i])));
  }
  const std::size_t rest = jobs.size() - ids.size();
  return fmt::format("{} {}{}", jobs.size() == 1 ? "job" : "jobs", join(ids, ", "),
                     rest > 0 ? fmt::format(" and {} more", rest) : "");
}

std::string task_label(const TaskStatus& task) {
  const std::string number = std::to_string(task.task);
  if (task.item.empty() || task.item == number) return "task " + number;
  return fmt::format("task {} ({})", number,
                     cut_front_to(printable(task.item), item_label_columns));
}

std::string describe_counts(const JobStatus& job) {
  const TaskCounts& tasks = job.tasks;
  std::vector<std::string> parts;
  for (const auto& [count, state] : {std::pair{tasks.succeeded, State::succeeded},
                                     {tasks.failed, State::failed},
                                     {tasks.killed, State::killed},
                                     {tasks.skipped, State::skipped},
                                     {tasks.running, State::running},
                                     {tasks.pending, State::pending}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(state)));
  }
  if (job.reused > 0) parts.front() += fmt::format(" ({} up to date)", job.reused);
  return join(parts, ", ");
}

std::string trackers_of(const AttemptStatus& attempt) {
  return join({attempt.tracker, join(attempt.other_nodes, ",")}, ",");
}

std::string describe_end(const AttemptStatus& attempt) {
  std::string where = "on " + printable(attempt.tracker);
  if (attempt.command_started) where += " after " + format_duration(attempt.elapsed);
  std::string how(name_of(attempt.state));
  if (attempt.signal) {
    how = printable(*attempt.signal);
  } else if (attempt.exit_code) {
    how = fmt::format("exit code {}", *attempt.exit_code);
  } else if (attempt.state == AttemptState::failed && !attempt.error.empty()) {
    return fmt::format("{} ({})", printable(attempt.error), where);
  }
  return join({how + " " + where, printable(attempt.error)}, ": ");
}

std::string describe_progress(const AttemptStatus& attempt) {
  return join({attempt.progress ? fmt::format("{:.0f}%", *attempt.progress * 100) : "",
               printable(attempt.status)},
              " ");
}

std::string stderr_excerpt(std::string_view tail, std::string_view margin) {
  while (tail.ends_with('\n')) tail.remove_suffix(1);
  std::string excerpt;
  for (std::size_t lines = 0; !tail.empty() && lines < excerpt_lines; ++lines) {
    const std::size_t start = tail.rfind('\n') + 1;
    excerpt.insert(0, fmt::format("{}{}\n", margin, visible_line(tail.substr(start))));
    tail = tail.substr(0, start > 0 ? start - 1 : 0);
  }
  return excerpt;
}

std::string format_time(Timestamp time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &local)};
}

std::string format_elapsed(const JobStatus& job, Timestamp now) {
  if (!job.started) return "";
  return format_duration(std::max(job.ended.value_or(now) - *job.started, Duration::zero()));
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty() && !text.empty()) text += separator;
    text += part;
  }
  return text;
}

std::array<std::string, 3> limit_cells(const UserLimits& limits) {
  const auto& [cpus, gpus, stored] = limits;
  return {cpus ? std::to_string(*cpus) : "-", gpus ? std::to_string(*gpus) : "-",
          stored ? format_size(*stored) : "-"};
}

}  // namespace muster::jobclient
