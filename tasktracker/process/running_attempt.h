/// One attempt inside a runner, from its spawn until its last process is gone or, for a call, until
/// its worker has replied. The runner owns it, and tells it what poll() saw. The runner is a
/// subreaper with no other children, so every process below it is this attempt's.
#pragma once

#include <array>
#include <optional>
#include <string>

#include <sys/types.h>

#include "common/os/clock.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/cpu_binding.h"
#include "tasktracker/process/job_context.h"
#include "tasktracker/process/leftovers.h"
#include "tasktracker/process/memory_watch.h"
#include "tasktracker/process/node_folder.h"
#include "tasktracker/process/script_folder.h"
#include "tasktracker/process/task_output.h"
#include "tasktracker/process/time_limit.h"
#include "tasktracker/process/worker.h"
#include "tasktracker/reuse/declared_files.h"

namespace muster::tasktracker {

class RunningAttempt {
 public:
  /// Spawns the task. If that fails, or the task is up to date, it is over at once, and its result
  /// says why. A call uses the runner's `worker` or starts one, and resets it if that has ended.
  RunningAttempt(JobContext& job, std::optional<Worker>& worker, TaskSetup task, Instant now);

  int pipe(Stream stream) const { return output_.pipe(stream); }
  void on_readable(Stream stream, Instant now);
  void on_worker_readable(Instant now);
  void on_child_ended(Instant now);
  /// Call after every wait: it does the work that is due by deadline().
  void on_time(Instant now);
  Instant deadline() const;

  /// SIGTERM to all of its processes, and SIGKILL after `grace`.
  void stop(Duration grace, Instant now);

  void adjust(const Adjustment& adjustment, Instant now);
  /// For a task that has nodes: all are ready. On the first, this starts the command.
  void meet(std::vector<NodeContact> nodes, Instant now);

  void on_refused(const RefusedOutput& refused);
  void note_side_effect(SideEffect effect);

  /// The streams that have grown since the last call, if a report of them is due.
  std::optional<AttemptEvent> take_growth(Instant now);
  /// The peak of its memory, if a report of that is due. Otherwise 0.
  std::uint64_t take_memory_growth() { return memory_.take_growth(); }

  bool over() const { return over_; }
  /// The attempt's last event. Call once over() is true.
  AttemptEvent conclude();
  const std::string& file_prefix() const { return file_prefix_; }

 private:
  enum class Ending : std::uint8_t {
    by_itself,
    stopped,
    time_limit,
    memory_limit,
    leftovers,
    outputs,        ///< It exited 0 without those of `--creates`.
    worker_exited,  ///< Before it was ready, or with code 0 in the middle of a call.
    error
  };

  /// What a node has made ready for the command, until it meets the others.
  struct BeforeMeeting {
    TaskSetup task;
    Descriptor input;
    std::array<int, 2> output{};
  };

  void start(TaskSetup task, Instant now);
  void spawn(const TaskSetup& task, const std::vector<std::string>& job_env,
             const Descriptor& input, std::array<int, 2> output);

  // running_node.cpp: what is particular to a task that has nodes.
  void start_node(BeforeMeeting prepared);
  void conclude_before_meeting();

  // running_call.cpp: what is particular to a call.
  void start_call(const TaskSetup& task, Instant now);
  void on_reply(CallReply reply, Instant now);
  void measure_worker(Instant now);
  void conclude_call();

  bool reuse_earlier_run(ReusePlan plan);
  void record_run();
  void check_leftovers(Instant now);
  void end(Ending why, Duration grace, Instant now);
  void fail(const std::exception& error, FaultOf fault = FaultOf::task);
  void pass_signal(const std::string& name, const std::string& program) const;
  std::vector<pid_t> signal_all(int signal) const;
  void kill_all(Instant now);
  void describe_ending();

  JobContext& job_;
  std::optional<Worker>& worker_;
  std::optional<OutputSink> call_result_;  ///< Only for a call.
  std::optional<CallReply> reply_;
  std::string file_prefix_;
  std::string unshared_folder_;  ///< Its own, if it has started in the empty one instead.
  TaskOutput output_;
  std::optional<DeclaredFiles> declared_;  ///< Unless it has none, or is up to date.
  bool requeued_ = false;
  std::string unreported_staleness_;
  std::array<std::uint64_t, 2> reported_sizes_{};
  std::optional<Instant> growth_due_;

  std::optional<CpuBinding> binding_;
  std::optional<NodeFolder> node_folder_;
  std::optional<ScriptFolder> script_folder_;
  std::optional<BeforeMeeting> before_meeting_;
  pid_t agent_ = 0;

  pid_t leader_ = 0;                    ///< The first process, until it is reaped.
  std::optional<Leftovers> leftovers_;  ///< While it waits for them.
  Ending ending_ = Ending::by_itself;
  TimeLimit time_limit_;
  std::optional<Instant> kill_at_;
  std::optional<Instant> unkillable_since_;
  std::string survivor_;  ///< A process that it has given up on killing.
  MemoryWatch memory_;
  bool over_ = false;
  AttemptResult result_;
};

}  // namespace muster::tasktracker
