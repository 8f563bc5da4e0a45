#include "tasktracker/process/process_tree.h"

#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {
namespace {

std::string proc_path(pid_t process, std::string_view entry) {
  return "/proc/" + std::to_string(process) + "/" + std::string{entry};
}

std::string read_proc(const std::string& path) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text;
  constexpr std::size_t page = 4096;
  for (ssize_t count = file ? 1 : 0; count > 0;) {
    const std::size_t used = text.size();
    text.resize(used + page);
    count = ::read(file.get(), &text[used], page);
    text.resize(used + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return text;
}

/// The sum of lines such as "RssAnon:  132 kB", in bytes; nothing if one of them is missing.
std::optional<std::uint64_t> sum_fields(const std::string& text,
                                        std::initializer_list<std::string_view> keys) {
  std::uint64_t kibibytes = 0;
  for (const std::string_view key : keys) {
    const std::size_t at = text.find(key);
    if (at == std::string::npos) return std::nullopt;
    kibibytes += std::strtoull(text.c_str() + at + key.size(), nullptr, 10);
  }
  return kibibytes << 10;
}

std::uint64_t resident_memory_of(pid_t process) {
  return sum_fields(read_proc(proc_path(process, "status")), {"\nRssAnon:", "\nRssShmem:"})
      .value_or(0);
}

}  // namespace

void adopt_orphans() {
  const std::string self = std::to_string(::getpid());
  if (std::error_code error; std::filesystem::read_symlink("/proc/self", error) != self) {
    throw std::runtime_error("/proc does not show this PID namespace; mount one that does");
  }
  if (::access("/proc/thread-self/children", R_OK) != 0) {
    throw std::runtime_error(
        "/proc does not list a process's children; use a kernel with CONFIG_PROC_CHILDREN");
  }
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("become a subreaper");
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread{proc_path(parent, "task"), gone}, end;
       thread != end; thread.increment(gone)) {
    const std::string list = read_proc(thread->path().native() + "/children");
    char* rest = nullptr;
    for (long child = std::strtol(list.c_str(), &rest, 10); child > 0;
         child = std::strtol(rest, &rest, 10)) {
      children.push_back(static_cast<pid_t>(child));
    }
  }
  return children;
}

std::vector<pid_t> with_descendants(std::vector<pid_t> roots) {
  for (std::size_t next = 0; next < roots.size(); ++next) {
    const std::vector<pid_t> children = children_of(roots[next]);
    roots.insert(roots.end(), children.begin(), children.end());
  }
  return roots;
}

std::string name_of_process(pid_t process) {
  const std::string line = read_proc(proc_path(process, "comm"));
  return line.substr(0, line.rfind('\n'));
}

std::uint64_t resident_memory(const std::vector<pid_t>& processes) {
  std::uint64_t bytes = 0;
  for (const pid_t process : processes) bytes += resident_memory_of(process);
  return bytes;
}

std::uint64_t take_peak_memory(pid_t process) {
  const auto peak = sum_fields(read_proc(proc_path(process, "status")), {"\nVmHWM:"});
  const Descriptor control{::open(proc_path(process, "clear_refs").c_str(), O_WRONLY | O_CLOEXEC)};
  constexpr char reset_peak = '5';
  [[maybe_unused]] const ssize_t written = ::write(control.get(), &reset_peak, 1);
  return peak.value_or(0);
}

std::uint64_t proportional_memory(const std::vector<pid_t>& processes) {
  std::uint64_t bytes = 0;
  for (const pid_t process : processes) {
    // A setuid program, for one, hides its map.
    const auto share =
        sum_fields(read_proc(proc_path(process, "smaps_rollup")), {"\nPss_Anon:", "\nPss_Shmem:"});
    bytes += share ? *share : resident_memory_of(process);
  }
  return bytes;
}

}  // namespace muster::tasktracker
