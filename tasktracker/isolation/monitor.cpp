#include "tasktracker/isolation/monitor.h"

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <stdexcept>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/paths.h"
#include "common/os/random.h"
#include "common/os/spawn.h"
#include "tasktracker/isolation/account.h"
#include "tasktracker/isolation/confinement.h"
#include "tasktracker/isolation/mount_plan.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/confined_task.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/process/packet.h"
#include "tasktracker/process/process_tree.h"
#include "tasktracker/process/runner.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr const char* running_program = "/proc/self/exe";
/// For a runner to remove its files, once the daemon has gone.
constexpr unsigned seconds_to_clean_up = 2;

void report_failure(const std::exception& error) {
  const HelperReply reply{.error = error.what(),
                          .fault = fault_of(error, FaultOf::machine_for_job)};
  send_packet(STDIN_FILENO, ipc::to_binary(reply));
}

/// A confined process starts from the read-only copy in its view. Through /proc/self/exe it could
/// otherwise change a program file that its uid owns.
std::string program_for_confined(uid_t uid) {
  std::error_code replaced;
  const fs::path file = fs::read_symlink(running_program);
  if (equivalent(file, running_program, replaced)) return file;
  if (struct stat old{}; ::stat(running_program, &old) == 0 && old.st_uid != uid) {
    return running_program;
  }
  throw std::runtime_error("the tasktracker's program has been replaced; restart the tasktracker");
}

class Monitor {
 public:
  Monitor(const SpawnerSettings& settings, const UsersFolder& users, const SpawnRequest& request)
      : settings_(settings), users_(users), request_(request) {}
  ~Monitor() {
    if (!tmp_.empty()) users_.remove(tmp_);
  }
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  pid_t start_child();
  void wait_for_end(pid_t child, const Descriptor& lifeline) const;

 private:
  bool is_runner() const { return request_.action == SpawnAction::runner; }
  bool is_confined() const { return request_.account.empty(); }
  uid_t uid() const { return account_ ? account_->uid : ::geteuid(); }
  fs::path workspace() const {
    return workspace_in(users_.path(), request_.tenant, request_.workspace);
  }

  void make_folders();
  std::vector<Mount> mounts() const;
  std::vector<std::string> environment() const;
  void become_child() const;

  const SpawnerSettings& settings_;
  const UsersFolder& users_;
  const SpawnRequest& request_;
  std::optional<Account> account_;  ///< None if the uid stays the same.
  std::string tmp_;
};

pid_t Monitor::start_child() {
  if (!is_confined()) {
    account_ = allowed_account(request_.account, settings_.allowed_accounts);
  } else if (::geteuid() == 0) {
    account_ = nobody();
  }
  if (request_.tenant != 0) make_folders();
  adopt_orphans();
  if (is_confined()) unshare_processes();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("start a process");
  if (child > 0) return child;
  try {
    become_child();
  } catch (const std::exception& error) {
    report_failure(error);
  }
  std::_Exit(EXIT_FAILURE);
}

/// In an account's folder root touches nothing, since its owner could plant links there.
void Monitor::make_folders() {
  users_.make_for(std::to_string(request_.tenant), uid());
  if (!is_confined() || !is_runner()) return;
  users_.make_for(workspace_in({}, request_.tenant, request_.workspace), uid());
  users_.make_for(tmp_ = "tmp." + random_hex(6), uid());
}

