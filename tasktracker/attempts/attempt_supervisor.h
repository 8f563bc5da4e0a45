/// Carries out what the Core decides about attempts, through the sandboxes, the Launcher, the
/// Uploader and the Committer, and gives the outcomes to the Core. The TaskTracker owns it, and it
/// lives on that endpoint's main thread.
#pragma once

#include <filesystem>
#include <list>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <muster/ipc/endpoint.h>

#include "common/protocol/task_umbilical_protocol.h"
#include "tasktracker/attempts/committer.h"
#include "tasktracker/attempts/node_address.h"
#include "tasktracker/attempts/output_reader.h"
#include "tasktracker/attempts/spare_checker.h"
#include "tasktracker/attempts/task_builder.h"
#include "tasktracker/attempts/uploader.h"
#include "tasktracker/attempts/warm_workers.h"
#include "tasktracker/core/core.h"
#include "tasktracker/launchers/launcher.h"
#include "tasktracker/mapreduce/engine_supervisor.h"
#include "tasktracker/process/node_messages.h"
#include "tasktracker/shipping/sandbox_supervisor.h"
#include "tasktracker/tenants/tenants.h"

namespace muster::tasktracker {

class AttemptSupervisor {
 public:
  struct Options {
    std::filesystem::path work_folder;
    TaskBuilder::Options tasks;
    Launcher::Factory make_launcher;
    EngineSupervisor::Options shuffle;
    std::uint64_t cache_size = 0;
    Tenants::Options tenants;
  };

  /// `owner` must stop before this is destroyed.
  AttemptSupervisor(ipc::Endpoint& owner, Core& core, Options options);

  /// After each registration, and so before any start.
  void on_registered(const RegisterReply& reply, ipc::Target jobtracker, ipc::Address dialled);

  void carry_out(const Effects& effects);

  /// Throws as TaskUmbilicalProtocol::status_update() says.
  void on_status_update(const StatusUpdate& update);
  /// Of the running attempt that has this token. Throws likewise.
  const OutputOwner& owner_of(const std::string& token) const {
    return attempts_.at(attempt_with_token(token)).owner;
  }
  void note_side_effect(AttemptId id, SideEffect effect) {
    launcher_->note_side_effect(id, effect);
  }
  void on_agent_ready(AgentReport report);
  void on_engine_failure(mapreduce::FailureReport report);
  ipc::Future<GetMapOutputReply> relay(const mapreduce::RelayRequest& request) const {
    return engines_.relay(attempt_with_token(request.token), request);
  }

 private:
  struct Attempt {
    OutputOwner owner;
    std::shared_ptr<Tenant> tenant;        ///< Null if it has the daemon's rights.
    const Workspace* workspace = nullptr;  ///< The tenant's, until the attempt has ended.
    std::optional<WarmWorker> worker;      ///< Of a call, until it has ended.
    std::string token;  ///< Its task's key to the umbilical. Empty once the attempt has ended.
    TaskProgress progress;
    std::vector<StagedFile> staged;
    std::vector<std::string> left_files;  ///< Those that it may have, once it has ended.
    std::optional<Duration> time_limit;   ///< From an Adjustment, which its runner may have missed.
    std::list<AttemptId> queue;           ///< Those that its runner has, to start after it.
    bool takes_queue = false;
    bool requeues = false;
    bool has_dismissed = false;  ///< Workers were in its way.
    bool uploads = false;
  };

  // supervised_calls.cpp: what is particular to calls and their workers.
  void make_room_for(const std::vector<StartAttempt>& starts);
  void prepare_call(const StartAttempt& order, Attempt& attempt, TaskBuilder::Task& task);
  void release_worker(AttemptId id, WarmWorker worker, const AttemptEvent& end);
  void dismiss(const WarmWorker& worker);

  // supervised_queues.cpp: attempts that wait at a runner.
  AttemptId last_in_line(AttemptId running) const;
  void queue(const QueueAttempt& order);
  void drop_queue(Attempt& running);
  /// Gives its worker, its workspace and the rest of its queue to the first of that.
  void hand_over(Attempt& ended);

  void start(const StartAttempt& order);
  TaskBuilder::Task build(const StartAttempt& order, Attempt& attempt);
  std::shared_ptr<Tenant> tenant_of(const JobOwner& owner);
  void watch_for_idle_tenants();
  void check(std::span<const StartAttempt> spares);
  void start_processes(AttemptId id, TaskBuilder::Task task);
  void adjust(const AdjustAttempt& order);
  void end_unstarted(AttemptId id, AttemptResult result);
  void forget(AttemptId id);
  void read_output(const ReadOutput& order);
  AttemptId attempt_with_token(const std::string& token) const;
  void on_event(AttemptId id, AttemptEvent event);
  void conclude(AttemptId id, AttemptEvent event);
  void release_place(AttemptId id, Attempt& attempt, const AttemptEvent& end);

  ipc::Endpoint& owner_;
  ipc::Executor main_thread_;
  Core& core_;
  std::string work_folder_;
  std::string tracker_name_;
  Tenants tenants_;
  bool watches_tenants_ = false;
  std::unordered_map<AttemptId, Attempt> attempts_;
  IdleWorkers idle_workers_;
  TaskBuilder builder_;
  NodeAddress node_address_;
  EngineSupervisor engines_;
  SandboxSupervisor sandboxes_;
  Uploader uploader_;
  Committer committer_;
  OutputReader reader_;
  SpareChecker checker_;
  std::unique_ptr<Launcher> launcher_;
};

}  // namespace muster::tasktracker
