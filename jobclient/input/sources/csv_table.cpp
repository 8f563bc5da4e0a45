#include "jobclient/input/sources/csv_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "jobclient/input/sources/column_kinds.h"
#include "jobclient/input/sources/json_value.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t most_columns = 20'000;

/// Each cell is empty, dashes, or in brackets: "(mg)".
bool looks_like_units(const CsvRow& row) {
  return std::ranges::all_of(row.cells, [](std::string_view cell) {
    cell = trim(cell);
    return cell.find_first_not_of('-') == std::string_view::npos ||
           (cell.starts_with('(') && cell.ends_with(')')) ||
           (cell.starts_with('[') && cell.ends_with(']'));
  });
}

bool looks_like_total(const CsvRow& row) {
  const auto label = lower_case(trim(row.cells.front()));
  return row.cells.size() > 1 && is_one_of(label, {"total", "total:", "totals", "grand total"});
}

/// A spreadsheet may have units above its data and a total below, and neither is meant as a task.
/// A table all of whose rows look so is let through.
void check_edges(const SourceFile& file, const CsvRow& first, const CsvRow& last) {
  if (looks_like_units(first) && !looks_like_units(last)) {
    file.refuse(first.line, "the row looks like units; remove it, or move it down if it is data");
  }
  if (looks_like_total(last) && !looks_like_total(first)) {
    file.refuse(last.line, "the row looks like a total; remove it, or move it up if it is data");
  }
}

/// Such as `#12,blue`. A comment has a blank or another # after its first, or no separator.
bool looks_like_hashed_row(const CsvRow& row) {
  const std::string_view first = trim(row.cells.front());
  const auto is_filled = [](const std::string& cell) { return !trim(cell).empty(); };
  return row.begins_with_hash() && first.size() > 1 &&
         std::string_view{"# \t"}.find(first[1]) == std::string_view::npos &&
         std::any_of(row.cells.begin() + 1, row.cells.end(), is_filled);
}

[[noreturn]] void refuse_hashed_row(const SourceFile& file, const CsvRow& row, bool fits) {
  file.refuse(row.line, fmt::format("{} may be a comment or a row; give --comments skip to leave "
                                    "such lines out, or {}--comments keep to run them",
                                    quote(row.text), fits ? "" : "correct its cells and give "));
}

/// Without a header, the first row that is no comment says how many columns there are.
std::size_t count_columns(const SourceFile& file, const TableStart& start, bool skip_comments) {
  CsvRows rows{file, start.dialect};
  rows.go_to(start.row);
  for (const CsvRow* row = rows.next(); row != nullptr; row = rows.next()) {
    if (!skip_comments || !row->begins_with_hash()) return row->cells.size();
    rows.skip_first_line(*row);
  }
  return start.row.cells.size();
}

}  // namespace

CsvTable::CsvTable(const SourceFile& file, TableStart start, const CsvOptions& options)
    : file_(file), start_(std::move(start)), options_(options) {
  if (options.has_header) {
    for (const auto& cell : start_.row.cells) names_.emplace_back(trim(cell));
    while (names_.back().empty()) names_.pop_back();
  } else {
    const auto count = count_columns(file, start_, options.skip_comments != false);
    while (names_.size() < count) names_.push_back(std::to_string(names_.size() + 1));
  }
  if (names_.size() > most_columns) {
    file.refuse(start_.row.line, fmt::format("there are more than {} columns; keep those that "
                                             "the tasks need",
                                             most_columns));
  }
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const bool usable = !names_[i].empty() && seen.insert(names_[i]).second;
    auto& key = json_keys_.emplace_back(i == 0 ? "{" : ",");
    append_json_string(key, usable ? names_[i] : fmt::format("column {}", i + 1));
    key += ':';
  }
}

std::optional<CsvRow> CsvTable::for_each_row(const Visit& visit) const {
  CsvRows rows{file_, start_.dialect};
  rows.go_to(start_.row);
  if (options_.has_header) {
    const CsvRow* header = rows.next();
    if (header->bad_quote) refuse_malformed_row(*header);
  }
  for (const CsvRow* row = rows.next(); row != nullptr; row = rows.next()) {
    const bool fits = !row->bad_quote && width_of(*row) == names_.size();
    if (row->is_section() && (start_.in_section || !fits)) return *row;
    if (!fits && !options_.skip_comments && looks_like_hashed_row(*row))
      refuse_hashed_row(file_, *row, fits);
    if (row->begins_with_hash() && options_.skip_comments.value_or(!fits)) {
      rows.skip_first_line(*row);
    } else if (fits) {
      visit(*row);
    } else {
      refuse_malformed_row(*row);
    }
  }
  return std::nullopt;
}

