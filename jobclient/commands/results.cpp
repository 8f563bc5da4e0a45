#include <algorithm>
#include <functional>
#include <map>

#include <fmt/core.h>

#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/phrases.h"
#include "jobclient/display/spreadsheet.h"
#include "jobclient/display/table.h"
#include "jobclient/library/read_ahead.h"
#include "jobclient/output/item_columns.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t stdout_bytes_in_table = 200;
constexpr std::size_t stdout_bytes_in_csv = 32'000;  // A spreadsheet's cell holds little more.
constexpr std::size_t stdout_bytes_in_json = 1 << 20;
constexpr std::size_t most_item_columns = 1000;

/// One task. All but `columns` is its JSON form.
struct ResultRow {
  TaskNumber task = 0;
  std::string item;
  State state = State::pending;
  std::optional<std::int32_t> exit_code;
  std::optional<std::string> signal;
  std::optional<Duration> elapsed;
  std::optional<std::uint64_t> peak_memory;
  std::uint64_t stdout_size = 0;
  bool stdout_cut = false;
  std::string output;
  std::optional<JsonValue> columns;

  std::string exit() const { return exit_code ? std::to_string(*exit_code) : signal.value_or(""); }

  /// As `$(...)` gives it.
  std::string output_in_cell() const {
    return output.substr(0, output.find_last_not_of("\r\n") + 1) + (stdout_cut ? "..." : "");
  }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(task) & BOOST_NVP(item) & BOOST_NVP(state) & BOOST_NVP(exit_code) &
        BOOST_NVP(signal) & BOOST_NVP(elapsed) & BOOST_NVP(peak_memory) & BOOST_NVP(stdout_size) &
        BOOST_NVP(stdout_cut) & boost::serialization::make_nvp("stdout", output);
  }
};

/// Cuts between two characters, so that text stays UTF-8.
void cut_output(std::string& output, std::size_t most) {
  constexpr std::size_t longest_tail = 3;
  std::size_t end = most;
  while (end + longest_tail > most && (static_cast<unsigned char>(output[end]) & 0xc0) == 0x80)
    --end;
  output.resize(end);
}

/// Reads a job's tasks a page at a time.
class ResultRows {
 public:
  ResultRows(JobClient& client, JobId job) : client_(client), job_(job) {}

  /// Whether the job's items may have columns. It also makes sure that the caller may read them.
  bool has_fields() {
    return !client_.get_results({.job = job_, .order = ResultOrder::every_task, .limit = 1})
                .fields.empty();
  }

  /// Returns how many outputs were longer than `stdout_bytes`. With 0, none is fetched.
  std::uint64_t for_each(std::size_t stdout_bytes,
                         const std::function<void(const ResultRow&)>& visit) {
    std::uint64_t cut = 0;
    for (GetResultsReply page{.more = true}; page.more;) {
      page =
          client_.get_results({.job = job_, .order = ResultOrder::every_task, .from = page.next});
      if (stdout_bytes > 0) expect_outputs(page, stdout_bytes);
      for (const TaskResult& result : page.results) {
        ResultRow row{.task = result.status.task,
                      .item = result.status.item,
                      .state = result.status.state,
                      .columns = item_columns(result, page.fields)};
        if (const AttemptStatus* attempt = shown_attempt(result.status)) {
          add_attempt(row, *attempt, result.stdout_data, stdout_bytes);
        }
        cut += row.stdout_cut ? 1 : 0;
        visit(row);
      }
    }
    return cut;
  }

 private:
  void expect_outputs(const GetResultsReply& page, std::size_t stdout_bytes) {
    reads_.clear();
    for (const TaskResult& result : page.results) {
      const AttemptStatus* attempt = shown_attempt(result.status);
      if (attempt == nullptr || result.stdout_data) continue;
      reads_.expect({.job = job_, .task = result.status.task, .attempt = attempt->attempt},
                    std::min<std::uint64_t>(attempt->stdout_size, stdout_bytes + 1));
    }
  }

