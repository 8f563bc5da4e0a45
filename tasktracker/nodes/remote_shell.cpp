#include <fmt/format.h>

#include "common/command/shell_command.h"
#include "common/nodes/remote_command.h"
#include "common/nodes/remote_process.h"
#include "common/text/usage_error.h"
#include "tasktracker/nodes/helpers.h"
#include "tasktracker/process/node_messages.h"

namespace muster::tasktracker {

int run_remote_shell(const std::vector<std::string>& words) {
  try {
    if (words.size() < 2) throw UsageError("it takes a node and a command");
    const std::string line = fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " "));
    run_on_node(words.front(), {script_shell, "-c", line}, /*passes_stdin=*/true);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", remote_shell_name, error.what());
  }
  return unreachable_status;
}

}  // namespace muster::tasktracker
