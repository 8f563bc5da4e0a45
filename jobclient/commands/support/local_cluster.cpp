#include "jobclient/commands/support/local_cluster.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/spawn.h"
#include "jobclient/cli/exit_code.h"

namespace muster::jobclient {
namespace {

namespace fs = std::filesystem;

/// The supervisor's report starts with one of these. The folder or the reason follows.
constexpr char report_ready = '+';
constexpr char report_failed = '-';

constexpr int check_interval_ms = 500;
constexpr int lock_period_ms = 20;
constexpr int lock_timeout_ms = 5000;

/// Runs `daemon --detach`, which returns when the daemon is ready, and gives the daemon's pid.
pid_t start_daemon(const std::string& daemon, std::vector<std::string> arguments) {
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path() / daemon;
  arguments.insert(arguments.begin(), {program.string(), "--detach"});
  Pipe output = make_pipe();
  const Descriptor null = open_file("/dev/null", O_RDONLY);
  const pid_t starter =
      spawn_process(program.c_str(), c_strings(arguments),
                    {.streams = {null.get(), output.write.get(), output.write.get()},
                     .group = ChildSetup::Group::inherited});
  if (starter < 0) throw_errno("run", program);

  output.write.reset();
  std::string printed = read_all(output.read.get(), daemon);
  int status = 0;
  waitpid(starter, &status, 0);
  while (printed.ends_with('\n')) printed.pop_back();
  if (status != 0)
    throw std::runtime_error(printed.empty() ? daemon + " died at its start" : printed);
  return std::stoi(printed.substr(printed.rfind('\n') + 1));  // Warnings may come first.
}

/// Leaves the child unreaped, so that its pid cannot become another process's.
bool has_exited(pid_t child) {
  siginfo_t exit{};
  return waitid(P_PID, static_cast<id_t>(child), &exit, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         exit.si_pid != 0;
}

/// Runs in the supervisor process: starts the daemons, waits for the client to go, and cleans up.
class Supervisor {
 public:
  explicit Supervisor(const std::string& kept_folder) : folder_(kept_folder) {
    setsid();  // Out of reach of Ctrl-C, and of a SIGKILL to the client's process group.
    prctl(PR_SET_NAME, "muster-local");
    prctl(PR_SET_CHILD_SUBREAPER, 1);  // The detached daemons, and their orphans, become ours.
    std::signal(SIGCHLD, SIG_DFL);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int /*signal*/) {});
  }

  void run(int link, std::vector<std::string> tasktracker_flags) {
    std::string report;
    try {
      start(std::move(tasktracker_flags));
      report = report_ready + folder_;
    } catch (const std::exception& error) {
      report = report_failed + std::string(error.what());
    }
    send(link, report.data(), report.size(), MSG_NOSIGNAL);
    shutdown(link, SHUT_WR);
    // With a daemon gone the job would wait for ever; with both gone the client gives up.
    pollfd hang_up{.fd = link, .events = POLLIN};
    while (poll(&hang_up, 1, check_interval_ms) <= 0 &&
           std::ranges::none_of(daemons_, has_exited)) {
    }

    // What the jobtracker has said is on disk. The tasktracker's runners end the tasks when it
    // dies.
    for (const pid_t daemon : daemons_) kill(daemon, SIGKILL);
    while (wait(nullptr) > 0) continue;
    if (is_temporary_) remove_tree(folder_);
  }

 private:
  void make_temporary_folder() {
    const char* chosen = std::getenv("TMPDIR");
    const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
    std::string folder = parent / "muster-local-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw_errno("make a temporary folder in", parent);
    folder_ = folder;
    is_temporary_ = true;
  }

  /// The supervisor of a client that has just died may still be at work in it.
  void lock_kept_folder() {
    make_private_folder(folder_);
    lock_ = open_file(folder_ + "/supervisor.lock", O_RDWR | O_CREAT);
    for (int waited_ms = 0; flock(lock_.get(), LOCK_EX | LOCK_NB) != 0;
         waited_ms += lock_period_ms) {
      if (waited_ms >= lock_timeout_ms) throw std::runtime_error("another program uses " + folder_);
      poll(nullptr, 0, lock_period_ms);
    }
  }

  void start(std::vector<std::string> flags) {
    folder_.empty() ? make_temporary_folder() : lock_kept_folder();
    daemons_.push_back(start_daemon("jobtracker", {"--dir", folder_, "--listen", "off"}));
    flags.insert(flags.end(), {"--dir", folder_, "--work-dir", folder_ + "/work", "--trust-users"});
    daemons_.push_back(start_daemon("tasktracker", std::move(flags)));
  }

  std::string folder_;
  bool is_temporary_ = false;
  Descriptor lock_;
  std::vector<pid_t> daemons_;
};

}  // namespace

LocalCluster::LocalCluster(std::optional<std::int64_t> cpus, bool hand_out_gpus,
                           const std::string& kept_folder) {
  std::vector<std::string> flags;
  if (cpus) flags.push_back(fmt::format("--cpus={}", *cpus));
  if (!hand_out_gpus) flags.emplace_back("--resource=gpu:0");
  std::array<int, 2> link{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link.data()) != 0) {
    throw_errno("start a local cluster");
  }
  supervisor_ = fork();
  if (supervisor_ < 0) throw_errno("start a local cluster");
  if (supervisor_ == 0) {
    close(link[0]);
    Supervisor(kept_folder).run(link[1], std::move(flags));
    _exit(0);
  }
  close(link[1]);
  link_.reset(link[0]);

  const std::string report = read_all(link_.get(), "the local cluster's supervisor");
  if (!report.starts_with(report_ready)) {
    stop_supervisor();
    throw CommandFailure(ExitCode::no_service,
                         fmt::format("cannot start a local cluster: {}",
                                     report.empty() ? "its supervisor died" : report.substr(1)));
  }
  dir_ = report.substr(1);
}

LocalCluster::~LocalCluster() { stop_supervisor(); }

void LocalCluster::stop_supervisor() {
  link_.reset();
  waitpid(supervisor_, nullptr, 0);
}

}  // namespace muster::jobclient
