/// Jobs, tasks and attempts in words. Pure functions. Users' text in the results is printable.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/core.h>

#include <muster/common/job_status.h>
#include <muster/common/user_messages.h>

#include "common/text/text.h"
#include "jobclient/display/console.h"

namespace muster::jobclient {

/// Of a state or another described enumerator: "running".
template <class Enum>
std::string_view name_of(Enum value) {
  return boost::describe::enum_to_string(value, "unknown");
}

Style style_of(State state);

std::uint64_t ended_tasks(const TaskCounts& tasks);

/// Null if there is none. Attempts count from 1.
const AttemptStatus* find_attempt(const TaskStatus& task, std::uint32_t number);
/// The accepted attempt, else the latest; null if there is none.
const AttemptStatus* shown_attempt(const TaskStatus& task);

/// "job 7 (gzip)"
std::string job_label(const JobStatus& job);
/// "job 7", or "jobs 7, 8, 12". Past twenty: "jobs 1, 2, ..., 20 and 5 more".
std::string list_of_jobs(const std::vector<JobId>& jobs);
/// "task 3 (a.log)", or "task 3" if the item would add nothing.
std::string task_label(const TaskStatus& task);

/// "2 succeeded, 1 failed, 4 pending"
std::string describe_counts(const JobStatus& job);
/// "exit code 3 on n1 after 1.2s"
std::string describe_end(const AttemptStatus& attempt);

/// "n1", or "n1,n2" for one that has several nodes.
std::string trackers_of(const AttemptStatus& attempt);
/// What a task has reported with `jobclient task`: "40% aligning chr7".
std::string describe_progress(const AttemptStatus& attempt);

/// The last lines of a task's stderr, each set off by `margin` and ended by a newline.
std::string stderr_excerpt(std::string_view tail, std::string_view margin);

/// In the local time zone: "2026-03-01 14:05:09".
std::string format_time(Timestamp time);
/// From the job's start to its end, or to `now`. Empty if it has not started.
std::string format_elapsed(const JobStatus& job, Timestamp now);

/// Leaves out the parts that are empty.
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// A map's entries: "a=1, b=2" if `mark` is '=' and `separator` is ", ".
template <class Map>
std::string join_pairs(const Map& pairs, char mark, std::string_view separator) {
  std::string text;
  for (const auto& [key, value] : pairs) {
    text += fmt::format("{}{}{}{}", text.empty() ? "" : separator, key, mark, value);
  }
  return printable(text);
}

/// --max-cpus, --max-gpus and --max-stored for a table, each "-" if it is not set.
std::array<std::string, 3> limit_cells(const UserLimits& limits);

}  // namespace muster::jobclient
