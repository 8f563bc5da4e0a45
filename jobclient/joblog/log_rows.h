/// The lines of a job log: GNU parallel's nine columns, then ours, with tabs between them. No cell
/// holds a tab or a line ending. Pure functions.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include <muster/common/job_queries.h>

#include "common/command/command_template.h"
#include "jobclient/joblog/logged_job.h"

namespace muster::jobclient {

inline constexpr std::string_view log_header =
    "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\t"
    "Item\tState\tJob\tName\tKey\n";

/// The part of a row that is read back.
struct LogRow {
  TaskKey key = 0;
  TaskNumber task = 0;
  JobId job{};
  State state = State::pending;

  auto operator<=>(const LogRow&) const = default;
};

/// Throws UsageError, which says what the file is instead, unless a job log begins like this.
void check_log_header(std::string_view start);

/// None for a line that is not a whole row. The key comes last, so a torn row is never whole.
std::optional<LogRow> parse_log_row(std::string_view line);

/// With its newline. The task has an attempt.
std::string format_log_row(const LogRow& row, const std::string& job_name,
                           const CommandTemplate& command, const TaskResult& result);

}  // namespace muster::jobclient