  void add_attempt(ResultRow& row, const AttemptStatus& attempt,
                   const std::optional<std::string>& whole, std::size_t stdout_bytes) {
    row.exit_code = attempt.exit_code;
    row.signal = attempt.signal;
    row.elapsed = attempt.elapsed;
    if (attempt.peak_memory > 0) row.peak_memory = attempt.peak_memory;
    row.stdout_size = attempt.stdout_size;
    if (stdout_bytes == 0) return;
    row.output = whole.value_or("");
    while (row.output.size() < std::min<std::uint64_t>(row.stdout_size, stdout_bytes + 1)) {
      const std::string data = reads_
                                   .read({.job = job_,
                                          .task = row.task,
                                          .attempt = attempt.attempt,
                                          .offset = row.output.size(),
                                          .limit = stdout_bytes + 1 - row.output.size()})
                                   .data;
      if (data.empty()) break;
      row.output += data;
    }
    row.stdout_cut = row.output.size() > stdout_bytes;
    if (row.stdout_cut) cut_output(row.output, stdout_bytes);
  }

  JobClient& client_;
  const JobId job_;
  ReadAhead reads_{client_};
};

/// The columns that the items take in a table. JSON objects may differ in their keys, so finding
/// them is a pass over the job.
class ItemLayout {
 public:
  explicit ItemLayout(ResultRows& rows) {
    if (!rows.has_fields()) return;
    shows_whole_item_ = false;
    rows.for_each(0, [this](const ResultRow& row) {
      shows_whole_item_ |= !row.columns;
      if (!row.columns || names_.size() > most_item_columns) return;
      for (const std::string& key : row.columns->keys) {
        if (places_.try_emplace(key, names_.size()).second) names_.push_back(key);
      }
    });
    if (names_.size() <= most_item_columns) return;
    names_.clear();
    places_.clear();
    shows_whole_item_ = true;
  }

  /// `own` are the other columns of the table, of which the first goes before the items'.
  std::vector<std::string> headings(std::vector<std::string> own,
                                    const std::string& whole_item) const {
    if (shows_whole_item_) own.insert(own.begin() + 1, whole_item);
    const std::vector<std::string> named = distinct_headings(names_, own);
    own.insert(own.begin() + (shows_whole_item_ ? 2 : 1), named.begin(), named.end());
    return own;
  }

  /// The task's number and item, then `rest`.
  std::vector<std::string> cells(const ResultRow& row, const std::vector<std::string>& rest) const {
    std::vector<std::string> cells{std::to_string(row.task)};
    if (shows_whole_item_) cells.push_back(row.item);
    const std::size_t first = cells.size();
    cells.resize(first + names_.size());
    for (std::size_t i = 0; row.columns && i < row.columns->keys.size(); ++i) {
      const auto place = places_.find(row.columns->keys[i]);
      const JsonValue& value = row.columns->members[i];
      if (place == places_.end() || value.kind == JsonValue::Kind::null) continue;
      cells[first + place->second] = value.as_text();
    }
    cells.insert(cells.end(), rest.begin(), rest.end());
    return cells;
  }

 private:
  bool shows_whole_item_ = true;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> places_;
};

void print_result_table(Console& console, ResultRows& rows) {
  using enum Column::Kind;
  const ItemLayout layout(rows);
  const std::vector<std::string> headings =
      layout.headings({"TASK", "STATE", "EXIT", "TIME", "MEMORY", "STDOUT"}, "ITEM");
  std::vector<Column::Kind> kinds{number, word, number, number, number, prose};
  kinds.insert(kinds.begin() + 1, headings.size() - kinds.size(), path);
  std::vector<Column> columns;
  columns.reserve(headings.size());
  for (std::size_t i = 0; i < headings.size(); ++i) columns.push_back({headings[i], kinds[i]});
  Table table(console, std::move(columns));
  rows.for_each(stdout_bytes_in_table, [&](const ResultRow& row) {
    const std::vector<std::string> cells = layout.cells(
        row, {std::string(name_of(row.state)), row.exit(),
              row.elapsed ? format_duration(*row.elapsed) : "",
              row.peak_memory ? format_size(*row.peak_memory) : "", row.output_in_cell()});
    table.add({cells.begin(), cells.end()});
  });
  table.finish();
}

