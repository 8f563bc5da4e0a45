#include "tasktracker/isolation/confinement.h"

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include <fcntl.h>
#include <fmt/core.h>
#include <mntent.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/os/paths.h"
#include "tasktracker/isolation/syscall_filter.h"
#include "tasktracker/process/confined_task.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

/// The new root is built here. Any folder would do, since every source is opened before.
constexpr std::string_view new_root = "/tmp";

std::string in_new_root(const std::string& path) { return std::string{new_root} + path; }

std::string name_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

void mount_or_throw(const std::string& source, const std::string& path, const char* type,
                    unsigned long flags, const char* options = nullptr) {
  if (::mount(source.c_str(), in_new_root(path).c_str(), type, flags, options) != 0) {
    throw_errno("mount", path.empty() ? "/" : path);
  }
}

/// Refuses a path into which a symbolic link has been put since it was resolved.
Descriptor open_source(const Mount& mount) {
  if (mount.kind != MountKind::read_only && mount.kind != MountKind::writable) return {};
  Descriptor source{::open(mount.source.c_str(), O_PATH | O_CLOEXEC)};
  if (!source) throw_errno("share", mount.source);
  errno = ELOOP;
  if (fs::read_symlink(name_of(source)) != mount.source) throw_errno("share", mount.source);
  return source;
}

/// Makes a folder or a file to mount on, unless it is there. Follows no link.
void make_mount_point(const fs::path& path, bool is_folder) {
  Descriptor folder = open_file(new_root, O_PATH);
  for (const fs::path& name : path.parent_path().relative_path()) {
    ::mkdirat(folder.get(), name.c_str(), 0755);
    folder.reset(
        ::openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!folder) throw_errno("mount", path);
  }
  const fs::path name = path.filename();
  is_folder ? ::mkdirat(folder.get(), name.c_str(), 0755)
            : ::mknodat(folder.get(), name.c_str(), S_IFREG | 0644, 0);
}

void apply(const Mount& mount, const Descriptor& source) {
  if (mount.kind == MountKind::link) return;
  const std::string target = in_new_root(mount.path);
  const bool is_file = source ? !fs::is_directory(name_of(source)) : fs::is_regular_file(target);
  make_mount_point(mount.path, !is_file);
  if (source) {
    mount_or_throw(name_of(source), mount.path, nullptr, MS_BIND | MS_REC);
  } else if (mount.kind == MountKind::alias) {
    mount_or_throw(in_new_root(mount.source), mount.path, nullptr, MS_BIND);
  } else if (is_file) {
    mount_or_throw("/dev/null", mount.path, nullptr, MS_BIND);
  } else {
    mount_or_throw("muster", mount.path, "tmpfs", MS_NOSUID | MS_NODEV,
                   mount.kind == MountKind::memory ? "mode=1777" : "mode=755");
  }
  // A file system that the machine mounts below it later would be writable.
  if (mount.kind == MountKind::read_only) {
    mount_or_throw("", mount.path, nullptr, MS_PRIVATE | MS_REC);
  }
}

/// Whether the nearest of the plan's mounts at or above `path` is one to write in.
bool is_writable(const std::vector<Mount>& plan, const fs::path& path) {
  bool writable = lies_in(path, "/proc") || path == "/dev/pts";
  for (const Mount& mount : plan) {
    if (mount.kind == MountKind::link || !lies_in(path, mount.path)) continue;
    writable = mount.kind != MountKind::read_only && mount.kind != MountKind::hidden;
  }
  return writable;
}

/// Each mount on its own, since kernels before 5.12 cannot do it for a tree.
void make_read_only(const std::vector<Mount>& plan) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table{::setmntent("/proc/self/mounts", "re"),
                                                    ::endmntent};
  if (!table) throw_errno("read", "/proc/self/mounts");
  while (const mntent* entry = ::getmntent(table.get())) {
    if (is_writable(plan, entry->mnt_dir)) continue;
    // A user namespace may not clear these.
    const auto kept = [entry](const char* option, unsigned long flag) {
      return ::hasmntopt(entry, option) != nullptr ? flag : 0;
    };
    const unsigned long flags = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID |
                                kept("nodev", MS_NODEV) | kept("noexec", MS_NOEXEC);
    if (::mount(nullptr, entry->mnt_dir, nullptr, flags, nullptr) == 0) continue;
    // A mount that its own path does not lead to is out of the task's reach too.
    if (errno != ENOENT && errno != EINVAL && errno != EACCES) {
      throw_errno("make read-only", entry->mnt_dir);
    }
  }
}

