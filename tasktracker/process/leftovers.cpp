#include "tasktracker/process/leftovers.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/process/process_tree.h"

namespace muster::tasktracker {
namespace {

constexpr Duration shortest_pause = std::chrono::milliseconds{2};
constexpr Duration longest_pause = std::chrono::milliseconds{250};
constexpr std::size_t most_named = 3;

std::string names_of(const std::vector<pid_t>& processes) {
  std::set<std::string> names;
  for (const pid_t process : processes) {
    if (names.size() == most_named) return fmt::format("{}, ...", fmt::join(names, ", "));
    names.insert(muster::quote(name_of_process(process)));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::string Leftovers::check(Instant now) {
  // A daemon is an orphan in a session of its own. A process whose parent lives is not one,
  // whatever its session.
  std::vector<pid_t> daemons;
  std::vector<pid_t> others;
  for (const pid_t orphan : children_of(::getpid())) {
    (::getsid(orphan) == ::getsid(0) ? others : daemons).push_back(orphan);
  }
  if (!others.empty()) std::erase(daemons, agent_);
  for (const pid_t process : with_descendants(std::move(daemons))) {
    if (::kill(process, SIGKILL) != 0 && errno == EPERM) others.push_back(process);
  }

  due_ = now + std::clamp<Duration>((now - since_) / 2, shortest_pause, longest_pause);
  if (now >= until_) return names_of(with_descendants(std::move(others)));
  due_ = std::min(due_, until_);
  return {};
}

}  // namespace muster::tasktracker
