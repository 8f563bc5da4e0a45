#include "tasktracker/isolation/users_folder.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/host.h"
#include "common/os/random.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr const char* daemon_folder = "daemon";
constexpr mode_t passable = 0711;
constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

/// A part that does not exist yet will be made passable.
bool anyone_can_reach(const fs::path& folder) {
  struct stat status{};
  if (::stat(folder.c_str(), &status) == 0 && (status.st_mode & S_IXOTH) == 0) return false;
  return !folder.has_relative_path() || anyone_can_reach(folder.parent_path());
}

/// Names the open folder itself, whatever has become of its path.
fs::path path_of(const Descriptor& folder) { return fmt::format("/proc/self/fd/{}", folder.get()); }

}  // namespace

fs::path choose_users_folder(const fs::path& work_dir, bool for_other_accounts) {
  const fs::path wanted = weakly_canonical(absolute(work_dir));
  const bool fits = !for_other_accounts || anyone_can_reach(wanted);
  return (fits ? wanted : fs::weakly_canonical("/var/tmp")) /
         fmt::format("muster-users.{}.{}", host_name(), random_hex(6));
}

fs::path umbilical_in(const fs::path& users_folder) {
  return users_folder / daemon_folder / "umbilical";
}

fs::path workspace_in(const fs::path& users_folder, std::uint64_t tenant, std::uint64_t workspace) {
  return users_folder / std::to_string(tenant) / std::to_string(workspace);
}

void UsersFolder::open() {
  folder_.reset(::open(path_.c_str(), folder_flags));
  struct stat status{};
  if (!folder_ || ::fstat(folder_.get(), &status) != 0) throw_errno("open the folder", path_);
  if (status.st_uid != ::geteuid()) {
    folder_.reset();
    errno = EEXIST;
    throw_errno("make the folder", path_);
  }
}

void UsersFolder::make(uid_t daemon) {
  if (::mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw_errno("make the folder", path_);
  }
  open();
  ::flock(folder_.get(), LOCK_SH);
  ::fchmod(folder_.get(), passable);
  make_for(daemon_folder, daemon);
  ::fchmodat(folder_.get(), daemon_folder, passable, 0);
}

void UsersFolder::make_for(const fs::path& name, uid_t owner) const {
  if (::mkdirat(folder_.get(), name.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw_errno("make the folder", path_ / name);
  }
  // Also if it was there: the process that is making it may not have come this far.
  const Descriptor made{::openat(folder_.get(), name.c_str(), folder_flags)};
  struct stat status{};
  if (!made || ::fstat(made.get(), &status) != 0 ||
      (status.st_uid == ::geteuid() && ::fchown(made.get(), owner, -1) != 0)) {
    throw_errno("make the folder", path_ / name);
  }
}

void UsersFolder::remove(const std::string& name) const {
  struct stat status{};
  if (::fstatat(folder_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return;
  ::setfsuid(status.st_uid);
  remove_tree(name, folder_.get());
  ::setfsuid(::geteuid());
  ::unlinkat(folder_.get(), name.c_str(), AT_REMOVEDIR);
}

void UsersFolder::remove_all() const {
  if (!folder_) return;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator{path_of(folder_), error}) {
    remove(entry.path().filename());
  }
  ::rmdir(path_.c_str());
}

void UsersFolder::remove_abandoned() const {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator{path_.parent_path(), error}) {
    // One that has no daemon's folder yet may not be locked yet either.
    if (entry.path().stem() != path_.stem() || !exists(entry.path() / daemon_folder, error)) {
      continue;
    }
    try {
      UsersFolder other{entry};
      other.open();
      if (::flock(other.folder_.get(), LOCK_EX | LOCK_NB) == 0) other.remove_all();
    } catch (const std::system_error&) {
      continue;  // It is another account's.
    }
  }
}

}  // namespace muster::tasktracker