void build_view(const std::vector<Mount>& plan) {
  if (::mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr) != 0) throw_errno("mount", "/");
  std::vector<Descriptor> sources;
  sources.reserve(plan.size());
  for (const Mount& mount : plan) sources.push_back(open_source(mount));

  mount_or_throw("muster", "", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755");
  mount_or_throw("", "", nullptr, MS_UNBINDABLE);  // A share of /tmp leaves it out.
  for (const char* folder : {"/proc", "/dev/pts", empty_folder_path}) {
    make_mount_point(folder, true);
  }
  for (std::size_t step = 0; step < plan.size(); ++step) apply(plan[step], sources[step]);
  mount_or_throw("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC);
  mount_or_throw("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=666");

  if (::chdir(in_new_root("").c_str()) != 0 || ::syscall(SYS_pivot_root, ".", ".") != 0 ||
      ::umount2(".", MNT_DETACH) != 0 || ::chdir(empty_folder_path) != 0) {
    throw_errno("change the root folder");
  }
  for (const Mount& mount : plan) {
    if (mount.kind != MountKind::link) continue;
    std::error_code is_there;
    create_directories(fs::path{mount.path}.parent_path(), is_there);
    fs::create_symlink(mount.source, mount.path, is_there);
  }
  make_read_only(plan);
}

void start_loopback() {
  const Descriptor socket{::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  ifreq request{};
  std::string_view{"lo"}.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  if (::ioctl(socket.get(), SIOCSIFFLAGS, &request) != 0) throw_errno("start the loopback device");
}

/// Abstract Unix sockets belong to the network, and those who listen on them trust the caller's
/// uid. Since Linux 6.12, Landlock can close them to a process that keeps the network.
void close_abstract_sockets() {
  constexpr unsigned ask_for_version = 1;
  constexpr long first_with_scopes = 6;
  if (::syscall(SYS_landlock_create_ruleset, nullptr, 0, ask_for_version) < first_with_scopes)
    return;
  // As in <linux/landlock.h> of Linux 6.12, which few systems build with.
  const struct {
    std::uint64_t files = 0;
    std::uint64_t network = 0;
    std::uint64_t scopes = 1;
  } handled;
  const Descriptor rules{
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0))};
  if (!rules || ::syscall(SYS_landlock_restrict_self, rules.get(), 0) != 0) {
    throw_errno("close the abstract sockets");
  }
}

void write_setting(const char* file, const std::string& text) {
  write_all(open_file(file, O_WRONLY).get(), text, file);
}

}  // namespace

void unshare_processes() {
  const uid_t uid = ::geteuid();
  const gid_t gid = ::getegid();
  if (uid != 0) {
    if (::unshare(CLONE_NEWUSER) != 0) throw_errno("make a user namespace");
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", fmt::format("{0} {0} 1", uid));
    write_setting("/proc/self/gid_map", fmt::format("{0} {0} 1", gid));
  }
  if (::unshare(CLONE_NEWPID) != 0) throw_errno("make a PID namespace");
}

void confine(const std::vector<Mount>& plan, bool network) {
  if (::unshare(CLONE_NEWNS | CLONE_NEWIPC | (network ? 0 : CLONE_NEWNET)) != 0) {
    throw_errno("make a mount namespace");
  }
  const mode_t mask = ::umask(022);
  build_view(plan);
  ::umask(mask);
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) throw_errno("give up new privileges");
  network ? close_abstract_sockets() : start_loopback();
  install_syscall_filter();
}

}  // namespace muster::tasktracker
