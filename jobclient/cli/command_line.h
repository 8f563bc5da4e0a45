/// Reads the command line against the table of commands, and writes the help from the same table.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "jobclient/cli/command.h"

namespace muster::jobclient {

struct CommandCall {
  Command command;
  Arguments arguments;  ///< With the global options, wherever they stood.
  std::string note;     ///< Set if a word may not have done what was meant.
};

/// What `--help` or `--version` prints.
struct HelpText {
  std::string text;
};

/// `words` are the arguments after the program's name. Throws UsageError.
std::variant<CommandCall, HelpText> parse_command_line(std::vector<std::string> words,
                                                       const std::vector<CommandGroup>& groups);

}  // namespace muster::jobclient
