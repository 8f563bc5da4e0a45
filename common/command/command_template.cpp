#include "common/command/command_template.h"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "common/command/batch.h"
#include "common/command/shell_command.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

std::string value_variable(std::size_t index) { return fmt::format("MUSTER_VALUE_{}", index + 1); }

/// The script as the scanner takes it. A number needs no quoting, so it leaves no hole.
std::string with_holes(const Pattern& script) {
  std::string text;
  for (const auto& piece : script) {
    if (const auto* placeholder = std::get_if<Placeholder>(&piece)) {
      text += placeholder->source == Placeholder::Source::task_number ? '0' : script_hole;
    } else {
      text += std::get<std::string>(piece);
    }
  }
  return text;
}

/// Script text that yields `expansion` as part of one word and leaves the quoting as it was.
std::string quoted_reference(const std::string& expansion, HoleContext::Quotes quotes) {
  if (quotes == HoleContext::Quotes::double_quotes) return expansion;
  if (quotes == HoleContext::Quotes::single_quotes) return "'\"" + expansion + "\"'";
  return '"' + expansion + '"';
}

[[noreturn]] void refuse_hole(std::string_view place) {
  const std::string_view advice =
      place == "backticks" ? "write $(...) instead"
                           : "if you trust the values, assign one first (v={}) and write $v there";
  throw UsageError(fmt::format(
      "the script has a placeholder in {}, where the shell would not take its value as plain "
      "text; {}",
      place, advice));
}

[[noreturn]] void refuse_in_batch(std::string_view place, std::string_view advice) {
  throw UsageError(fmt::format(
      "with --batch a placeholder stands for several items, so it cannot stand in {}; {}", place,
      advice));
}

void refuse_code_in_batch(const ForeignCode* code) {
  if (code == nullptr || code->spans_words) return;
  refuse_in_batch(code->what, "pass the items as arguments after it");
}

/// Cuts the script before and after each word that has a hole, so every second part is such a word.
std::vector<Pattern> cut_at_words(const Pattern& script, const std::vector<HoleContext>& holes) {
  constexpr std::string_view loop = R"(loop over them: for f in {}; do CMD "$f" > "$f.out"; done)";
  std::vector<std::size_t> cuts;
  for (const HoleContext& hole : holes) {
    if (!hole.unsafe_in.empty()) refuse_hole(hole.unsafe_in);
    if (!hole.word) refuse_in_batch("a redirection, an assignment, `case` or [[ ]]", loop);
    refuse_code_in_batch(hole.code);
    const auto [start, end] = *hole.word;
    if (!cuts.empty() && start == cuts[cuts.size() - 2]) continue;
    if (!cuts.empty() && start < cuts.back()) {
      refuse_in_batch("both a word and a $(...) inside that word", loop);
    }
    cuts.insert(cuts.end(), {start, end});
  }
  std::vector<Pattern> parts(1);
  std::size_t at = 0;
  const auto room = [&] {
    while (parts.size() <= cuts.size() && cuts[parts.size() - 1] == at) parts.emplace_back();
    return parts.size() <= cuts.size() ? cuts[parts.size() - 1] - at : std::string_view::npos;
  };
  for (const auto& piece : script) {
    if (std::holds_alternative<Placeholder>(piece)) {
      room();
      parts.back().push_back(piece);
      ++at;
      continue;
    }
    for (std::string_view rest = std::get<std::string>(piece); !rest.empty();) {
      const std::string_view text = rest.substr(0, room());
      parts.back().emplace_back(std::string{text});
      rest.remove_prefix(text.size());
      at += text.size();
    }
  }
  return parts;
}

void check_argument(std::string_view text, TaskNumber task, std::string_view advice = {}) {
  if (text.size() <= limits::argument_bytes) return;
  throw UsageError(fmt::format("an argument of task {} is longer than Linux allows ({} bytes){}",
                               task, limits::argument_bytes, advice));
}

constexpr std::string_view smaller_batch = "; give a smaller --batch";

/// The items for each of which the pattern is filled in.
std::span<const Item> repeats_of(const Pattern& pattern, std::span<const Item> items) {
  return has_item_placeholder(pattern) ? items : items.first(1);
}

