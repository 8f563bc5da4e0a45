#include "tasktracker/shipping/shared_tree.h"

#include <cerrno>
#include <chrono>
#include <functional>
#include <map>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tasktracker/shipping/interruption.h"
#include "tasktracker/shipping/unpack.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

// Each archive has a folder on the shelf, which is locked. In it lies `tree`, once that is whole,
// and a symbolic link to it.
constexpr const char* whole_tree = "tree";
constexpr const char* link_to_tree = "link";
constexpr const char* unfinished_tree = "draft";
constexpr std::size_t most_unused_trees = 4;
constexpr std::chrono::milliseconds tree_poll_period{10};

/// Nothing if somebody's lock is in the way, or the folder has gone.
Descriptor try_to_lock(const fs::path& folder, int kind) {
  Descriptor lock{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  if (!lock && errno == ENOENT) return {};
  if (!lock) throw_errno("open", folder);
  if (::flock(lock.get(), kind | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("lock", folder);
    return {};
  }
  struct stat status{};
  if (::fstat(lock.get(), &status) != 0 || status.st_nlink == 0) return {};
  return lock;
}

void forbid_writing(const fs::path& tree, const std::stop_token& stop) {
  constexpr auto writing =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{tree}) {
    throw_if_stopped(stop);
    if (!entry.is_symlink()) permissions(entry, writing, fs::perm_options::remove);
  }
  permissions(tree, writing, fs::perm_options::remove);
}

void remove_unused_trees(const fs::path& shelf) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_last_use;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator{shelf}) {
    by_last_use.emplace(entry.last_write_time(gone), entry);
  }
  std::size_t unused = 0;
  for (const auto& [time, folder] : by_last_use) {
    const Descriptor lock = try_to_lock(folder, LOCK_EX);
    if (!lock || ++unused <= most_unused_trees) continue;
    // If the removal stops halfway, what is left must not pass for a whole tree.
    fs::rename(folder / whole_tree, folder / unfinished_tree, gone);
    remove_tree(folder);
  }
}

void make_tree(const fs::path& folder, int archive, const std::stop_token& stop) {
  const fs::path draft = folder / unfinished_tree;
  remove_unused_trees(folder.parent_path());
  remove_tree(draft);
  try {
    unpack(archive, draft, stop);
    forbid_writing(draft, stop);
    fs::remove(folder / link_to_tree);
    create_directory_symlink(folder / whole_tree, folder / link_to_tree);
    fs::rename(draft, folder / whole_tree);
  } catch (const std::exception&) {
    remove_tree(draft);
    throw;
  }
}

}  // namespace

SharedTree share_tree(const fs::path& shelf, const std::string& sha256, int archive,
                      const std::stop_token& stop) {
  const fs::path folder = shelf / sha256;
  const fs::path tree = folder / whole_tree;
  // It polls, because whoever unpacks goes on to hold a shared lock for as long as its task runs.
  for (;; throw_if_stopped(stop)) {
    make_private_folder(folder);
    if (Descriptor lock = try_to_lock(folder, LOCK_SH); lock && exists(tree)) {
      ::futimens(lock.get(), nullptr);
      return {folder / link_to_tree, std::move(lock)};
    }
    if (const Descriptor lock = try_to_lock(folder, LOCK_EX)) {
      if (!exists(tree)) make_tree(folder, archive, stop);
      if (::lseek(archive, 0, SEEK_SET) < 0) throw_errno("read", "the archive");
    } else {
      std::this_thread::sleep_for(tree_poll_period);
    }
  }
}

}  // namespace muster::tasktracker
