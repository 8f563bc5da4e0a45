/// Archives that are unpacked once for all the tasks that only read them. Locks on their folders
/// keep order, so any thread or process may call. Blocking.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "common/os/file_io.h"

namespace muster::tasktracker {

/// The folder that holds them, beside the sandboxes.
inline constexpr const char* shelf_name = "archives";

struct SharedTree {
  /// A symbolic link to the tree. To give it another name costs no inode and no disk block.
  std::filesystem::path link;
  Descriptor lock;  ///< The tree stays while this is open.
};

/// Finds the tree of the archive with this hash in `shelf`, or unpacks the open `archive` there.
/// Of the trees that nobody uses, the latest few stay. Throws as unpack() does.
SharedTree share_tree(const std::filesystem::path& shelf, const std::string& sha256, int archive,
                      const std::stop_token& stop);

}  // namespace muster::tasktracker