/// A backslash goes before each of the `special` characters in a value.
std::string fill(const Pattern& pattern, TaskNumber task, const Item& item,
                 std::string_view special = {}) {
  std::string text;
  for (const auto& piece : pattern) {
    if (const auto* placeholder = std::get_if<Placeholder>(&piece)) {
      for (const char c : placeholder->value(task, item)) {
        if (special.find(c) != special.npos) text += '\\';
        text += c;
      }
    } else {
      text += std::get<std::string>(piece);
    }
    check_argument(text, task);
  }
  return text;
}

std::string fill_path(const Pattern& pattern, TaskNumber task, const Item& item) {
  auto path = fill(pattern, task, item);
  if (!has_placeholder(pattern)) return path;
  if (path.empty()) throw UsageError(fmt::format("the item of task {} makes a path empty", task));
  return path == "none" ? "./none" : path;  // Only the user's own "none" discards.
}

}  // namespace

CommandTemplate::CommandTemplate(const Program& program, const ArraySpec& array)
    : batched_(array.batch > 0), fields_(array.fields.size()) {
  if (program.command.empty() || program.command.front().empty()) {
    throw UsageError("the job has no command");
  }
  const PlaceholderParser parser{array};
  for (const auto& argument : program.command) {
    if (argument.find('\0') != std::string::npos) {
      throw UsageError("the command holds a NUL byte, which no argument can");
    }
    argv_.push_back(parser.parse(argument));
  }
  if (const auto found = find_script(program.command)) {
    script_at_ = found->script;
    compile_script(std::exchange(argv_[found->script], {}), /*wrapped=*/found->shell > 0);
  }
  note_values_in_code();
  for (const std::string& entry : program.task_env) {
    Pattern pattern = parser.parse(entry);
    if (has_placeholder(pattern)) {
      env_.push_back(std::move(pattern));
    } else {
      fixed_env_.push_back(fill(pattern, 0, {}));
    }
  }
  cwd_ = parser.parse(program.task_cwd);
  log_path_ = parser.parse(program.log_path);
  stdin_path_ = parser.parse(program.stdin_path);
  stdout_path_ = parser.parse(program.stdout_path);
  stderr_path_ = parser.parse(program.stderr_path);
  for (const auto& glob : program.collect) collect_.push_back(parser.parse(glob));
  if (batched_) refuse_single_values();
}

void CommandTemplate::refuse_single_values() const {
  const auto refuse = [](std::string_view option, const Pattern& pattern) {
    if (has_item_placeholder(pattern)) refuse_in_batch(option, "write {#} for the task's number");
  };
  refuse("--cwd", cwd_);
  refuse("--stdin", stdin_path_);
  refuse("--stdout", stdout_path_);
  refuse("--stderr", stderr_path_);
  refuse("--log", log_path_);
  for (const Pattern& entry : env_) refuse("--env", entry);
}

void CommandTemplate::note_values_in_code() {
  if (std::ranges::none_of(argv_, has_placeholder)) return;
  std::vector<std::string> words;
  std::ranges::transform(argv_, std::back_inserter(words), with_holes);
  const std::vector<const ForeignCode*> code = find_foreign_code(words);
  for (std::size_t i = 0; i < argv_.size(); ++i) {
    if (batched_ && has_item_placeholder(argv_[i])) refuse_code_in_batch(code[i]);
    for (const auto& piece : argv_[i]) {
      const auto* placeholder = std::get_if<Placeholder>(&piece);
      if (placeholder && code[i]) values_in_code_.emplace(*placeholder, code[i]);
    }
  }
}

void CommandTemplate::check_values_in_code(const Item& item) const {
  for (const auto& [placeholder, code] : values_in_code_) {
    for (const Item& each : items_of(item)) {
      const std::string value = placeholder.value(1, each);
      if (code->is_plain(value)) continue;
      throw UsageError(fmt::format("the value {} would run as part of {}; {}", quote(value),
                                   code->what, code->safe_form));
    }
  }
}

void CommandTemplate::compile_script(const Pattern& script, bool wrapped) {
  const auto holes = scan_script(with_holes(script)).holes;
  std::span<const HoleContext> contexts = holes;
  script_parts_ = batched_ ? cut_at_words(script, holes) : std::vector<Pattern>{script};
  for (Pattern& part : script_parts_) part = compile_part(part, contexts, wrapped);
}

