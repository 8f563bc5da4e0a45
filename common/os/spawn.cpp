#include "common/os/spawn.h"

#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace muster {
namespace {

/// Runs in the child, on the parent's memory, so it only makes system calls. Returns on failure.
void set_up_and_exec(const char* program, const CStrings& argv, const ChildSetup& setup) {
  if (setup.group == ChildSetup::Group::own) ::setpgid(0, 0);
  if (setup.group == ChildSetup::Group::own_session) ::setsid();
  for (int target = 0; const int stream : setup.streams) {
    // dup2() onto the same number would leave close-on-exec set.
    if ((stream == target ? ::fcntl(stream, F_SETFD, 0) : ::dup2(stream, target)) < 0) return;
    ++target;
  }
  if (setup.reset_inherited) {
    ::closefrom(STDERR_FILENO + 1);
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  }
  if (setup.dies_with_caller) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const ResourceLimit& limit : setup.limits) ::setrlimit(limit.resource, &limit.value);
  sigset_t blocked;
  setup.block_signals ? ::sigfillset(&blocked) : ::sigemptyset(&blocked);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
  if (setup.folder != nullptr && ::chdir(setup.folder) != 0) return;
  // execvpe() would also give a script that has no "#!" line to /bin/sh.
  const auto exec = std::strchr(program, '/') != nullptr ? ::execve : ::execvpe;
  exec(program, const_cast<char* const*>(argv.data()), const_cast<char* const*>(setup.environment));
}

}  // namespace

CStrings c_strings(const std::vector<std::string>& strings) {
  CStrings pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn_process(const char* program, const CStrings& argv, const ChildSetup& setup) {
  // Signals stay blocked until the child has reset its handlers and left the caller's group.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  if (setup.reset_inherited) ::pthread_sigmask(SIG_SETMASK, &all, &before);
  volatile int error = 0;
  // NOLINTNEXTLINE(bugprone-unsafe-functions): the child makes only system calls.
  const pid_t child = ::vfork();
  if (child == 0) {
    set_up_and_exec(program, argv, setup);
    error = errno;
    ::_exit(127);
  }
  if (child < 0) error = errno;
  if (setup.reset_inherited) ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) return child;
  if (child > 0) ::waitpid(child, nullptr, 0);
  errno = error;
  return -1;
}

}  // namespace muster
