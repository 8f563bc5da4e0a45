/// The Launcher that gives each attempt a runner (process/runner.h). Runners are started on demand,
/// here or by a workspace, and reused. When one dies, its attempt's processes are killed before the
/// attempt is reported lost. The pool reaps every child of the process, so there can be only one.
/// Any thread may call it; the listener is called on the pool's own thread, with no lock held.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include <sys/types.h>

#include "common/os/file_io.h"
#include "tasktracker/launchers/launcher.h"
#include "tasktracker/process/channel.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/process/runner.h"

namespace muster::tasktracker {

class RunnerPool final : public Launcher {
 public:
  struct Options {
    /// The running program, also if an upgrade has replaced its file.
    std::filesystem::path program = "/proc/self/exe";
    std::uint64_t descriptor_limit = 1024;  ///< For tasks.
  };

  /// Call before the process starts any thread, since every thread must block SIGCHLD.
  static void block_child_signal();

  /// Starts the first runner, so that the first task does not wait for it.
  RunnerPool(Options options, Listener listener);
  /// Kills the tasks that still run, and waits briefly for the runners to be gone.
  ~RunnerPool() override;

  /// `job` is sent only to a runner whose last task had another.
  void start(AttemptId id, const std::shared_ptr<const JobSetup>& job, TaskSetup task,
             const Workspace* workspace) override;
  void queue(AttemptId id, TaskSetup task, AttemptId behind) override;
  void drop_queue(AttemptId last) override { send(last, {.drop_queue = true}); }
  void close(const Workspace& workspace) override;
  void dismiss(WorkerId worker) override;
  void stop(AttemptId id, Duration grace) override { send(id, {.stop = grace}); }
  void adjust(AttemptId id, Adjustment adjustment) override {
    send(id, {.adjust = std::move(adjustment)});
  }
  void meet(AttemptId id, std::vector<NodeContact> nodes) override {
    send(id, {.meeting = std::move(nodes)});
  }
  void refuse_output(AttemptId id, RefusedOutput refused) override {
    send(id, {.refused = std::move(refused)});
  }
  void note_side_effect(AttemptId id, SideEffect effect) override {
    send(id, {.side_effect = effect});
  }

 private:
  /// A runner's key in the epoll set: the descriptor of its socket.
  using Key = int;

  struct Handle {
    Channel channel;
    pid_t process = 0;                     ///< If it is the daemon's own child.
    const Workspace* workspace = nullptr;  ///< If not.
    bool starting = false;                 ///< Its HelperReply is yet to come.
    std::optional<AttemptId> attempt;
    std::shared_ptr<const JobSetup> job;
    bool awaits_room = false;
    std::optional<WorkerId> worker;
    std::deque<AttemptId> queue;
    bool queue_is_open = false;
    std::vector<RunnerRequest> held;  ///< Until no runner is dismissing its worker.
  };
  using Events = std::vector<std::pair<AttemptId, AttemptEvent>>;

  Key add_runner(const Workspace* workspace);
  Key take_runner(const TaskSetup& task, const Workspace* workspace);
  void send(AttemptId id, RunnerRequest request);
  void send(Handle& runner, const RunnerRequest& request);
  void end_attempt(Handle& runner, const AttemptEvent& end);
  void clear_queue(Handle& runner);
  void end_dismissal(Key key);
  void send_held();
  void watch(int operation, int descriptor, std::uint32_t events, std::int64_t key) const;
  void watch_for_room(Handle& runner);
  void serve();
  void on_runner_ready(Key key, std::uint32_t events, Events& received);
  bool receive_events(Handle& runner, Events& received);
  void fail_start(Handle& runner, const HelperReply& failure, Events& received);
  void drop_runner(Key key);
  bool kill_strays();

  Options options_;
  Listener listener_;
  Descriptor epoll_;
  Descriptor children_;
  Descriptor closing_;
  Descriptor dismissal_timer_;  ///< A task can stop its runner, which must not hold up the others.

  std::mutex mutex_;
  std::map<Key, Handle> runners_;
  /// Stacks: the last used has the warmest caches. A workspace has at most one.
  std::map<const Workspace*, std::vector<Key>> idle_;
  std::map<WorkerId, Key> with_worker_;
  std::set<Key> dismissing_;
  std::map<AttemptId, Key> busy_;  ///< By the attempts that run or are queued.
  std::set<pid_t> inherited_;      ///< Children that predate our exec, or that we may not kill.
  bool sweeping_ = false;          ///< A runner died, and its processes may still live.
  std::vector<AttemptId> lost_;

  std::thread thread_;
};

}  // namespace muster::tasktracker
