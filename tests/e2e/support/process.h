/// Running a program from a test, and seeing what it printed and what it left behind.
#pragma once

#include <chrono>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "common/os/file_io.h"
#include "tests/e2e/support/wait.h"

namespace muster::e2e {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Command {
  /// Muster's programs are first on the PATH.
  Words words;
  /// Laid over the test's own environment, from which every MUSTER_ variable is left out.
  std::map<std::string, std::string> env;
  std::string cwd;
  std::string input;
};

struct Result {
  std::string command;
  /// As a shell has it: the exit code, or 128 plus the signal.
  int status = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

/// A child in a process group of its own. It is killed when this object or its thread ends.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const std::string& command() const { return command_; }
  [[nodiscard]] bool running();

  /// All that it has printed so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  void signal(int number);
  /// To its whole group, as a terminal sends Ctrl-C.
  void signal_group(int number);

  /// Throws if it does not end in time.
  Result wait(std::chrono::seconds limit = patience);
  /// Sends the signal and waits.
  Result stop(int number);

 private:
  std::string command_;
  Descriptor out_;
  Descriptor err_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

Result run(const Command& command);

/// For SIGSTOP it waits until every thread has stopped: on a busy machine some run on for a while.
void send_signal(pid_t pid, int number);

/// False also for a process that has ended and has not been waited for.
bool is_alive(pid_t pid);

/// The living processes below `ancestor`. The test is a subreaper, so those below it are all that
/// it has started, also the detached and the orphaned.
std::vector<pid_t> descendants(pid_t ancestor);
std::vector<pid_t> descendants();

void kill_descendants();

std::vector<std::string> lines_of(const std::string& text);

}  // namespace muster::e2e
