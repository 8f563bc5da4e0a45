#include "tasktracker/process/spawn.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/text/text.h"
#include "tasktracker/process/attempt_error.h"

namespace muster::tasktracker {
namespace {

CStrings merge_environment(const std::vector<std::string>& job,
                           const std::vector<std::string>& task) {
  CStrings merged;
  merged.reserve(job.size() + task.size() + 1);
  std::vector<std::string_view> taken;
  taken.reserve(task.size());
  for (const std::string& entry : task) taken.emplace_back(entry.data(), entry.find('=') + 1);
  for (const std::string& entry : job) {
    const auto replaces = [&entry](std::string_view name) { return entry.starts_with(name); };
    if (std::ranges::none_of(taken, replaces)) merged.push_back(entry.c_str());
  }
  for (const std::string& entry : task) merged.push_back(entry.c_str());
  merged.push_back(nullptr);
  return merged;
}

std::string_view search_path(const CStrings& environment) {
  constexpr std::string_view name = "PATH=";
  for (const char* entry : environment) {
    if (entry && std::strncmp(entry, name.data(), name.size()) == 0) return entry + name.size();
  }
  return default_search_path;
}

/// A space in the program's name usually means that the user gave a whole command line as one word.
std::string shell_hint(const std::string& program) {
  if (struct stat file{}; ::stat(program.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
    return "; for the file in its folder, write ./" + muster::printable(program);
  }
  return program.find(' ') == std::string::npos ? "" : "; for a command line, use --shell or sh -c";
}

/// Searches the task's PATH, where execvpe() would search the runner's. If no match is executable,
/// returns the first match, so that the error says why it cannot be run.
std::string find_program(const std::string& name, const CStrings& environment) {
  if (name.find('/') != std::string::npos) return name;
  const std::string_view folders = search_path(environment);
  std::string refused;
  for (std::size_t start = 0; start <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', start), folders.size());
    std::string path =
        fmt::format("{}/{}", end == start ? "." : folders.substr(start, end - start), name);
    start = end + 1;
    struct stat file{};
    if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    if (::access(path.c_str(), X_OK) == 0) return path;
    if (refused.empty()) refused = std::move(path);
  }
  if (!refused.empty()) return refused;
  throw std::runtime_error(fmt::format("cannot run {}: not found in the task's PATH{}",
                                       muster::quote(name), shell_hint(name)));
}

std::string first_line(const std::string& path) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  std::string line(256, '\0');
  line.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::read(file.get(), line.data(), line.size()), 0)));
  return line.substr(0, line.find('\n'));
}

/// Replaces the errors of exec that mislead, such as ENOENT for a missing interpreter.
std::string explain_failure(const std::string& path, int error) {
  struct stat file{};
  if (::stat(path.c_str(), &file) == 0) {
    if (S_ISDIR(file.st_mode)) return std::strerror(EISDIR);
    if (error == EACCES && (file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0) {
      return "Permission denied; it is not marked executable (chmod +x)";
    }
    if (error == ENOENT) {
      const std::string line = first_line(path);
      if (!line.starts_with("#!")) return "the loader that it was built for is missing";
      return fmt::format("its interpreter {} is missing{}", muster::quote(line.substr(2)),
                         line.ends_with('\r') ? "; the script has Windows line endings" : "");
    }
  }
  return fmt::format("{}{}", std::strerror(error), error == ENOENT ? shell_hint(path) : "");
}

}  // namespace

pid_t spawn_task(const std::vector<std::string>& argv, const std::vector<std::string>& job_env,
                 const std::vector<std::string>& task_env, std::array<int, 3> streams,
                 const SpawnOptions& options) {
  const auto& [executable, limits, shell, group] = options;
  const CStrings environment = merge_environment(job_env, task_env);
  const std::string path = executable.empty() ? find_program(argv.at(0), environment) : executable;
  CStrings words = c_strings(argv);
  const ChildSetup setup{
      .streams = streams, .environment = environment.data(), .group = group, .limits = limits};

  pid_t process = spawn_process(path.c_str(), words, setup);
  int error = errno;
  if (process < 0 && error == ENOEXEC && first_line(path).find('\0') == std::string::npos) {
    words.front() = path.c_str();
    words.insert(words.begin(), shell);
    process = spawn_process(shell, words, setup);
    error = errno;
  }
  if (process > 0) return process;
  // Every user can see this message, so it does not name the folder that the job's PATH gave.
  const std::string message =
      fmt::format("cannot run {}: {}", muster::quote(executable.empty() ? argv[0] : executable),
                  explain_failure(path, error));
  if (is_exhaustion(error)) throw AttemptError(FaultOf::machine, message);
  if (error == E2BIG) throw AttemptError(FaultOf::task, message);
  throw std::runtime_error(message);
}

}  // namespace muster::tasktracker