Pattern CommandTemplate::compile_part(const Pattern& part, std::span<const HoleContext>& contexts,
                                      bool wrapped) {
  Pattern compiled;
  for (const auto& piece : part) {
    const auto* placeholder = std::get_if<Placeholder>(&piece);
    if (placeholder == nullptr || placeholder->source == Placeholder::Source::task_number) {
      compiled.push_back(piece);
      continue;
    }
    const auto [quotes, after_backslash, unsafe_in, code, word] = contexts.front();
    contexts = contexts.subspan(1);
    if (!unsafe_in.empty()) refuse_hole(unsafe_in);
    if (code != nullptr) values_in_code_.emplace(*placeholder, code);
    if (after_backslash) {
      // Before text, a backslash stays in double quotes and vanishes outside them.
      auto& before = std::get<std::string>(compiled.back());
      before.resize(quotes == HoleContext::Quotes::none ? before.size() - 1 : before.size() + 1,
                    '\\');
    }
    const auto index =
        static_cast<std::size_t>(std::ranges::find(variables_, *placeholder) - variables_.begin());
    if (index == variables_.size()) variables_.push_back(*placeholder);
    const std::string name =
        value_variable(index) + (batched_ ? std::string{'_', script_hole} : "");
    // If `env -i` has dropped the variable, the `?` stops the script before it runs with nothing.
    compiled.emplace_back(quoted_reference("${" + name + (wrapped ? "?}" : "}"), quotes));
  }
  return compiled;
}

std::vector<Item> CommandTemplate::items_of(const Item& item) const {
  if (batched_ && !item.values.empty()) return split_batch(item, fields_);
  return {{item.text, item.values}};
}

std::string CommandTemplate::fill_script(TaskNumber task, std::size_t items) const {
  std::string script;
  for (std::size_t i = 0; i < script_parts_.size(); ++i) {
    const std::string part = fill(script_parts_[i], task, {});
    for (std::size_t position = 1; position <= (i % 2 == 1 ? items : 1); ++position) {
      if (position > 1) script += ' ';
      for (const char c : part) {
        if (c == script_hole) {
          script += std::to_string(position);
        } else {
          script += c;
        }
      }
      check_argument(script, task, smaller_batch);
    }
  }
  return script;
}

std::vector<std::string> CommandTemplate::fill_paths(const std::vector<Pattern>& patterns,
                                                     TaskNumber task,
                                                     const std::vector<Item>& items,
                                                     std::string_view special) {
  std::vector<std::string> paths;
  std::size_t bytes = 0;
  for (const Pattern& pattern : patterns) {
    for (const Item& item : repeats_of(pattern, items)) {
      bytes += paths.emplace_back(fill(pattern, task, item, special)).size() + 1;
      if (bytes <= limits::command_and_env_bytes) continue;
      throw UsageError(fmt::format("the paths of task {} take more than {} bytes{}", task,
                                   limits::command_and_env_bytes,
                                   items.size() > 1 ? smaller_batch : ""));
    }
  }
  return paths;
}

Invocation CommandTemplate::expand(TaskNumber task, const Item& item) const {
  Invocation invocation{.cwd = fill_path(cwd_, task, item),
                        .stdin_path = fill_path(stdin_path_, task, item),
                        .stdout_path = fill_path(stdout_path_, task, item),
                        .stderr_path = fill_path(stderr_path_, task, item),
                        .log_path = fill_path(log_path_, task, item)};
  std::size_t bytes = 0;
  const auto add = [&](std::vector<std::string>& to, std::string text) {
    bytes += text.size() + 1;
    if (bytes > limits::command_and_env_bytes) {
      throw UsageError(fmt::format("the command of task {} is longer than {} bytes{}", task,
                                   limits::command_and_env_bytes, batched_ ? smaller_batch : ""));
    }
    to.push_back(std::move(text));
  };
  invocation.argv.reserve(argv_.size());
  const std::vector<Item> items = items_of(item);
  for (std::size_t i = 0; i < argv_.size(); ++i) {
    for (const Item& each : repeats_of(argv_[i], items)) {
      add(invocation.argv,
          i == script_at_ ? fill_script(task, items.size()) : fill(argv_[i], task, each));
    }
  }
  for (const auto& entry : env_) add(invocation.env, fill(entry, task, item));
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    for (std::size_t at = 0; at < items.size(); ++at) {
      add(invocation.env, value_variable(i) + (batched_ ? fmt::format("_{}=", at + 1) : "=") +
                              variables_[i].value(task, items[at]));
    }
  }
  invocation.collect = fill_paths(collect_, task, items, "*?[\\");
  return invocation;
}

}  // namespace muster
