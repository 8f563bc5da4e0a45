#include "jobclient/slurm/step_processes.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/os/spawn.h"
#include "common/os/system_time.h"
#include "jobclient/slurm/jobs.h"

namespace muster::slurm {
namespace {

constexpr std::size_t longest_step_line = 64 << 10;

/// One stream of one process. Only whole lines are written, so that those of two do not mix.
struct LinePump {
  /// Reads once.
  void pump() {
    std::array<char, longest_step_line> bytes{};
    const ssize_t count = ::read(from.get(), bytes.data(), bytes.size());
    if (count <= 0) return finish();
    held.append(bytes.data(), static_cast<std::size_t>(count));
    write(held.size() > longest_step_line ? held.size() : held.rfind('\n') + 1);
  }

  /// What the process left behind may hold the pipe open.
  void drain() {
    for (int waiting = 0; from && ::ioctl(from.get(), FIONREAD, &waiting) == 0 && waiting > 0;)
      pump();
    finish();
  }

  void finish() {
    if (!label.empty() && !held.empty()) held += '\n';
    write(held.size());
    from.reset();
  }

  void write(std::size_t size) {
    std::string text;
    for (const char byte : std::string_view{held}.substr(0, size)) {
      if (std::exchange(at_line_start, byte == '\n')) text += label;
      text += byte;
    }
    held.erase(0, size);
    try {
      write_all(to, text, "the step's output");
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::broken_pipe) throw;
      from.reset();  // So the process gets SIGPIPE, as it would have without us.
    }
  }

  Descriptor from;
  int to = -1;
  std::string label;
  std::string held;
  bool at_line_start = true;
};

void copy_input(const std::function<std::string()>& read, std::vector<Descriptor> pipes) {
  try {
    for (std::string piece; !pipes.empty() && !(piece = read()).empty();) {
      std::erase_if(pipes, [&piece](const Descriptor& pipe) {
        return ::write(pipe.get(), piece.data(), piece.size()) < 0;
      });
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "srun: error: {}\n", error.what());
    // The pipes stay open, or the processes would take this for the end of their input.
    for (Descriptor& pipe : pipes) static_cast<void>(pipe.release());
    ::kill(::getpid(), SIGTERM);
  }
}

/// When a tasktracker stops an attempt, its runner signals every process itself.
bool has_reached_all(const signalfd_siginfo& signal) {
  if (signal.ssi_code != SI_USER) return false;
  try {
    return read_file(fmt::format("/proc/{}/comm", signal.ssi_pid)) == "muster-runner\n";
  } catch (const std::system_error&) {
    return false;
  }
}

class RunningStep {
 public:
  RunningStep(const std::vector<StepProcess>& processes, StepRules rules)
      : rules_(std::move(rules)) {
    std::signal(SIGCHLD, SIG_DFL);
    sigset_t signals;
    ::sigfillset(&signals);
    for (const int own : {SIGPIPE, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
      ::sigdelset(&signals, own);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    signals_.reset(::signalfd(-1, &signals, SFD_CLOEXEC));
    if (rules_.time_limit) deadline_ = now().instant + *rules_.time_limit;

    std::vector<Descriptor> inputs;
    try {
      for (const StepProcess& process : processes) start(process, processes.size() > 1, inputs);
    } catch (const std::exception&) {
      signal_all(SIGKILL);
      throw;
    }
    if (!inputs.empty()) std::thread{copy_input, rules_.read_input, std::move(inputs)}.detach();
  }

  int run() {
    while (!running_.empty()) {
      std::vector<pollfd> sources;
      sources.reserve(pumps_.size() + 1);
      for (const LinePump& pump : pumps_) sources.push_back({pump.from.get(), POLLIN});
      sources.push_back({signals_.get(), POLLIN});
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(
          std::min<Duration>(deadline_ - now().instant, std::chrono::hours{1}));
      ::poll(sources.data(), sources.size(),
             static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
      for (std::size_t place = 0; place < pumps_.size(); ++place) {
        if (sources[place].revents != 0) pumps_[place].pump();
      }
      if (sources.back().revents != 0) take_signal();
      if (now().instant >= deadline_) stop();
    }
    std::ranges::for_each(pumps_, &LinePump::drain);
    fmt::print(stderr, "{}", failures_);
    return status_;
  }

 private:
  void start(const StepProcess& process, bool has_company, std::vector<Descriptor>& inputs) {
    std::vector<Descriptor> its_ends;
    ChildSetup setup{.streams = {STDIN_FILENO, process.output[0], process.output[1]},
                     .reset_inherited = true,
                     .dies_with_caller = true};
    if (!process.reads_input) {
      setup.streams[0] = its_ends.emplace_back(open_file("/dev/null", O_RDONLY)).get();
    } else if (rules_.read_input) {
      Pipe pipe = make_pipe();
      setup.streams[0] = its_ends.emplace_back(std::move(pipe.read)).get();
      inputs.push_back(std::move(pipe.write));
    }
    for (std::size_t stream = 0; stream < 2 && (has_company || !process.label.empty()); ++stream) {
      Pipe pipe = make_pipe();
      setup.streams.at(stream + 1) = its_ends.emplace_back(std::move(pipe.write)).get();
      pumps_.push_back({std::move(pipe.read), process.output.at(stream), process.label});
    }
    const pid_t child = spawn_process(process.argv.front().c_str(), c_strings(process.argv), setup);
    if (child < 0) throw_errno("start", process.name);
    running_[child] = process.name;
  }

  void take_signal() {
    signalfd_siginfo signal{};
    if (::read(signals_.get(), &signal, sizeof signal) != sizeof signal) return;
    if (signal.ssi_signo != SIGCHLD) {
      if (!has_reached_all(signal)) signal_all(static_cast<int>(signal.ssi_signo));
      return;
    }
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto ended = running_.extract(child);
      if (!ended) continue;
      ::kill(-child, SIGKILL);  // What it leaves behind would use the room of the next step.
      note_end(ended.mapped(), status);
    }
  }

  void note_end(const std::string& name, int status) {
    const bool exited = WIFEXITED(status);
    status_ = std::max(status_, exited ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    if (rules_.time_after_first_end)
      deadline_ = std::min(deadline_, now().instant + *rules_.time_after_first_end);
    if (status == 0) return;
    failures_ += fmt::format("srun: error: {}: {}\n", name,
                             exited ? fmt::format("Exited with exit code {}", WEXITSTATUS(status))
                                    : ::strsignal(WTERMSIG(status)));
    if (rules_.stops_at_failure && !is_stopping_) stop();
  }

  void stop() {
    signal_all(std::exchange(is_stopping_, true) ? SIGKILL : SIGTERM);
    rules_.time_after_first_end.reset();
    deadline_ = now().instant + kill_wait;
  }

  void signal_all(int signal) const {
    for (const auto& [child, name] : running_) ::kill(-child, signal);
  }

  StepRules rules_;
  Descriptor signals_;
  std::map<pid_t, std::string> running_;
  std::vector<LinePump> pumps_;
  Instant deadline_ = Instant::max();
  bool is_stopping_ = false;
  int status_ = 0;
  std::string failures_;
};

}  // namespace

int run_step_processes(const std::vector<StepProcess>& processes, StepRules rules) {
  return RunningStep{processes, std::move(rules)}.run();
}

}  // namespace muster::slurm
