/// A runner: the small, single-threaded process behind one busy slot. It is the tasktracker's own
/// program under another name, and runs one attempt at a time for the daemon on its stdin.
#pragma once

#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// Its argv[0], by which `main` knows it. It differs from the daemon's name, so that
/// `pkill -9 tasktracker` leaves the runners to clean up.
inline constexpr const char* runner_name = "muster-runner";

/// Past this, a worker's processes that have had SIGKILL are no longer waited for.
inline constexpr std::chrono::seconds longest_dismissal{3};

/// From the daemon. The runner answers with AttemptEvents.
struct RunnerRequest {
  std::uint64_t attempt = 0;  ///< Which one it is about.
  std::optional<JobSetup> job;
  std::optional<TaskSetup> start;         ///< Only while no task runs.
  std::optional<TaskSetup> queue;         ///< Of the same job. Ignored unless a task runs.
  std::optional<Duration> stop;           ///< The grace. Ignored if the task has ended meanwhile.
  std::optional<RefusedOutput> refused;   ///< Likewise.
  std::optional<SideEffect> side_effect;  ///< Likewise.
  std::optional<Adjustment> adjust;       ///< Likewise.
  std::vector<NodeContact> meeting;       ///< Likewise.
  bool drop_queue = false;                ///< Whichever task runs. The answer is `queue_dropped`.
  /// Only while no task runs. A worker must go before any other task.
  bool dismiss_worker = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(attempt) & BOOST_NVP(job) & BOOST_NVP(start) & BOOST_NVP(queue) &
        BOOST_NVP(stop) & BOOST_NVP(refused) & BOOST_NVP(side_effect) & BOOST_NVP(adjust) &
        BOOST_NVP(meeting) & BOOST_NVP(drop_queue) & BOOST_NVP(dismiss_worker);
  }
};

/// Serves until the daemon's end of the socket closes, then kills what it runs. Tasks get
/// `descriptor_limit` as their limit on open files. A runner that the spawner starts has a
/// `workspace`; it first sends a HelperReply, and in the end empties that folder. Returns the exit
/// status.
int run_runner(std::uint64_t descriptor_limit, const std::string& workspace);

}  // namespace muster::tasktracker
