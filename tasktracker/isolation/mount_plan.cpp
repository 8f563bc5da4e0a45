#include "tasktracker/isolation/mount_plan.h"

#include <algorithm>
#include <iterator>
#include <system_error>

#include <link.h>

#include "common/os/paths.h"
#include "tasktracker/process/confined_task.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

int expose_library(dl_phdr_info* library, std::size_t /*size*/, void* mounts) {
  if (library->dlpi_name[0] == '/') {
    expose(*static_cast<std::vector<Mount>*>(mounts), library->dlpi_name, MountKind::read_only);
  }
  return 0;
}

bool shows_machine(const Mount& mount) {
  return mount.source == mount.path && mount.kind != MountKind::hidden;
}

/// The nearest mount at or above `path`, or null.
const Mount* mount_above(const std::vector<Mount>& plan, const fs::path& path) {
  const auto found = std::find_if(plan.rbegin(), plan.rend(), [&](const Mount& mount) {
    return mount.kind != MountKind::link && lies_in(path, mount.path);
  });
  return found == plan.rend() ? nullptr : &*found;
}

bool changes_nothing(const Mount& mount, const Mount* above) {
  const bool is_shown = above != nullptr && shows_machine(*above);
  if (above != nullptr && above->path == mount.path) return true;
  if (mount.kind == MountKind::hidden) return !is_shown;
  if (mount.kind == MountKind::link) return is_shown;
  return is_shown && shows_machine(mount) && above->kind == mount.kind;
}

/// Adds mounts for the folders between a writable mount and one below it.
void guard_folders_between(std::vector<Mount>& plan, Mount above, const fs::path& path) {
  if (above.kind == MountKind::read_only || above.kind == MountKind::hidden) return;
  fs::path folder = above.path;
  for (const fs::path& name : path.lexically_relative(folder)) {
    folder /= name;
    if (folder == path) return;
    // In a private folder these hold nothing but the mount, and must not take files.
    if (!shows_machine(above)) return plan.push_back({MountKind::hidden, folder});
    // A mount point cannot be renamed. Otherwise a task could move a hidden folder aside, and the
    // next runner would see it.
    plan.push_back({MountKind::writable, folder, folder});
  }
}

}  // namespace

void expose(std::vector<Mount>& mounts, const fs::path& path, MountKind kind) {
  std::error_code absent;
  const fs::path real = canonical(path, absent);
  if (absent) return;
  mounts.push_back({kind, real, real});
  const fs::path given = (path / "").lexically_normal().parent_path();
  if (given != real && kind != MountKind::hidden) mounts.push_back({MountKind::link, given, real});
}

std::vector<Mount> system_mounts() {
  std::vector<Mount> mounts;
  for (const char* path : {"/bin", "/etc", "/etc/resolv.conf", "/gnu/store", "/lib", "/lib32",
                           "/lib64", "/nix/store", "/opt", "/sbin", "/sys", "/usr"}) {
    expose(mounts, path, MountKind::read_only);
  }
  fs::path program = fs::read_symlink("/proc/self/exe");
  expose(mounts, program, MountKind::read_only);
  expose(mounts, program.replace_filename("jobclient"), MountKind::read_only);
  ::dl_iterate_phdr(expose_library, &mounts);

  for (const char* name : {"full", "null", "random", "tty", "urandom", "zero"}) {
    expose(mounts, fs::path{"/dev"} / name, MountKind::writable);
  }
  mounts.insert(mounts.end(), {{MountKind::link, "/dev/fd", "/proc/self/fd"},
                               {MountKind::link, "/dev/stdin", "/proc/self/fd/0"},
                               {MountKind::link, "/dev/stdout", "/proc/self/fd/1"},
                               {MountKind::link, "/dev/stderr", "/proc/self/fd/2"},
                               {MountKind::link, "/dev/ptmx", "pts/ptmx"}});
  return mounts;
}

std::vector<Mount> private_mounts(const fs::path& tmp) {
  return {{MountKind::writable, private_tmp_path, tmp},
          {MountKind::alias, "/tmp", private_tmp_path},
          {MountKind::alias, "/var/tmp", private_tmp_path},
          {MountKind::memory, private_shm_path},
          {MountKind::alias, "/dev/shm", private_shm_path}};
}

std::vector<Mount> plan_mounts(std::vector<Mount> wanted) {
  std::ranges::stable_sort(wanted, {}, [](const Mount& mount) { return fs::path{mount.path}; });
  std::vector<Mount> plan;
  for (Mount& mount : wanted) {
    const Mount* above = mount_above(plan, mount.path);
    if (changes_nothing(mount, above)) continue;
    if (above != nullptr) guard_folders_between(plan, *above, mount.path);
    plan.push_back(std::move(mount));
  }
  return plan;
}

}  // namespace muster::tasktracker
