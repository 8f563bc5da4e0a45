#include <fmt/format.h>

#include "common/command/shell_command.h"
#include "common/nodes/remote_command.h"
#include "common/nodes/remote_process.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "tasktracker/nodes/helpers.h"
#include "tasktracker/process/node_messages.h"

namespace muster::tasktracker {

int run_remote_shell(const std::vector<std::string>& words) {
  try {
    // Of ssh's options, only -n has a meaning here.
    bool passes_stdin = true;
    auto node = words.begin();
    while (words.end() - node > 2 && node->starts_with('-')) {
      passes_stdin &= *node != "-n";
      node += is_one_of(*node, {"-o", "-l", "-p", "-i", "-F"}) ? 2 : 1;
    }
    if (words.end() - node < 2) throw UsageError("it takes a node and a command");
    const std::string line = fmt::format("{}", fmt::join(node + 1, words.end(), " "));
    run_on_node(*node, {script_shell, "-c", line}, passes_stdin);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", remote_shell_name, error.what());
  }
  return unreachable_status;
}

}  // namespace muster::tasktracker