std::optional<CsvRow> CsvTable::check_each_row(const Visit& visit) const {
  const ColumnKinds columns{file_, start_.dialect, start_.row};
  constexpr std::size_t longest_escape = std::string_view{"\\u0001"}.size();
  const auto empty_size = json({.cells = std::vector<std::string>(names_.size())}).size();
  CsvRow first;
  CsvRow last;
  auto end = for_each_row([&](const CsvRow& row) {
    check_is_data(row);
    if (row.after_empty_row && first.line != 0 && names_.size() > 1 && !row.begins_with_hash() &&
        columns.kind_of(row) == RowKind::names) {
      file_.refuse(row.line,
                   "the row looks like a note or another table's header; remove it, or remove the "
                   "empty row above if it is data");
    }
    if (row.after_empty_row && first.line != 0 && last.line == first.line && !options_.has_header &&
        first.is_title() && !row.is_title()) {
      file_.refuse(
          first.line,
          "the row looks like a title; remove it, or remove the empty row below if it is data");
    }
    if (empty_size + row.text.size() * longest_escape > limits::item_bytes) {
      file_.check_item_size(row.line, "the row, as a JSON object,", json(row).size());
    }
    if (first.line == 0) first = row;
    last = row;
    visit(row);
  });
  if (first.line != 0) check_edges(file_, first, last);
  return end;
}

std::string CsvTable::json(const CsvRow& row) const {
  std::string text;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    text += json_keys_[i];
    append_json_string(text, row.cells[i]);
  }
  text += '}';
  return text;
}

std::size_t CsvTable::width_of(const CsvRow& row) const {
  auto width = row.cells.size();
  while (width > names_.size() && trim(row.cells[width - 1]).empty()) --width;
  return width;
}

/// Files that were joined with `cat` may each have brought a byte-order mark.
bool CsvTable::repeats_header(const CsvRow& row) const {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (row.text.substr(row.text.starts_with(mark) ? mark.size() : 0) == start_.row.text) return true;
  const auto is_name = [](const std::string& name, std::string_view cell) {
    cell = trim(cell);
    return name.size() == cell.size() && lower_case(name) == lower_case(cell);
  };
  return names_.size() > 1 && std::equal(names_.begin(), names_.end(), row.cells.begin(), is_name);
}

void CsvTable::refuse_malformed_row(const CsvRow& row) const {
  if (row.bad_quote) {
    file_.refuse(row.line,
                 fmt::format("a quoted cell does not end where it should, or within {} bytes; "
                             "close its quotes and double each \" inside it, or give --quotes "
                             "text if quotes are part of the values",
                             limits::item_bytes));
  }
  const auto width = width_of(row);
  std::string advice = width < names_.size() ? "complete the row, or remove it if it is not data"
                       : names_.size() == 1 && start_.dialect.separator == ','
                           ? "if the values hold commas, begin the file with a line sep=;"
                           : "put a value that holds the separator in double quotes";
  if (options_.has_header && width == names_.size() + 1) {
    advice += ". If each row begins with its name, as R writes them, name that column too";
  }
  file_.refuse(row.line, fmt::format("the row has {}, but the {} in line {} has {}; {}",
                                     plural(width, "cell"),
                                     options_.has_header ? "header" : "table that starts",
                                     start_.row.line, plural(names_.size(), "column"), advice));
}

void CsvTable::check_is_data(const CsvRow& row) const {
  if (row.begins_with_hash() && !options_.skip_comments)
    refuse_hashed_row(file_, row, /*fits=*/true);
  if (row.is_section() && !row.text.starts_with('"')) {
    file_.refuse(row.line,
                 fmt::format("{} may be a section or a row; to end the table here, put a line "
                             "[Data] above its header, or to run the row, put the cell in quotes",
                             quote(row.cells.front())));
  }
  if (options_.has_header && repeats_header(row)) {
    file_.refuse(row.line,
                 fmt::format("the row repeats the header of line {}; remove it{}", start_.row.line,
                             names_.size() > 1 ? "" : ", or put it in quotes if it is data"));
  }
}

}  // namespace muster::jobclient
