#include "tests/e2e/support/process.h"

#include <csignal>
#include <ostream>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text/text.h"

namespace muster::e2e {
namespace {

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

Descriptor memory_file(std::string_view contents, int flags) {
  const Descriptor file{::memfd_create("e2e", MFD_CLOEXEC)};
  if (!file) throw_errno("make a file in memory");
  write_all(file.get(), contents, "a file in memory");
  return open_file(path_of(file), flags);
}

Words environment_for(const Command& command) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const auto equals = text.find('=');
    if (!text.starts_with("MUSTER_")) variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
  variables["PATH"] = MUSTER_BIN_DIR ":" + variables["PATH"] + ":/usr/sbin";
  for (const auto& [name, value] : command.env) variables[name] = value;

  Words entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Whatever the test has inherited or set, the child starts as it would from a terminal.
void reset_signals() {
  for (int number = 1; number < SIGRTMIN; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

struct Status {
  char state = 0;
  pid_t parent = 0;
};

/// Of the process or thread with that folder in /proc. Nothing if it has ended.
std::optional<Status> status_in(const std::filesystem::path& folder) {
  try {
    const auto stat = read_file(folder / "stat");
    std::istringstream fields{stat.substr(stat.rfind(')') + 1)};
    Status status;
    fields >> status.state >> status.parent;
    return fields && status.state != 'Z' && status.state != 'X' ? std::optional{status}
                                                                : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::optional<pid_t> parent_of(pid_t pid) {
  const auto status = status_in(fmt::format("/proc/{}", pid));
  return status ? std::optional{status->parent} : std::nullopt;
}

bool has_running_thread(pid_t pid) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread{fmt::format("/proc/{}/task", pid), gone};
       thread != end(thread); thread.increment(gone)) {
    const auto status = status_in(*thread);
    if (status && status->state != 'T' && status->state != 't') return true;
  }
  return false;
}

std::string shortened(const std::string& text) {
  constexpr std::size_t longest = 3000;
  if (text.size() <= longest) return text;
  return fmt::format("{}... ({} bytes)", printable(text.substr(0, longest)), text.size());
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << shortened(result.command) << "\nexit status: " << result.status
                << "\nstdout: " << shortened(result.out) << "\nstderr: " << shortened(result.err);
}

Process::Process(const Command& command)
    : command_{shell_join(command.words)},
      out_{memory_file("", O_WRONLY | O_APPEND)},
      err_{memory_file("", O_WRONLY | O_APPEND)} {
  const auto input = memory_file(command.input, O_RDONLY);
  auto words = command.words;
  auto environment = environment_for(command);
  auto word_pointers = pointers_to(words);
  auto environment_pointers = pointers_to(environment);

  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_ = ::fork();
  if (pid_ < 0) throw_errno("start", command_);
  ::setpgid(pid_, pid_);  // In both processes, so that it holds whichever runs first.
  if (pid_ > 0) return;

  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  reset_signals();
  ::dup2(input.get(), STDIN_FILENO);
  ::dup2(out_.get(), STDOUT_FILENO);
  ::dup2(err_.get(), STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  environ = environment_pointers.data();
  if (command.cwd.empty() || ::chdir(command.cwd.c_str()) == 0) {
    ::execvp(word_pointers[0], word_pointers.data());
  }
  ::perror(word_pointers[0]);
  ::_exit(127);
}

Process::~Process() {
  if (!running()) return;
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return !status_;
}

std::string Process::out() const { return read_file(path_of(out_)); }

std::string Process::err() const { return read_file(path_of(err_)); }

void Process::signal(int number) {
  if (running()) send_signal(pid_, number);
}

void Process::signal_group(int number) {
  if (running()) ::kill(-pid_, number);
}

Result Process::wait(std::chrono::seconds limit) {
  try {
    wait_until(shortened(command_) + " ends", [this] { return !running(); }, limit);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}\nstderr: {}", error.what(), shortened(err())));
  }
  return {command_, *status_, out(), err()};
}

Result Process::stop(int number) {
  signal(number);
  return wait();
}

Result run(const Command& command) { return Process{command}.wait(); }

void send_signal(pid_t pid, int number) {
  ::kill(pid, number);
  if (number == SIGSTOP) wait_until("it has stopped", [pid] { return !has_running_thread(pid); });
}

bool is_alive(pid_t pid) { return parent_of(pid).has_value(); }

std::vector<pid_t> descendants(pid_t ancestor) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
    const auto name = entry.path().filename().string();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    const pid_t pid = std::stoi(name);
    if (const auto parent = parent_of(pid)) children.emplace(*parent, pid);
  }

  std::vector<pid_t> found{ancestor};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = children.equal_range(found[next]);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
  }
  found.erase(found.begin());
  return found;
}

std::vector<pid_t> descendants() { return descendants(::getpid()); }

void kill_descendants() {
  wait_until("all processes of the test have ended", [] {
    const auto living = descendants();
    for (const pid_t pid : living) ::kill(pid, SIGKILL);
    return living.empty();
  });
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace muster::e2e
