#include "jobtracker/alloc/programs.h"

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/command/variables.h"
#include "common/os/spawn.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobtracker {
namespace {

constexpr std::chrono::milliseconds program_time_limit = std::chrono::minutes{1};
constexpr std::size_t max_program_output = 16 << 20;
constexpr std::size_t longest_error_text = 1000;

/// Unlike a pipe it never fills, so nobody has to serve it while the program runs.
Descriptor memory_file(std::string_view contents = {}) {
  Descriptor file{::memfd_create("muster", MFD_CLOEXEC)};
  if (!file) throw_errno("make a file in memory");
  write_all(file.get(), contents, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string contents_of(const Descriptor& file, const std::string& program) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), "the output of " + program, max_program_output);
}

std::string as_one_line(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text.substr(0, longest_error_text)};
  for (std::string line; std::getline(stream >> std::ws, line);) lines.push_back(printable(line));
  return fmt::format("{}", fmt::join(lines, "; "));
}

/// The variables of Muster and systemd, and those by which libpq reaches the store. Not all of PG*,
/// because PGI belongs to a compiler.
bool is_for_jobtracker(std::string_view name) {
  const bool names_server =
      matches_any(name, {"PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGSERVICE*",
                         "PGSYSCONFDIR", "PGLOADBALANCEHOSTS", "PGTARGETSESSIONATTRS"});
  const bool logs_in = matches_any(name, {"PGUSER", "PGPASS*", "PGSSL*", "PGGSS*", "PGKRBSRVNAME",
                                          "PGOAUTH*", "PGCHANNELBINDING", "PGREQUIRE*"});
  const bool sets_up_session =
      matches_any(name, {"PGAPPNAME", "PGCLIENTENCODING", "PGCONNECT_TIMEOUT", "PGOPTIONS"});
  return names_server || logs_in || sets_up_session ||
         matches_any(name, {"MUSTER_*", "NOTIFY_SOCKET"});
}

/// Muster's own `sbatch` would hand an allocation back to Muster.
bool is_own_stand_in(const std::filesystem::path& file) {
  const std::filesystem::path real = weakly_canonical(file);
  return real.filename() == "jobclient" || real.parent_path().native().ends_with("/muster/slurm");
}

}  // namespace

std::string Programs::find(const std::string& program) {
  const char* variable = std::getenv("PATH");
  const std::string path = variable != nullptr ? variable : "/bin:/usr/bin";
  std::istringstream folders{path};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path file =
        std::filesystem::absolute(folder.empty() ? "." : folder) / program;
    if (::access(file.c_str(), X_OK) == 0 && !is_own_stand_in(file)) return file;
  }
  throw UsageError(fmt::format(
      "{} is not on the jobtracker's PATH, {}; start the jobtracker where it can run {}", program,
      quote(path), program));
}

pid_t Programs::spawn(const Call& call, int in, int out, int err) const {
  // A manager hands the environment on to the allocation, and so to everybody's tasks.
  CStrings environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = variable_name(*entry);
    if (!is_for_jobtracker(name) && !call.hides(name)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  ResourceLimit descriptors{RLIMIT_NOFILE};
  ::getrlimit(RLIMIT_NOFILE, &descriptors.value);
  descriptors.value.rlim_cur = descriptor_limit_;
  const pid_t child = spawn_process(find(call.words[0]).c_str(), c_strings(call.words),
                                    {.streams = {in, out, err},
                                     .environment = environment.data(),
                                     .folder = folder_.c_str(),
                                     .limits = {&descriptors, 1},
                                     .reset_inherited = true});
  if (child < 0) throw_errno("run", call.words[0]);
  return child;
}

std::string Programs::run(const Call& call) const {
  const std::string& program = call.words.at(0);
  make_private_folder(folder_);
  const Descriptor out = memory_file();
  const Descriptor err = memory_file();
  const pid_t child = spawn(call, memory_file(call.input).get(), out.get(), err.get());

  const Descriptor end{static_cast<int>(::syscall(SYS_pidfd_open, child, 0))};
  if (!end) {
    const int error = errno;
    ::kill(-child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    throw std::system_error(error, std::generic_category(), "cannot wait for " + program);
  }
  std::array<pollfd, 2> events{{{end.get(), POLLIN}, {interruption_.read.get(), POLLIN}}};
  ::poll(events.data(), events.size(), static_cast<int>(program_time_limit.count()));
  const bool in_time = events[0].revents != 0;
  if (!in_time) ::kill(-child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  if (status == 0) return contents_of(out, program);

  const std::string words = as_one_line(contents_of(err, program));
  if (in_time && words.starts_with(program + ":")) throw std::runtime_error(words);
  const std::string how = !in_time            ? "did not answer in time"
                          : WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                                              : fmt::format("got signal {}", WTERMSIG(status));
  throw std::runtime_error(
      fmt::format("{} {}{}{}", program, how, words.empty() ? "" : ": ", words));
}

}  // namespace muster::jobtracker
