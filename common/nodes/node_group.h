/// What the processes of an attempt know of its nodes. The runner on each node writes it into a
/// private folder, beside the file that `node_file_variable` names. Blocking, for any thread.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/ids.h>

#include "common/protocol/node_contact.h"

namespace muster {

inline constexpr const char* node_file_variable = "MUSTER_NODE_FILE";
inline constexpr const char* node_group_file_name = "group";

struct NodeGroup {
  /// Throws UsageError outside a task that has nodes.
  static NodeGroup of_this_task();
  static NodeGroup read(const std::filesystem::path& node_folder);

  /// The rank of the node with that host, tasktracker's name or rank. Throws UsageError.
  std::uint32_t find(std::string_view node) const;

  std::vector<NodeContact> nodes;

  // The rest is of this node.
  std::uint32_t rank = 0;
  std::vector<std::string> env;  ///< That the task starts with.
  std::string folder;            ///< That it starts in.
  std::int32_t runner = 0;       ///< The process id.
  Duration linger{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(nodes) & BOOST_NVP(rank) & BOOST_NVP(env) & BOOST_NVP(folder) &
        BOOST_NVP(runner) & BOOST_NVP(linger);
  }
};

}  // namespace muster
