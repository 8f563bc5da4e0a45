/// A worker machine: the real tasktracker core, driven as the daemon drives it, with make-believe
/// processes and files. Like a service manager, it starts the tasktracker again when it has ended.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "tasktracker/core/core.h"
#include "tests/sim/head_node.h"

namespace muster::sim {

/// What an attempt will do if it is left alone.
struct Fate {
  Duration length{};
  AttemptState end = AttemptState::succeeded;
  std::size_t output_bytes = 0;
  std::int64_t counts = 0;  ///< It reports a counter, up to this.
  bool ignores_sigterm = false;
  bool rename_fails = false;
  bool floods = false;
  bool kills_tasktracker = false;
  FaultOf fault = FaultOf::task;
  bool starts_nowhere = false;
  bool requeues = false;
  Duration preparation = std::chrono::milliseconds{20};  ///< Until a node is ready to meet.
  std::uint64_t memory = 0;  ///< What it needs, from half of its length on.
};

/// What is wrong with a machine, across restarts of its tasktracker.
enum class Defect : std::uint8_t {
  none,
  lacks_folders,
  lacks_inputs,
  full_work_folder,
  fails_at_once
};

class Machine {
 public:
  using Fates = std::function<Fate(const Machine&, const tasktracker::StartAttempt&)>;

  /// `all` are the cluster's machines, from which its reduces fetch.
  Machine(World& world, HeadNode& head, const std::deque<Machine>& all, Witness& witness,
          Fates fates, tasktracker::CoreOptions its_options);
  Machine(const Machine&) = delete;

  const std::string& name() const { return peer_.name; }
  /// Null while the tasktracker is not running.
  const tasktracker::Core* core() const { return core_.get(); }
  std::vector<const Run*> running() const;
  /// The attempts that the tasktracker has not yet told it to forget.
  std::size_t runs_kept() const { return slots_.size(); }
  bool keeps_map_output() const { return !map_output_.empty(); }

  // Faults.
  void crash();
  void stop();
  void pause(Duration length);
  /// The tasktracker pauses between the next order to rename a file and the rename.
  void freeze_before_rename(std::optional<Duration> length) { freeze_before_rename_ = length; }
  /// Lets the attempt go on until it is killed. Null if it has been told to stop already.
  std::shared_ptr<const Run> make_endless(tasktracker::AttemptId id);

  tasktracker::CoreOptions options;  ///< For the tasktracker's next start.
  bool restarts = true;
  Defect defect = Defect::none;

 private:
  struct Slot {
    std::shared_ptr<Run> run;
    Fate fate;
    World::EventId end;
    bool stopped = false;
    std::optional<Instant> began;  ///< Its command.
    std::vector<tasktracker::StartAttempt> queue;
  };

  /// By this machine's own monotonic clock.
  Instant now() const { return world_.now() + clock_offset_; }
  void boot();
  void shut_down();
  void advance_soon();
  void advance();
  void check_accounts() const;

  // machine_calls.cpp
  void send(RegisterRequest request);
  void send(Heartbeat heartbeat);
  void on_registered(std::uint64_t link, const RegisterReply& reply);
  void hang_up(SessionId session, std::uint64_t link);
  void ask_for_kills();
  void upload(std::shared_ptr<Run> run);

  // machine_attempts.cpp
  void start_attempt(tasktracker::StartAttempt order);
  void drop_queue_after(tasktracker::AttemptId id, Duration delay);
  void report_end(const Run& run, tasktracker::AttemptEnd end);
  void act_out(Slot& slot);
  void adjust_attempt(const tasktracker::AdjustAttempt& order);
  void stop_attempt(const tasktracker::StopAttempt& order);
  void end_attempt_after(Slot& slot, Duration delay, AttemptState state);
  void end_attempt(Slot& slot, AttemptState state);
  void use_memory(Slot& slot);
  void report_progress(Run& run, std::int64_t count);
  void rename(const Slot& slot);

  // machine_nodes.cpp
  void prepare_node(Slot& slot);
  void meet(const tasktracker::MeetNodes& order);

  // machine_shuffle.cpp
  std::string address() const { return name() + ":9"; }
  bool reaches(const Machine& other) const;
  void keep_output(const std::shared_ptr<Run>& map);
  void fetch(Run& reduce, const MapSource& source);
  void shuffle(Slot& slot);
  void discard_map_output(JobId job);

  World& world_;
  HeadNode& head_;
  const std::deque<Machine>& all_;
  Witness& witness_;
  Fates fates_;
  Peer& peer_;
  Process tasks_;  ///< They run on while the daemon is paused, and die with it.
  Duration clock_offset_;

  std::unique_ptr<tasktracker::Core> core_;
  bool has_time_limit_ = false;  ///< In this session.
  bool advance_due_ = false;
  std::optional<World::EventId> alarm_;
  std::uint64_t link_ = 0;
  std::optional<Duration> freeze_before_rename_;
  /// Files of other attempts that its own have removed, on the file system that all machines share.
  std::set<std::pair<StoreId, LaunchId>> removed_drafts_;
  std::map<tasktracker::AttemptId, Slot> slots_;
  /// A job is here from the start of its first map, until it is discarded or the session ends.
  std::map<JobId, std::map<LaunchId, std::shared_ptr<const Run>>> map_output_;
};

}  // namespace muster::sim
