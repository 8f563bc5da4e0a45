#include "jobclient/input/sources/array_source.h"

#include <utility>

#include <fmt/format.h>

#include "common/text/text.h"
#include "jobclient/input/sources/csv_items.h"
#include "jobclient/input/sources/json_items.h"
#include "jobclient/input/sources/source_file.h"

namespace muster::jobclient {
namespace {

void check_one_source(const OptionValues& options, const CommandWords& words) {
  std::vector<std::string> given;
  for (const std::string name : {"array", "lines", "lines-from", "csv", "items"}) {
    if (options.contains(name)) given.push_back("--" + name);
  }
  if (!words.groups.empty()) given.emplace_back(":::");
  if (given.size() > 1) {
    throw UsageError(
        fmt::format("{} and {} cannot be combined: a job has one source", given[0], given[1]));
  }
  if (options.contains("null") && !options.contains("lines") && !options.contains("lines-from")) {
    throw UsageError("-0 needs --lines FILE, or --lines - for stdin");
  }
}

Items combine(const std::vector<std::vector<std::string>>& groups) {
  Items items{.count = 1};
  for (const auto& group : groups) {
    check_item_count(items.count *= group.size());
    if (groups.size() > 1) items.fields.push_back(std::to_string(items.fields.size() + 1));
  }
  std::uint64_t bytes = items.count * (groups.size() - 1);
  for (const auto& group : groups) {
    for (const auto& word : group) bytes += word.size() * (items.count / group.size());
  }
  if (bytes > most_source_bytes) {
    throw UsageError(fmt::format("the {} combinations of ::: take more than {} bytes", items.count,
                                 most_source_bytes));
  }
  items.for_each = [groups, count = items.count](const Items::Visit& visit) {
    for (std::uint64_t index = 0; index < count; ++index) {
      Item item;
      auto period = count;
      for (const auto& group : groups) {
        period /= group.size();
        const auto& word = group[index / period % group.size()];
        if (!item.values.empty()) item.text += ' ';
        item.text += word;
        if (groups.size() > 1) item.values.push_back(word);
      }
      visit(std::move(item));
    }
  };
  return items;
}

/// Calls `use` with each line that is an item, and its number.
template <class Use>
void for_each_line(const SourceFile& file, char separator, Use use) {
  std::size_t number = 0;
  for_each_piece(file.text, separator, [&](std::string_view line) {
    ++number;
    if (!(separator == '\n' ? trim(line) : line).empty()) use(line, number);
  });
}

Items read_lines(const SharedFile& file, char separator) {
  Items items;
  for_each_line(*file, separator, [&](std::string_view line, std::size_t number) {
    file->check_item_size(number, "the line", line.size());
    check_item_count(++items.count);
  });
  items.for_each = [file, separator](const Items::Visit& visit) {
    for_each_line(*file, separator, [&](std::string_view line, std::size_t /*number*/) {
      visit({std::string{line}});
    });
  };
  return items;
}

Items require_items(Items items, const SourceFile& file, std::string_view what) {
  if (items.count > 0) return items;
  throw UsageError(fmt::format("{} has no {}, so there is nothing to run", file.name, what));
}

/// Appends the values of the file options to the command, where a table's reader looks for the
/// names of columns.
Program with_file_options(const OptionValues& options, Program program) {
  for (const auto* name : {"file", "archive", "collect"}) {
    options.each(name, [&](const std::string& text) { program.command.push_back(text); });
  }
  return program;
}

}  // namespace

CommandWords CommandWords::split(const std::vector<std::string>& words) {
  CommandWords result;
  for (const auto& word : words) {
    if (word == "::::" || word == ":::+" || word == "::::+") {
      throw UsageError(fmt::format(
          "{} is not supported; read a file with --lines FILE, and linked values with --csv FILE",
          word));
    }
    if (word == ":::") {
      result.groups.emplace_back();
    } else {
      (result.groups.empty() ? result.command : result.groups.back()).push_back(word);
    }
  }
  for (const auto& group : result.groups) {
    if (group.empty()) throw UsageError("::: has no words after it, so there is nothing to run");
  }
  return result;
}

Items read_items(const OptionValues& options, const CommandWords& words, const Program& program,
                 const std::function<Items()>& first_lines) {
  check_one_source(options, words);
  const auto csv_options = CsvOptions::read(options);
  Items items;
  if (!words.groups.empty()) items = combine(words.groups);
  options.each("lines", [&](const std::string& path) {
    if (first_lines) {
      items = require_items(first_lines(), {"stdin"}, "lines");
      return;
    }
    const bool null = options.contains("null");
    const auto file = std::make_shared<const SourceFile>(null ? SourceFile::read_bytes(path)
                                                              : SourceFile::read_text(path));
    items = require_items(read_lines(file, null ? '\0' : '\n'), *file, "lines");
  });
  options.each("csv", [&](const std::string& path) {
    const auto file = std::make_shared<const SourceFile>(SourceFile::read_text(path));
    items = require_items(read_csv_items(file, csv_options, with_file_options(options, program)),
                          *file, csv_options.has_header ? "rows below a header" : "rows");
  });
  options.each("items", [&](const std::string& path) {
    const auto file = std::make_shared<const SourceFile>(SourceFile::read_text(path));
    items =
        require_items(read_json_items(file, with_file_options(options, program)), *file, "items");
  });
  return items;
}

}  // namespace muster::jobclient
