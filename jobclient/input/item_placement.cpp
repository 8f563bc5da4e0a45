#include "jobclient/input/item_placement.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/command/placeholders.h"
#include "common/command/shell_command.h"
#include "common/command/shell_script.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

std::vector<std::string> item_placeholders(const ArraySpec& array) {
  std::vector<std::string> placeholders = array.fields;
  for (std::string& field : placeholders) field = fmt::format("{{{}}}", field);
  if (placeholders.empty()) placeholders.emplace_back("{}");
  return placeholders;
}

}  // namespace

bool places_item(const JobSpec& spec) {
  const PlaceholderParser parser{spec.array};
  const auto has_any = [&](const std::string& text) { return has_placeholder(parser.parse(text)); };
  // With `--cwd 'run-{#}'` the command still needs its item.
  const auto has_item = [&](const std::string& text) {
    return std::ranges::any_of(parser.parse(text), [&](const auto& piece) {
      const auto* placeholder = std::get_if<Placeholder>(&piece);
      return placeholder != nullptr &&
             (!spec.array.has_items() || placeholder->source != Placeholder::Source::task_number);
    });
  };
  const Program& program = spec.program;
  return std::ranges::any_of(program.command, has_any) ||
         std::ranges::any_of(program.task_env, has_item) || has_item(program.task_cwd);
}

std::string append_item(JobSpec& spec, bool has_shell_option) {
  std::string warning;
  std::vector<std::string>& command = spec.program.command;
  const std::vector<std::string> placeholders = item_placeholders(spec.array);
  const bool batched = spec.array.batch > 0;
  if (batched && placeholders.size() > 1) {
    throw UsageError(
        "with --batch and several lists, write where the values go: {1} {2} gives a batch's words "
        "of the first list and then those of the second, and {1},{2} gives a word for each pair");
  }
  const std::optional<ScriptArgument> own = find_script(command);
  if (const auto found = own ? own : find_any_script(command)) {
    std::string& script = command[found->script];
    const ScannedScript scanned = scan_script(script);
    const bool is_last = found->script + 1 == command.size();
    // After `bash -c SCRIPT`, the first word is $0. In a --shell script, that is mostly its name.
    const bool takes_it_as_name = scanned.uses_name && !(has_shell_option && scanned.argument_at);
    const bool takes_it =
        takes_it_as_name || scanned.uses_arguments || script.find("MUSTER_ITEM") != script.npos;
    // After `done` or `;` the item would be a syntax error or a command.
    const bool passes_it_on = scanned.argument_at && !takes_it;
    if (!takes_it && !passes_it_on) {
      warning =
          "the script does not end in a simple command that could take the item; write {} "
          "where it belongs";
    }
    if (passes_it_on && own) {
      script.insert(*scanned.argument_at, fmt::format(" {}", fmt::join(placeholders, " ")));
      return {};
    }
    if (passes_it_on) {
      const std::size_t skipped = std::max<std::size_t>(command.size() - found->script, 2) - 2;
      if (batched && skipped > 0) {
        throw UsageError(R"(with --batch, write "$@" where the script takes its items)");
      }
      for (std::size_t i = placeholders.size(); i > 0; --i) {
        script.insert(*scanned.argument_at,
                      batched ? R"( "$@")" : fmt::format(R"( "${{{}}}")", skipped + i));
      }
    }
    // The first word after a script is its $0, so the item needs one before it to be $1.
    if (is_last && !scanned.uses_name) command.push_back(std::string{command[found->shell]});
  }
  command.insert(command.end(), placeholders.begin(), placeholders.end());
  return warning;
}

}  // namespace muster::jobclient
