/// The daemon around the Core: an Endpoint that turns replies, timers and attempts' events into the
/// Core's inputs, and after each batch of them carries out its Effects. `main` owns it. It stops by
/// itself once it has left the cluster.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include <muster/ipc/endpoint.h>
#include <muster/ipc/proxy.h>

#include "common/cluster/jobtracker_locator.h"
#include "common/protocol/inter_tracker_protocol.h"
#include "common/protocol/task_umbilical_protocol.h"
#include "tasktracker/attempts/attempt_supervisor.h"
#include "tasktracker/core/core.h"
#include "tasktracker/daemon/work_folder.h"

namespace muster::tasktracker {

class TaskTracker final : public ipc::Endpoint,
                          public TaskUmbilicalProtocol,
                          public mapreduce::EngineProtocol,
                          public AgentProtocol {
 public:
  struct Options {
    ClusterFlags cluster;
    CoreOptions core;
    AttemptSupervisor::Options attempts;
    /// Gives up unless a jobtracker has answered by then. None: it waits for ever.
    std::optional<Duration> first_contact;
    /// Called on the main thread after each registration.
    std::function<void()> on_registered;
  };

  struct Failure {
    int exit_status = 0;
    std::string reason;
  };

  /// Throws UsageError if the cluster's flags are bad. `folder` must outlive it.
  TaskTracker(ipc::RpcService& service, WorkFolder& folder, Options options);
  ~TaskTracker() override { stop(); }

  /// Serves the protocols by which tasks call it. The server must not outlive it.
  ipc::Server serve_umbilical(const ipc::Address& address);

  /// Begins a graceful shutdown; termination() tells when that is done. For any thread.
  void leave();

  /// Why it left, if nobody asked it to. Read it after termination().
  const std::optional<Failure>& failure() const { return failure_; }

  void status_update(StatusUpdate update) override { attempts_.on_status_update(update); }
  ipc::Future<TaskCallReply> call_jobtracker(UmbilicalCall request) override;
  void report_failure(mapreduce::FailureReport report) override {
    attempts_.on_engine_failure(std::move(report));
  }
  ipc::Future<GetMapOutputReply> relay(mapreduce::RelayRequest request) override {
    return attempts_.relay(request);
  }
  void report_ready(AgentReport report) override { attempts_.on_agent_ready(std::move(report)); }

 private:
  AttemptSupervisor::Options attempt_options();
  void on_start() override;
  void after_batch() override;
  void on_stop() override;
  void wake_by(Instant deadline);
  void log_stop();
  void restore_work_folder();

  void send(RegisterRequest request);
  void send(Heartbeat heartbeat);
  void register_with_jobtracker(RegisterRequest request);
  void on_registered(std::uint64_t link, const RegisterReply& reply);
  void on_registration_failed(std::uint64_t link, const ipc::Error& error);
  void ask_for_kills();
  void log_link_error(const std::string& error);
  void give_up(Failure failure);

  Options options_;
  WorkFolder& folder_;
  JobTrackerLocator locator_;
  ipc::Proxy<InterTrackerProtocol> jobtracker_;
  Core core_;
  AttemptSupervisor attempts_;

  ipc::TimerId timer_;
  std::optional<Instant> timer_due_;
  bool ever_answered_ = false;
  bool stop_logged_ = false;
  std::string last_link_error_;  ///< So that a redial does not log it again.
  std::optional<Failure> failure_;
};

}  // namespace muster::tasktracker
