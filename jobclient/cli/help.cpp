#include "jobclient/cli/help.h"

#include <algorithm>
#include <cstddef>

#include <fmt/core.h>

#include "common/text/text.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t help_width = 80;
constexpr std::size_t help_indent = 26;

constexpr std::string_view first_examples = R"(
Examples:
  jobclient run --local -- gzip -k {} ::: *.log
  jobclient submit --array 1-1000 -- ./simulate --seed {}
  jobclient wait last && jobclient logs last.7

JOB is a job's number, the name of one of your jobs, or `last`, which is the
default for commands that only look. JOB.TASK is one of its tasks.
`jobclient COMMAND --help` has a command's options and examples.

Exit codes: 0 done; 1 a job failed; 2 bad usage or input, or no such job; 3 a
job was killed or skipped; 4 the jobtracker is unreachable or refused the caller;
5 --timeout passed; 130 interrupted.
)";

/// A term, and beside it its meaning, folded at spaces.
std::string help_entry(std::string_view term, std::string_view meaning) {
  std::string entry = fmt::format("  {:<{}}", term, help_indent - 2);
  const std::string new_line = "\n" + std::string(help_indent, ' ');
  if (term.size() + 4 > help_indent) entry = fmt::format("  {}{}", term, new_line);
  while (meaning.size() > help_width - help_indent) {
    const std::size_t cut = meaning.rfind(' ', help_width - help_indent);
    if (cut == std::string_view::npos) break;
    entry += fmt::format("{}{}", meaning.substr(0, cut), new_line);
    meaning.remove_prefix(cut + 1);
  }
  return fmt::format("{}{}\n", entry, meaning);
}

std::string options_help(const std::vector<Option>& options) {
  std::vector<std::string_view> headings;
  for (const Option& option : options) {
    if (std::ranges::count(headings, option.group) == 0) headings.push_back(option.group);
  }
  std::string text;
  for (const std::string_view heading : headings) {
    text += fmt::format("\n{}:\n", heading);
    for (const Option& option : options) {
      if (option.group != heading) continue;
      std::string term = fmt::format("--{}", option.name);
      if (option.short_name != '\0') term = fmt::format("-{}, {}", option.short_name, term);
      if (!option.is_flag()) term += fmt::format(" {}", option.value);
      text += help_entry(term, option.help);
    }
  }
  return text;
}

std::string indented_lines(std::string_view lines) {
  std::string text;
  for_each_piece(lines, '\n', [&](std::string_view line) { text += fmt::format("  {}\n", line); });
  return text;
}

}  // namespace

std::vector<Option> global_options() {
  std::vector<Option> options = {
      {"dir", "DIR", dir_option_help},
      {"access", "FILE", "An access file to use instead (default: $MUSTER_ACCESS)"},
      {"address", "HOST:PORT", "Dial this address, with the same key"},
      {"connect-timeout", "D", "Wait this long for a jobtracker that is not there yet"},
      {"json", "", "Print the result as one JSON value"},
      {"rpc-trace", "", "Log each call to the jobtracker on stderr"},
      {.name = "help", .help = "Show this help", .short_name = 'h'},
      {"version", "", "Show the version"},
  };
  for (Option& option : options) option.group = global_group;
  return options;
}

std::string overview_help(const std::vector<CommandGroup>& groups, std::string_view family) {
  const std::string prefix = family.empty() ? "" : fmt::format("{} ", family);
  std::string text = fmt::format("Usage: jobclient {}COMMAND [OPTIONS]\n", prefix);
  if (family.empty()) text += "\nRun commands on a Muster cluster, and follow them.\n";
  std::string examples;
  for (const CommandGroup& group : groups) {
    std::string entries;
    for (const Command& command : group.commands) {
      if (!command.name.starts_with(prefix)) continue;
      entries += help_entry(command.name, command.summary);
      examples += indented_lines(command.examples);
    }
    if (!entries.empty()) text += fmt::format("\n{}:\n{}", group.heading, entries);
  }
  text += options_help(global_options());
  return text + (family.empty() ? std::string(first_examples) : "\nExamples:\n" + examples);
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("Usage: jobclient {} [OPTIONS]", command.name);
  if (!command.operands.usage.empty()) text += fmt::format(" {}", command.operands.usage);
  text += fmt::format("\n\n{}.\n", command.summary);
  if (!command.details.empty()) text += fmt::format("\n{}\n", command.details);
  text += options_help(command.options) + options_help(global_options());
  return text + "\nExamples:\n" + indented_lines(command.examples);
}

}  // namespace muster::jobclient
