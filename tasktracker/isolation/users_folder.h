/// The folder for the tasks of all who are not admins. The spawner owns it, so that no task can
/// replace a part of it, and makes it when the first such task arrives. Blocking. Functions that
/// make something throw std::system_error.
///
///     muster-users.HOST.RANDOM/   Anyone may pass through it; only the spawner may list it.
///       daemon/umbilical          The daemon's socket for these tasks.
///       TENANT/                   One user's, and closed to others.
///         WORKSPACE/              The attempt files of one runner.
///       tmp.RANDOM/               The /tmp of one confined runner.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <sys/types.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {

/// A new name in `work_dir`, or in /var/tmp if other accounts need it and cannot reach that.
std::filesystem::path choose_users_folder(const std::filesystem::path& work_dir,
                                          bool for_other_accounts);

std::filesystem::path umbilical_in(const std::filesystem::path& users_folder);
std::filesystem::path workspace_in(const std::filesystem::path& users_folder, std::uint64_t tenant,
                                   std::uint64_t workspace);

class UsersFolder {
 public:
  explicit UsersFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  /// Makes it unless it is there.
  void make(uid_t daemon);
  /// Makes a private folder of `owner` at the relative path `name`, unless it is there.
  void make_for(const std::filesystem::path& name, uid_t owner) const;
  /// Removes an entry, with the rights of that entry's owner.
  void remove(const std::string& name) const;
  void remove_all() const;
  /// Removes the folders beside it that this machine's dead spawners have left.
  void remove_abandoned() const;

 private:
  void open();

  std::filesystem::path path_;
  Descriptor folder_;  ///< Locked while it is in use, which also keeps systemd-tmpfiles out.
};

}  // namespace muster::tasktracker
