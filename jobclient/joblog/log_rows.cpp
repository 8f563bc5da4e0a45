#include "jobclient/joblog/log_rows.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstring>
#include <vector>

#include <boost/describe/enum_from_string.hpp>
#include <fmt/core.h>

#include "common/os/signals.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/display/phrases.h"
#include "jobclient/display/spreadsheet.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t seq_column = 0;
constexpr std::size_t state_column = 10;
constexpr std::size_t job_column = 11;
constexpr std::size_t key_column = 13;
constexpr std::size_t columns_of_parallel = 9;
constexpr std::size_t key_digits = 16;

/// Escaped, it still fits a spreadsheet's cell of 32,767 characters.
constexpr std::size_t longest_logged_text = 8000;

/// In lower case, and without the blanks and quotes that another program may have put around them.
std::vector<std::string> plain_cells(std::string_view line, char separator = '\t') {
  std::vector<std::string> cells;
  for_each_piece(line, separator, [&cells](std::string_view cell) {
    cell = trim(cell);
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = cell.substr(1, cell.size() - 2);
    }
    cells.push_back(lower_case(cell));
  });
  return cells;
}

std::string log_cell(std::string_view bytes) {
  const bool cut = bytes.size() > longest_logged_text;
  return spreadsheet_cell(printable(bytes.substr(0, longest_logged_text)) + (cut ? "..." : ""),
                          '\t');
}

int signal_number(const std::optional<std::string>& name) {
  for (int number = 1; name && number <= SIGRTMAX; ++number) {
    if (*name == signal_name(number)) return number;
  }
  return 0;
}

std::string logged_command(const CommandTemplate& command, const TaskResult& result) {
  try {
    return shell_line(command.expand(result.status.task, {result.status.item, result.values}));
  } catch (const UsageError&) {
    return "";  // The task has failed of the same cause.
  }
}

}  // namespace

void check_log_header(std::string_view start) {
  const auto refuse_resaved = [](std::string_view how) {
    throw UsageError(
        fmt::format("{}; a job log is UTF-8 text with tabs between its columns, which stay as they "
                    "were written",
                    how));
  };
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    refuse_resaved("it was saved as UTF-16");
  }
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  const std::string_view line = trim(start.substr(0, start.find('\n')));
  const std::vector<std::string> wanted = plain_cells(log_header);
  const std::vector<std::string> cells = plain_cells(line);
  const auto [missing, found] = std::ranges::mismatch(wanted, cells);
  if (missing == wanted.end() && line.find('\r') == line.npos) return;

  if (cells.size() == columns_of_parallel && found == cells.end()) {
    throw UsageError(
        "it is a job log of GNU parallel, whose rows Muster cannot match to items; name another "
        "file");
  }
  const std::string text = lower_case(start);
  if (text.find("jobruntime") == text.npos) {
    throw UsageError("it is not a job log of Muster; name another file");
  }
  if (line.find('\r') != line.npos) refuse_resaved("its lines end in CR alone");
  if (text.find("jobruntime") > start.find('\n')) refuse_resaved("its header is not in line 1");
  if (cells.size() == 1) refuse_resaved("it was saved with commas or another separator");
  refuse_resaved(
      fmt::format("its column {} is not {}", missing - wanted.begin() + 1, quote(*missing)));
}

std::optional<LogRow> parse_log_row(std::string_view line) {
  const std::vector<std::string> cells = plain_cells(line);
  if (cells.size() <= key_column) return std::nullopt;
  const auto task = to_number<TaskNumber>(cells[seq_column]);
  const auto job = to_number<std::uint64_t>(cells[job_column]);
  const std::string& key = cells[key_column];
  if (!task || !job || key.size() != key_digits + 1 || key.front() != 'k') return std::nullopt;
  LogRow row{.task = *task, .job = JobId{*job}};
  const char* end = key.data() + key.size();
  if (std::from_chars(key.data() + 1, end, row.key, 16).ptr != end ||
      !boost::describe::enum_from_string(cells[state_column].c_str(), row.state)) {
    return std::nullopt;
  }
  return row;
}

std::string format_log_row(const LogRow& row, const std::string& job_name,
                           const CommandTemplate& command, const TaskResult& result) {
  using Seconds = std::chrono::duration<double>;
  const AttemptStatus& attempt = *shown_attempt(result.status);
  // People filter on this column, so it is 0 only for a success.
  int exit_value = attempt.exit_code.value_or(0);
  if (exit_value == 0 && row.state != State::succeeded) exit_value = -1;
  // The k keeps a spreadsheet from reading a key as a number.
  return fmt::format(
      "{}\t{}\t{:.3f}\t{:.3f}\t0\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\tk{:016x}\n", row.task,
      log_cell(attempt.tracker), Seconds(attempt.started.time_since_epoch()).count(),
      Seconds(attempt.elapsed).count(), attempt.stdout_size, exit_value,
      signal_number(attempt.signal), log_cell(logged_command(command, result)),
      log_cell(result.status.item), name_of(row.state), raw(row.job), log_cell(job_name), row.key);
}

}  // namespace muster::jobclient
