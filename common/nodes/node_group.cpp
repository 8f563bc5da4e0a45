#include "common/nodes/node_group.h"

#include <algorithm>

#include <fmt/core.h>

#include <muster/ipc/binary_archive.h>

#include "common/os/file_io.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster {

NodeGroup NodeGroup::of_this_task() {
  const std::filesystem::path file = environment_variable(node_file_variable);
  if (!file.empty()) return read(file.parent_path());
  throw UsageError(fmt::format(
      "this works only inside a task of a job with --nodes, where ${} is set", node_file_variable));
}

NodeGroup NodeGroup::read(const std::filesystem::path& node_folder) {
  return ipc::from_binary<NodeGroup>(read_file(node_folder / node_group_file_name));
}

std::uint32_t NodeGroup::find(std::string_view node) const {
  if (const auto number = to_number<std::uint32_t>(node); number && *number < nodes.size()) {
    return *number;
  }
  for (const auto field : {&NodeContact::host, &NodeContact::tracker}) {
    const auto found = std::ranges::find(nodes, node, field);
    if (found != nodes.end()) return static_cast<std::uint32_t>(found - nodes.begin());
  }
  throw UsageError(fmt::format(
      "{} is not a node of this task; give a host of $MUSTER_NODES, a tasktracker's name, or a "
      "rank from 0 to {}",
      quote(node), nodes.size() - 1));
}

}  // namespace muster
