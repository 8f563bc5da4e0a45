#include "common/nodes/remote_command.h"

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <set>

#include <fmt/core.h>
#include <unistd.h>

#include "common/command/variables.h"
#include "common/nodes/remote_process.h"
#include "common/os/file_io.h"
#include "common/os/host.h"
#include "common/os/paths.h"
#include "common/text/text.h"

namespace muster {
namespace {

/// The other node has its own values of all the rest, such as its GPUs and its sandbox.
std::vector<std::string> changed_variables(const NodeGroup& group) {
  std::set<std::string_view> gone(group.env.begin(), group.env.end());
  std::vector<std::string> changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (gone.erase(*entry) == 0) changes.emplace_back(*entry);
  }
  for (const std::string_view entry : gone) {
    const std::string name{variable_name(entry)};
    if (std::getenv(name.c_str()) == nullptr) changes.push_back(name);
  }
  std::erase_if(changes, [](const std::string& change) {
    return describes_machine(variable_name(change)) || describes_task(variable_name(change));
  });
  return changes;
}

std::string folder_for(const NodeGroup& group) {
  const std::filesystem::path here = std::filesystem::current_path();
  return lies_in(here, group.folder) ? here.lexically_relative(group.folder) : here;
}

/// In `while read node; do ...; done <$MUSTER_NODE_FILE`, the first node would get the other lines.
bool stdin_is_node_file() {
  std::error_code other;
  return std::filesystem::equivalent("/proc/self/fd/0", environment_variable(node_file_variable),
                                     other);
}

}  // namespace

void run_on_node(std::string_view node, std::vector<std::string> argv, bool passes_stdin,
                 std::optional<Duration> linger) {
  const NodeGroup group = NodeGroup::of_this_task();
  const std::uint32_t rank = group.find(node);
  const StartProcessRequest request{std::move(argv), changed_variables(group), folder_for(group),
                                    linger};
  std::signal(SIGPIPE, SIG_DFL);
  std::promise<RemoteProcess> started;
  forward_signals(group, [process = started.get_future().share(), is_here = rank == group.rank](
                             int signal, bool is_stop) {
    if (!is_stop || !is_here) process.get().signal(signal);
  });

  // The threads that wait for signals and for input never end, so nothing here may be destroyed.
  ipc::RpcService service{node_service_options()};
  const auto fail = [&](const std::exception& error, int status) {
    fmt::print(stderr, "muster: on {}: {}\n", printable(group.nodes[rank].tracker), error.what());
    std::_Exit(status);
  };
  try {
    const RemoteProcess process{service, group.nodes[rank], request};
    started.set_value(process);
    passes_stdin && !stdin_is_node_file() ? process.feed_from(STDIN_FILENO) : process.close_input();
    std::_Exit(process.copy_output([](int descriptor, std::string_view bytes) {
      write_all(descriptor, bytes, "its output");
    }));
  } catch (const ipc::RemoteError& error) {
    fail(error, cannot_start_status);
  } catch (const std::exception& error) {
    fail(error, unreachable_status);
  }
  std::abort();
}

}  // namespace muster
