/// What really happened, as the simulated machines and disk tell it: never the word of a core.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobtracker/core/operations/modules.h"
#include "tasktracker/core/effects.h"

namespace muster::sim {

class Machine;

/// The processes of one attempt. Its Machine keeps this up to date.
struct Run {
  tasktracker::StartAttempt order;
  Instant started;
  std::string output;
  TaskProgress progress;
  std::optional<AttemptState> end;
  bool machine_stopped = false;  ///< Politely, before the result was acknowledged.
  bool machine_has_time_limit = false;
  bool rename_failed = false;
  bool flooded = false;           ///< Its output does not fit on the jobtracker's disk.
  FaultOf fault = FaultOf::task;  ///< Any other, and its command has not started.
  bool past_memory_limit = false;
  bool starts_nowhere = false;
  bool killed_on_full_disk = false;
  bool requeued = false;
  bool has_met = false;  ///< Of a node: it has been told of the others.

  std::vector<std::string> served_at;               ///< Of a map whose machine has kept its output.
  std::vector<std::shared_ptr<const Run>> fetched;  ///< The maps whose output a reduce has got...
  std::vector<MapOutput> missing;                   ///< ...and those that it could not get.

  std::uint32_t rank() const { return order.launch.rank.value_or(0); }
  /// Whether anything of the task may have run.
  bool has_begun() const { return !order.launch.rank || has_met; }
  bool is_map() const { return order.program->array.reducers > 0 && !is_reduce(); }
  bool is_reduce() const {
    const ArraySpec& array = order.program->array;
    return array.reducers > 0 && order.launch.task > array.items;
  }
  bool writes_file() const {
    return !is_map() && rank() == 0 && !order.program->program.stdout_path.empty();
  }
};

class Witness {
 public:
  virtual ~Witness() = default;

  virtual void on_start(const Machine& /*machine*/, const std::shared_ptr<const Run>& /*run*/) {}
  virtual void on_meeting(const Run& /*node*/, const std::vector<NodeContact>& /*all*/) {}
  virtual void on_end(const Run& /*run*/) {}
  /// It is about to end its whole tasktracker.
  virtual void on_killing_tasktracker(const Run& /*run*/) {}
  /// Its file takes its real name.
  virtual void on_rename(const Run& /*run*/) {}
  /// Its tasktracker deletes its output.
  virtual void on_release(const Run& /*map*/) {}

  /// The request has reached the jobtracker.
  virtual void on_registration(const Machine& /*machine*/, const RegisterRequest& /*request*/) {}
  /// The jobtracker has served a call that the session sent at this reading of `served()`.
  virtual void on_heard(SessionId /*session*/, Duration /*served*/) {}
  virtual void on_session_over(SessionId /*session*/, bool /*took_leave*/) {}

  virtual void before_commit(const jobtracker::Changes& /*changes*/) {}
  virtual void after_commit(const jobtracker::Changes& /*changes*/) {}
  /// After each step in which the jobtracker's core had a part.
  virtual void on_core_step(const jobtracker::Core& /*core*/) {}
};

}  // namespace muster::sim
