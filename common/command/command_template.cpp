#include "common/command/command_template.h"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "common/command/shell_command.h"
#include "common/command/shell_script.h"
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
    if (text.size() > limits::argument_bytes) {
      throw UsageError(fmt::format("an argument of task {} is longer than Linux allows ({} bytes)",
                                   task, limits::argument_bytes));
    }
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

CommandTemplate::CommandTemplate(const Program& program, const ArraySpec& array) {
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
    argv_[found->script] = compile_script(argv_[found->script], /*wrapped=*/found->shell > 0);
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
  for (const auto& path : program.creates) creates_.push_back(parser.parse(path));
  for (const auto& path : program.needs) needs_.push_back(parser.parse(path));
}

void CommandTemplate::note_values_in_code() {
  if (std::ranges::none_of(argv_, has_placeholder)) return;
  std::vector<std::string> words;
  std::ranges::transform(argv_, std::back_inserter(words), with_holes);
  const std::vector<const ForeignCode*> code = find_foreign_code(words);
  for (std::size_t i = 0; i < argv_.size(); ++i) {
    for (const auto& piece : argv_[i]) {
      const auto* placeholder = std::get_if<Placeholder>(&piece);
      if (placeholder && code[i]) values_in_code_.emplace(*placeholder, code[i]);
    }
  }
}

void CommandTemplate::check_values_in_code(const Item& item) const {
  for (const auto& [placeholder, code] : values_in_code_) {
    const std::string value = placeholder.value(1, item);
    if (code->is_plain(value)) continue;
    throw UsageError(fmt::format("the value {} would run as part of {}; {}", quote(value),
                                 code->what, code->safe_form));
  }
}

Pattern CommandTemplate::compile_script(const Pattern& script, bool wrapped) {
  const auto contexts = scan_script(with_holes(script)).holes;
  auto context = contexts.begin();
  Pattern compiled;
  for (const auto& piece : script) {
    const auto* placeholder = std::get_if<Placeholder>(&piece);
    if (placeholder == nullptr || placeholder->source == Placeholder::Source::task_number) {
      compiled.push_back(piece);
      continue;
    }
    const auto [quotes, after_backslash, unsafe_in, code] = *context++;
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
    // If `env -i` has dropped the variable, the `?` stops the script before it runs with nothing.
    compiled.emplace_back(
        quoted_reference("${" + value_variable(index) + (wrapped ? "?}" : "}"), quotes));
  }
  return compiled;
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
      throw UsageError(fmt::format("the command of task {} is longer than {} bytes", task,
                                   limits::command_and_env_bytes));
    }
    to.push_back(std::move(text));
  };
  invocation.argv.reserve(argv_.size());
  for (const auto& argument : argv_) add(invocation.argv, fill(argument, task, item));
  for (const auto& entry : env_) add(invocation.env, fill(entry, task, item));
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    add(invocation.env, value_variable(i) + '=' + variables_[i].value(task, item));
  }
  for (const auto& glob : collect_) invocation.collect.push_back(fill(glob, task, item, "*?[\\"));
  for (const auto& path : creates_) invocation.creates.push_back(fill_path(path, task, item));
  for (const auto& path : needs_) invocation.needs.push_back(fill_path(path, task, item));
  return invocation;
}

}  // namespace muster
