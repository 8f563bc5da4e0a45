/// A command of `jobclient` as a plain value: what the help shows, what the parser accepts, and
/// the function that does the work. The commands themselves are in commands/.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/job_status.h>

#include "common/options/options.h"
#include "jobclient/cli/exit_code.h"

namespace muster::jobclient {

class Context;

/// What the user typed. A reader throws UsageError, which names the option, for a bad value.
struct Arguments {
  OptionValues options;
  std::vector<std::string> operands;

  bool has(std::string_view option) const { return options.contains(option); }
  /// Empty if the option was not given. It may not be given with an empty value.
  std::string text(std::string_view option) const;
  std::optional<Duration> duration(std::string_view option) const;
  std::optional<Duration> age(std::string_view option) const;  ///< See parse_age().
  std::optional<std::uint64_t> size(std::string_view option) const;
  std::optional<std::int64_t> integer(std::string_view option, std::int64_t least,
                                      std::int64_t most) const;
  std::optional<State> state(std::string_view option) const;
  std::vector<State> states(std::string_view option) const;  ///< Separated by commas.

  /// The first operand, which names a job, or else `last`.
  std::string job_or_last() const { return operands.empty() ? "last" : operands.front(); }
};

struct Operands {
  static constexpr std::size_t any = std::numeric_limits<std::size_t>::max();

  std::string_view usage;
  std::size_t least = 0;
  std::size_t most = 0;
  /// They are a command line for tasks: no word from its first on is one of our options.
  bool is_command_line = false;
};

struct Command {
  std::string_view name;  ///< One word or two: "list", "admin shutdown".
  std::string_view summary;
  Operands operands;
  std::vector<Option> options;
  std::string_view details;   ///< Paragraphs for the help, if the summary is not enough.
  std::string_view examples;  ///< One on each line.
  ExitCode (*run)(Context&, const Arguments&) = nullptr;
  /// For a command that imitates another program, as `streaming` does: removes the words in that
  /// program's syntax, and returns them as the operands. Bad usage then has exit code 1.
  std::vector<std::string> (*take_foreign_words)(std::vector<std::string>& words) = nullptr;
};

struct CommandGroup {
  std::string_view heading;
  std::vector<Command> commands;
};

}  // namespace muster::jobclient
