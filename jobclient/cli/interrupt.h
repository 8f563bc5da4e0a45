/// Ctrl-C and SIGTERM. They end `jobclient` at once, unless a command holds an Interrupt in order
/// to clean up first. There is at most one, on the main thread's stack.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <thread>

#include "jobclient/cli/exit_code.h"

namespace muster::jobclient {

/// For `main`. Also turns SIGPIPE into an error of the write that caused it.
void install_signal_handlers();

/// Whether one of those signals has come, even if no thread has handled it yet.
bool is_interrupted();

class Interrupt {
 public:
  /// On a signal, `react` runs on a thread of its own, because the main thread may be stuck in a
  /// call or a write. The process ends `timeout` after that, or at a second Ctrl-C, unless the
  /// command has returned by then.
  explicit Interrupt(std::function<void()> react, std::chrono::seconds timeout = {});
  ~Interrupt();

  /// Set once a signal has come.
  std::optional<ExitCode> exit_code() const;

 private:
  std::thread thread_;
};

}  // namespace muster::jobclient
