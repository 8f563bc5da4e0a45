#include "jobclient/cli/command_line.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "common/options/option_parser.h"
#include "common/os/programs.h"
#include "common/protocol/version.h"
#include "common/text/secrets.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/cli/help.h"
#include "jobclient/cli/suggestions.h"

namespace muster::jobclient {
namespace {

using Words = std::vector<std::string>;

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

void check_values(const Option& option, const Words& given) {
  if (option.is_flag() && given != Words(given.size(), "true")) {
    throw UsageError(fmt::format("--{} takes no value", option.name));
  }
  if (option.group == global_group && std::ranges::any_of(given, is_url_with_login)) {
    throw UsageError(fmt::format("--{}: it takes no URL", option.name));
  }
  if (!option.is_flag() && !option.repeatable && given.size() > 1) {
    throw UsageError(fmt::format("--{} is given as both {} and {}; keep one", option.name,
                                 quote(given[0]), quote(given[1])));
  }
}

/// Moves `options` out of `words` into `values`, and returns what is left.
Words take_options(Words words, const std::vector<Option>& options, ParseMode mode,
                   OptionValues& values) {
  // The parser would fill the empty value of `--name=` with the word after it.
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with("--") || word->find('=') != word->size() - 1) continue;
    word->pop_back();
    word = words.emplace(word + 1);
  }
  ParsedWords parsed = *parse_options(words, options, mode);
  for (const Option& option : options) {
    const auto given = parsed.options.find(option.name);
    if (given == parsed.options.end()) continue;
    check_values(option, given->second);
    values[given->first] = option.is_flag() ? Words{} : given->second;
  }
  return std::move(parsed.rest);
}

const Command* find_command(const std::vector<CommandGroup>& groups, std::string_view name) {
  for (const CommandGroup& group : groups) {
    const auto found = std::ranges::find(group.commands, name, &Command::name);
    if (found != group.commands.end()) return &*found;
  }
  return nullptr;
}

bool is_family(const std::vector<CommandGroup>& groups, const std::string& word) {
  return std::ranges::any_of(groups, [&](const CommandGroup& group) {
    return std::ranges::any_of(group.commands, [&](const Command& command) {
      return command.name.starts_with(word + " ");
    });
  });
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = global_options();
  options.insert(options.end(), command.options.begin(), command.options.end());
  return options;
}

[[noreturn]] void refuse_words(const Command& command, const std::string& reason,
                               const std::string& advice = "") {
  throw UsageError(advice.empty()
                       ? fmt::format("{}; see `jobclient {} --help`", reason, command.name)
                       : fmt::format("{}; {}", reason, advice));
}

/// Returns the operands: `loose`, which stood among the options, then `rest`, from after `--`.
Words check_operands(const Command& command, Words loose, const Words& rest) {
  const Operands& expected = command.operands;
  for (const std::string& word : loose) {
    if (!looks_like_option(word) && (word != "-9" || command.name != "kill")) continue;
    refuse_words(command, fmt::format("{} has no option {}", command.name, quote_start_of(word)),
                 suggest_option(word, options_of(command)));
  }
  loose.insert(loose.end(), rest.begin(), rest.end());
  if (loose.size() < expected.least) {
    refuse_words(command, fmt::format("{} needs {}", command.name, expected.usage));
  }
  if (loose.size() > expected.most) {
    refuse_words(command,
                 fmt::format("unexpected argument {}", quote_start_of(loose[expected.most])));
  }
  return loose;
}

/// Whether the word is one or more options, of which the last takes the next word as its value.
bool awaits_value(std::string_view word, const std::vector<Option>& options) {
  if (word.starts_with("--")) {
    const auto option = std::ranges::find(options, word.substr(2), &Option::name);
    return option != options.end() && !option->is_flag();
  }
  for (word.remove_prefix(1); !word.empty(); word.remove_prefix(1)) {
    const auto option = std::ranges::find(options, word.front(), &Option::short_name);
    if (option == options.end()) return false;
    if (!option->is_flag()) return word.size() == 1;
  }
  return false;
}

/// Removes and returns the words from the first on that is neither an option nor its value.
Words take_command(Words& words, const std::vector<Option>& options) {
  auto first = words.begin();
  while (first != words.end() && first->size() > 1 && first->starts_with('-')) {
    first += awaits_value(*first, options) && first + 1 != words.end() ? 2 : 1;
  }
  Words command(first, words.end());
  words.erase(first, words.end());
  return command;
}