std::vector<Mount> Monitor::mounts() const {
  std::vector<Mount> mounts;
  const auto add = [&mounts](MountKind kind, const fs::path& path) {
    mounts.push_back({kind, path, path});
  };
  for (const std::string& path : request_.hidden) expose(mounts, path, MountKind::hidden);
  for (const Mount& mount : settings_.mounts) {
    // What has gone since the start is left out, and what is hidden may have appeared only now.
    if (mount.kind == MountKind::hidden) {
      expose(mounts, mount.path, mount.kind);
    } else if (std::error_code gone;
               mount.kind == MountKind::link || fs::exists(mount.path, gone)) {
      mounts.push_back(mount);
    }
  }
  if (request_.tenant == 0) return mounts;
  add(MountKind::hidden, users_.path());
  add(MountKind::writable, is_runner() ? workspace() : workspace().parent_path());
  if (!is_runner()) return mounts;

  add(MountKind::read_only, umbilical_in(users_.path()).parent_path());
  for (const fs::path device : request_.devices) {
    if (lies_in(device, "/dev") && is_character_file(device)) add(MountKind::writable, device);
  }
  for (Mount& mount : private_mounts(users_.path() / tmp_)) mounts.push_back(std::move(mount));
  return mounts;
}

/// A runner gives these to a task whose job lacks them, all but the last.
std::vector<std::string> Monitor::environment() const {
  const Account login =
      is_confined() ? Account{.name = request_.user, .home = empty_folder_path, .shell = "/bin/sh"}
                    : account_.value();
  std::vector<std::string> entries{"HOME=" + login.home, "LOGNAME=" + login.name,
                                   "SHELL=" + login.shell, "USER=" + login.name};
  if (const char* libraries = std::getenv("LD_LIBRARY_PATH")) {
    entries.push_back(std::string{"LD_LIBRARY_PATH="} + libraries);
  }
  return entries;
}

void Monitor::become_child() const {
  ::setsid();
  const std::string program = is_confined() ? program_for_confined(uid()) : running_program;
  if (is_confined()) confine(plan_mounts(mounts()), settings_.network);
  if (account_) become(*account_);
  std::vector<std::string> argv{file_helper_name};
  if (is_runner()) argv = {runner_name, std::to_string(settings_.descriptor_limit), workspace()};
  const std::vector<std::string> entries = environment();
  ::execve(program.c_str(), const_cast<char* const*>(c_strings(argv).data()),
           const_cast<char* const*>(c_strings(entries).data()));
  throw_errno("run the tasktracker's program as", account_ ? account_->name : request_.user);
}

void Monitor::wait_for_end(pid_t child, const Descriptor& lifeline) const {
  sigset_t awaited;
  ::sigemptyset(&awaited);
  ::sigaddset(&awaited, SIGCHLD);
  ::sigaddset(&awaited, SIGALRM);
  const Descriptor signals{::signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK)};
  std::array<pollfd, 3> sources{
      {{signals.get(), POLLIN}, {STDIN_FILENO, POLLRDHUP}, {lifeline.get(), POLLIN}}};
  for (std::size_t watched = sources.size(); signals;) {
    int status = 0;
    for (pid_t process = 0; (process = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (process != child) continue;
      if (!WIFSTOPPED(status)) return;
      ::kill(child, SIGCONT);  // A task can stop its parent.
    }
    ::poll(sources.data(), watched, -1);
    signalfd_siginfo signal{};
    if (::read(signals.get(), &signal, sizeof signal) > 0 && signal.ssi_signo == SIGALRM) return;
    if (watched > 1 && (sources[1].revents | sources[2].revents) != 0) {
      if (!is_runner()) return;
      watched = 1;
      ::alarm(seconds_to_clean_up);
    }
  }
}

/// Signals only its own children, whose pids cannot have been reused. Theirs become its own.
void kill_all_below() {
  do {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
    for (const pid_t child : children_of(::getpid())) ::kill(child, SIGKILL);
  } while (::wait(nullptr) > 0);
}

}  // namespace

void run_monitor(const SpawnerSettings& settings, const UsersFolder& users,
                 const SpawnRequest& request, const Descriptor& lifeline) noexcept {
  try {
    ::prctl(PR_SET_NAME, "muster-monitor");
    std::signal(SIGCHLD, SIG_DFL);
    Monitor monitor{settings, users, request};
    monitor.wait_for_end(monitor.start_child(), lifeline);
    kill_all_below();
  } catch (const std::exception& error) {
    report_failure(error);
  }
}

}  // namespace muster::tasktracker