/// Tabs and newlines stay. Other control characters, and bytes that are not UTF-8, are escaped.
std::string displayable(std::string_view bytes) {
  std::string text;
  for (auto end = bytes.find_first_of("\t\n"); end != bytes.npos;
       end = bytes.find_first_of("\t\n")) {
    std::string_view piece = bytes.substr(0, end);
    if (bytes[end] == '\n' && piece.ends_with('\r')) piece.remove_suffix(1);
    text += printable(piece) + bytes[end];
    bytes.remove_prefix(end + 1);
  }
  return text + printable(bytes);
}

std::uint64_t print_result_csv(Console& console, ResultRows& rows) {
  const auto print = [&console](const std::vector<std::string>& cells) {
    std::string line;
    for (const std::string& cell : cells) line += spreadsheet_cell(displayable(cell), ',') + ',';
    line.back() = '\n';
    console.print(line);
  };
  const ItemLayout layout(rows);
  print(
      layout.headings({"task", "state", "exit_code", "elapsed", "peak_memory", "stdout"}, "item"));
  return rows.for_each(stdout_bytes_in_csv, [&](const ResultRow& row) {
    using Seconds = std::chrono::duration<double>;
    print(layout.cells(
        row, {std::string(name_of(row.state)), row.exit(),
              row.elapsed ? fmt::format("{:.6f}", Seconds(*row.elapsed).count()) : "",
              row.peak_memory ? std::to_string(*row.peak_memory) : "", row.output_in_cell()}));
  });
}

/// A JSON element's values keep their types.
std::string columns_as_json(const std::optional<JsonValue>& columns) {
  std::string json;
  for (std::size_t i = 0; columns && i < columns->keys.size(); ++i) {
    const std::string text = columns->members[i].as_text();
    const bool as_string = columns->members[i].kind == JsonValue::Kind::string || !is_utf8(text);
    json += fmt::format("{}{}:{}", i > 0 ? "," : "", ipc::to_json(columns->keys[i]),
                        as_string ? ipc::to_json(text) : text);
  }
  return '{' + json + '}';
}

std::uint64_t print_result_json(Console& console, ResultRows& rows) {
  bool empty = true;
  const std::uint64_t cut = rows.for_each(stdout_bytes_in_json, [&](const ResultRow& row) {
    std::string json = ipc::to_json(row);
    json.insert(json.size() - 1, ",\"columns\":" + columns_as_json(row.columns));
    console.print((std::exchange(empty, false) ? "[\n  " : ",\n  ") + json);
  });
  console.print(empty ? "[]\n" : "\n]\n");
  return cut;
}

ExitCode show_results(Context& context, const Arguments& arguments) {
  if (context.json() && arguments.has("csv")) throw UsageError("give --csv or --json, not both");
  const JobId job = context.resolve_job(arguments.job_or_last());
  Console& console = context.console();
  ResultRows rows(context.client(), job);
  if (!context.json() && !arguments.has("csv")) {
    print_result_table(console, rows);
    return ExitCode::done;
  }
  const std::uint64_t cut =
      context.json() ? print_result_json(console, rows) : print_result_csv(console, rows);
  if (cut > 0) {
    console.warn(fmt::format(
        "warning: the stdout of {} is cut after {} bytes; `jobclient logs {}.TASK` has it all",
        plural(cut, "task"), context.json() ? stdout_bytes_in_json : stdout_bytes_in_csv,
        raw(job)));
  }
  return ExitCode::done;
}

}  // namespace

Command results_command() {
  return {
      .name = "results",
      .summary = "Show each task's item, outcome and stdout together",
      .operands = {"[JOB]", 0, 1},
      .options = {{"csv", "", "Print CSV, for a spreadsheet, R or pandas"}},
      .details = "A row of a table, or a JSON object, gives a column for each of its values.",
      .examples =
          "jobclient results last\n"
          "jobclient results sweep --csv > sweep.csv",
      .run = show_results,
  };
}

}  // namespace muster::jobclient
