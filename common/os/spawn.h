/// Starts a child process, by `vfork` and `exec`. For any thread. `posix_spawn` does the same, but
/// sets no resource limits, and always maps a stack and queries the handlers of 64 signals.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <sys/resource.h>
#include <unistd.h>

namespace muster {

/// An argument list or an environment as `exec` takes it: the last entry is null.
using CStrings = std::vector<const char*>;

/// The result points into `strings`.
CStrings c_strings(const std::vector<std::string>& strings);

struct ResourceLimit {
  int resource = 0;
  rlimit value{};
};

struct ChildSetup {
  enum class Group : std::uint8_t { inherited, own, own_session };

  std::array<int, 3> streams{};  ///< Become its descriptors 0 to 2.
  const char* const* environment = environ;
  Group group = Group::own;
  const char* folder = nullptr;  ///< Null: the caller's.
  std::span<const ResourceLimit> limits;
  /// Closes all other descriptors and gives every signal its default action, at the cost of some 70
  /// system calls. Without it, a signal handler of the caller may run in the child, on the caller's
  /// memory.
  bool reset_inherited = false;
  bool dies_with_caller = false;  ///< By SIGKILL, when the calling thread ends.
  bool block_signals = false;     ///< It starts with all signals blocked, or else with none.
};

/// A `program` with no slash is searched on the caller's PATH. Returns the child's pid, or -1 with
/// `errno` set if the program could not be started.
pid_t spawn_process(const char* program, const CStrings& argv, const ChildSetup& setup);

}  // namespace muster