/// `begun` is what stood between the options and `rest`, which begins with `--` or `:::` if at all.
void check_start_of_command(const Command& command, const Words& begun, const Words& rest) {
  if (rest.empty() || rest.front() != "--") return;
  const char* path = std::getenv("PATH");
  const auto runs = [path](const std::string& word) {
    return is_program(word, path != nullptr ? path : "");
  };
  // As when the shell has made `--file *.sh -- CMD` into several words.
  const bool may_be_values =
      rest.size() > 1 && runs(rest[1]) && std::ranges::all_of(begun, [&](const std::string& word) {
        return runs(word) || ::access(word.c_str(), F_OK) == 0;
      });
  if (runs(begun.front()) && !may_be_values) return;
  refuse_words(command, fmt::format("{} stands among the options", quote_start_of(begun.front())),
               "an option takes one value, and if the command begins here, put -- before it");
}

/// For a command line that no `--` has set off.
std::string note_on_passed_options(const Words& line, const std::vector<Option>& options) {
  for (const std::string& word : line) {
    if (word == "--") break;
    const std::string name = word.substr(0, word.find('='));
    if (!name.starts_with("--") || std::ranges::count(options, name.substr(2), &Option::name) == 0)
      continue;
    return fmt::format(
        "{} goes to the tasks; put jobclient's own options before the command, or -- there if this "
        "is meant",
        name);
  }
  return "";
}

/// Removes and returns the words from the first `--` or `:::` on.
Words take_rest(Words& words) {
  const auto cut = std::ranges::find_if(
      words, [](const std::string& word) { return word == "--" || word == ":::"; });
  Words rest(cut, words.end());
  words.erase(cut, words.end());
  return rest;
}

Words without_dashes(Words rest) {
  if (!rest.empty() && rest.front() == "--") rest.erase(rest.begin());
  return rest;
}

HelpText version_text() { return {fmt::format("jobclient {}\n", version())}; }

/// `begun` is the start of a command line for tasks that no `--` has set off.
std::variant<CommandCall, HelpText> parse_own_words(const Command& command, Words words,
                                                    const Words& begun, const Words& rest,
                                                    Arguments arguments) {
  const std::vector<Option> options = options_of(command);
  words = take_options(std::move(words), options, {}, arguments.options);
  if (arguments.has("version")) return version_text();
  if (arguments.has("help")) return HelpText{command_help(command)};
  Words operands = begun.empty() ? without_dashes(rest) : rest;
  operands.insert(operands.begin(), begun.begin(), begun.end());
  arguments.operands = check_operands(command, std::move(words), operands);
  if (!begun.empty()) check_start_of_command(command, begun, rest);
  return CommandCall{command, std::move(arguments),
                     begun.empty() ? "" : note_on_passed_options(operands, options)};
}

}  // namespace

std::variant<CommandCall, HelpText> parse_command_line(Words words,
                                                       const std::vector<CommandGroup>& groups) {
  const Words rest = take_rest(words);
  Arguments arguments;

  std::string name;
  const Command* command = nullptr;
  while (command == nullptr) {
    words = take_options(words, global_options(), {.stop_at_operand = true}, arguments.options);
    const std::string family = name.empty() ? "" : name + " ";
    if (arguments.has("version")) return version_text();
    if (words.empty()) {
      if (arguments.has("help")) return HelpText{overview_help(groups, name)};
      throw UsageError(fmt::format("no command given; `jobclient {}--help` lists them", family));
    }
    const std::string word = words.front();
    words.erase(words.begin());
    if (word == "help") {
      arguments.options["help"];
      continue;
    }
    name = family + word;
    command = find_command(groups, name);
    if (command == nullptr && !is_family(groups, name)) {
      const bool is_option = looks_like_option(word);
      const std::string advice = is_option ? "" : suggest_command(name, groups);
      throw UsageError(fmt::format(
          "{} is not a {}; {}", quote_start_of(word), is_option ? "global option" : "command",
          advice.empty() ? fmt::format("see `jobclient {}--help`", family) : advice));
    }
  }

  if (command->take_foreign_words == nullptr) {
    const Words begun =
        command->operands.is_command_line ? take_command(words, options_of(*command)) : Words{};
    return parse_own_words(*command, std::move(words), begun, rest, std::move(arguments));
  }
  Words operands = command->take_foreign_words(words);
  std::ranges::copy(without_dashes(rest), std::back_inserter(operands));
  operands.insert(operands.begin(), "--");
  try {
    return parse_own_words(*command, std::move(words), {}, operands, std::move(arguments));
  } catch (const UsageError& error) {
    throw CommandFailure(ExitCode::job_failed, error.what());
  }
}

}  // namespace muster::jobclient
