/// How an attempt's processes are started, watched and stopped, once the Core has decided to run
/// it. `main` chooses the implementation. The AttemptSupervisor owns it and calls it on the
/// TaskTracker's main thread, so no call may wait for a process. Its destructor kills what runs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/os/file_io.h"
#include "tasktracker/core/effects.h"
#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// Where a user's attempts run, one at a time, with other rights than the daemon's. Its address
/// identifies it.
struct Workspace {
  std::string folder;  ///< For their attempt files.
  std::vector<std::string> devices;
  /// Returns the socket of a new runner. Throws std::system_error.
  std::function<Descriptor()> start_runner;
};

class Launcher {
 public:
  /// May be called on any thread. Each started attempt gets exactly one event with a result, its
  /// last, once its processes are gone.
  using Listener = std::function<void(AttemptId, AttemptEvent)>;
  using Factory = std::function<std::unique_ptr<Launcher>(Listener)>;

  virtual ~Launcher() = default;

  /// The tasks of a job usually share one `job` object, so set-up can be cached by its address.
  /// Throws std::system_error if the machine cannot start an attempt now; no event follows then.
  /// With no `workspace`, the attempt has the daemon's rights.
  virtual void start(AttemptId id, const std::shared_ptr<const JobSetup>& job, TaskSetup task,
                     const Workspace* workspace) = 0;
  /// An attempt of the same job, to start as soon as `behind` has ended, which runs or is the last
  /// in a queue. The events of those before it say whether it does, and only then does it get any.
  virtual void queue(AttemptId id, TaskSetup task, AttemptId behind) = 0;
  /// Nothing more starts from the queue that ends with this attempt, once an event says so.
  virtual void drop_queue(AttemptId last) = 0;
  /// No attempt runs in it, and none will.
  virtual void close(const Workspace& workspace) = 0;

  /// Ends a worker that an event has called idle. Attempts that have `awaits_dismissals` start only
  /// once it is gone. Ignores any other worker.
  virtual void dismiss(WorkerId worker) = 0;

  // These ignore an attempt that its runner is not running.

  /// SIGTERM, then SIGKILL after `grace`. May be repeated with a shorter grace.
  virtual void stop(AttemptId id, Duration grace) = 0;
  /// Gives it another time limit, or a signal.
  virtual void adjust(AttemptId id, Adjustment adjustment) = 0;
  /// For one that has a NodeSetup: all its nodes are ready.
  virtual void meet(AttemptId id, std::vector<NodeContact> nodes) = 0;
  /// Drops the stream's spool file, and fails the attempt.
  virtual void refuse_output(AttemptId id, RefusedOutput refused) = 0;
  virtual void note_side_effect(AttemptId id, SideEffect effect) = 0;
};

}  // namespace muster::tasktracker
