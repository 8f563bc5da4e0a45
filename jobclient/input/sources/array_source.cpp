#include "jobclient/input/sources/array_source.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/command/placeholders.h"
#include "common/text/text.h"
#include "jobclient/input/sources/csv_items.h"
#include "jobclient/input/sources/json_items.h"
#include "jobclient/input/sources/source_file.h"

namespace muster::jobclient {
namespace {

void check_one_source(const OptionValues& options, const CommandWords& words) {
  std::vector<std::string> given;
  for (const std::string name : {"array", "lines", "lines-from", "csv", "items", "pipe"}) {
    if (options.contains(name)) given.push_back("--" + name);
  }
  if (!words.groups.empty()) given.emplace_back(":::");
  if (given.size() > 1) {
    throw UsageError(
        fmt::format("{} and {} cannot be combined: a job has one source", given[0], given[1]));
  }
  if (options.contains("block") && !options.contains("pipe")) {
    throw UsageError("--block sizes the blocks of --pipe; add that");
  }
  if (options.contains("null") && !options.contains("lines") && !options.contains("lines-from")) {
    throw UsageError("-0 needs --lines FILE, or --lines - for stdin");
  }
}

void check_pairs(const std::vector<CommandWords::Group>& groups) {
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!groups[i].paired) continue;
    if (i == 0) throw UsageError(":::+ has no list before it; begin the first with :::");
    if (groups[i].words.size() == groups[i - 1].words.size()) continue;
    throw UsageError(fmt::format(":::+ pairs lists of the same length, but these have {} and {}",
                                 plural(groups[i - 1].words.size(), "word"),
                                 groups[i].words.size()));
  }
}

Items combine(const std::vector<CommandWords::Group>& groups) {
  Items items{.count = 1};
  for (const auto& [words, paired] : groups) {
    if (!paired) check_item_count(items.count *= words.size());
    if (groups.size() > 1) items.fields.push_back(std::to_string(items.fields.size() + 1));
  }
  std::uint64_t bytes = items.count * (groups.size() - 1);
  for (const auto& [words, paired] : groups) {
    for (const auto& word : words) bytes += word.size() * (items.count / words.size());
  }
  if (bytes > most_source_bytes) {
    throw UsageError(fmt::format("the {} combinations of ::: take more than {} bytes", items.count,
                                 most_source_bytes));
  }
  items.for_each = [groups, count = items.count](const Items::Visit& visit) {
    for (std::uint64_t index = 0; index < count; ++index) {
      Item item;
      auto period = count;
      for (const auto& [words, paired] : groups) {
        if (!paired) period /= words.size();
        const auto& word = words[index / period % words.size()];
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

/// Refuses a source with no item, unless that is allowed.
Items require_items(const OptionValues& options, Items items, std::string_view source,
                    std::string_view what) {
  if (items.count > 0 || options.contains("allow-empty")) return items;
  throw UsageError(fmt::format(
      "{} has no {}, so there is nothing to run; give --allow-empty if that is no mistake", source,
      what));
}

/// An empty file shows no columns, so any that the command takes by number may be one of them.
std::vector<std::string> numbered_fields(const Program& program) {
  std::set<std::string> numbers;
  for (const std::string& name : braced_names(program)) {
    if (is_all_digits(without_path_form(name))) numbers.emplace(without_path_form(name));
  }
  return {numbers.begin(), numbers.end()};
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
    if (word == "::::" || word == "::::+") {
      throw UsageError(fmt::format(
          "{} is not supported; read a file with --lines FILE, and linked values with --csv FILE",
          word));
    }
    if (word == ":::" || word == ":::+") {
      result.groups.push_back({.paired = word == ":::+"});
    } else {
      (result.groups.empty() ? result.command : result.groups.back().words).push_back(word);
    }
  }
  check_pairs(result.groups);
  return result;
}

bool has_item_source(const OptionValues& options, const CommandWords& words) {
  return !words.groups.empty() || std::ranges::any_of(options, [](const auto& option) {
    return is_one_of(option.first, {"lines", "csv", "items", "pipe"});
  });
}

Items read_items(const OptionValues& options, const CommandWords& words, const Program& program,
                 const std::function<Items()>& first_lines) {
  check_one_source(options, words);
  const auto csv_options = CsvOptions::read(options);
  Items items;
  if (!words.groups.empty())
    items = require_items(options, combine(words.groups), ":::", "words after it");
  options.each("lines", [&](const std::string& path) {
    if (first_lines) {
      items = require_items(options, first_lines(), "stdin", "lines");
      return;
    }
    const bool null = options.contains("null");
    const auto file = std::make_shared<const SourceFile>(null ? SourceFile::read_bytes(path)
                                                              : SourceFile::read_text(path));
    items = require_items(options, read_lines(file, null ? '\0' : '\n'), file->name, "lines");
  });
  options.each("csv", [&](const std::string& path) {
    const auto file = std::make_shared<const SourceFile>(SourceFile::read_text(path));
    items = require_items(options,
                          read_csv_items(file, csv_options, with_file_options(options, program)),
                          file->name, csv_options.has_header ? "rows below a header" : "rows");
    if (items.count == 0 && items.fields.empty()) {
      items.fields = numbered_fields(with_file_options(options, program));
    }
  });
  options.each("items", [&](const std::string& path) {
    const auto file = std::make_shared<const SourceFile>(SourceFile::read_text(path));
    items = require_items(options, read_json_items(file, with_file_options(options, program)),
                          file->name, "items");
  });
  return items;
}

}  // namespace muster::jobclient
