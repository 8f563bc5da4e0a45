/// What tells a task, and the MPI or torchrun that it starts, about its nodes: some variables, and
/// a private folder of files that they name. A RunningAttempt owns it, and the folder goes with it.
/// Its functions throw std::system_error.
#pragma once

#include <filesystem>
#include <string>

#include <sys/types.h>

#include "common/nodes/node_group.h"
#include "tasktracker/process/environment.h"

namespace muster::tasktracker {

class NodeFolder {
 public:
  explicit NodeFolder(const std::string& file_prefix);
  ~NodeFolder();
  NodeFolder(const NodeFolder&) = delete;
  NodeFolder& operator=(const NodeFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  void add_variables(Environment& env, const NodeGroup& group, bool each_node) const;
  /// The group's own file comes last, and the agent serves from then on.
  void fill(const NodeGroup& group, pid_t agent) const;

 private:
  std::filesystem::path path_;
};

/// Lets a PATH find the remote shell in that folder.
void add_to_search_path(Environment& env, const std::filesystem::path& node_folder);

}  // namespace muster::tasktracker
