#include "tasktracker/daemon/task_tracker.h"

#include <spdlog/spdlog.h>

#include <muster/common/errors.h>

#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::tasktracker {
namespace {

constexpr int bad_usage = 2;
constexpr int refused = 4;

/// How long an answer may take, beyond the time for which a heartbeat is held.
constexpr Duration reply_timeout = std::chrono::seconds{10};

/// No retries: one would put heartbeats out of order. The Core registers again instead.
ipc::CallOptions link_call_options() {
  return {.timeout = reply_timeout, .retry = ipc::RetryPolicy::never()};
}

}  // namespace

TaskTracker::TaskTracker(ipc::RpcService& service, WorkFolder& folder, Options options)
    : Endpoint(service, "tasktracker"),
      options_(std::move(options)),
      folder_(folder),
      locator_(options_.cluster, ClusterRole::tasktracker),
      core_(options_.core, now().instant),
      attempts_(*this, core_, attempt_options()) {}

AttemptSupervisor::Options TaskTracker::attempt_options() {
  options_.attempts.tenants.serve_umbilical = std::bind_front(&TaskTracker::serve_umbilical, this);
  return std::move(options_.attempts);
}

ipc::Server TaskTracker::serve_umbilical(const ipc::Address& address) {
  return ipc::Server::Builder{service()}
      .listen(address)
      .handlers(1)
      .add<TaskUmbilicalProtocol>(*this)
      .add<mapreduce::EngineProtocol>(*this)
      .add<AgentProtocol>(*this)
      .build();
}

ipc::Future<TaskCallReply> TaskTracker::call_jobtracker(UmbilicalCall request) {
  const OutputOwner& attempt = attempts_.owner_of(request.token);
  attempts_.note_side_effect(attempt.attempt, SideEffect::changed_a_job);
  const ipc::Promise<TaskCallReply> promise;
  jobtracker_
      .async<&InterTrackerProtocol::relay_task_call>(
          RelayedCall{attempt.store, core_.session(), attempt.launch, std::move(request.call)})
      .on_complete([promise](ipc::Future<TaskCallReply> answer) {
        try {
          promise.set_value(std::move(answer).get());
        } catch (const ipc::RemoteError& refusal) {
          promise.set_error(refusal);
        } catch (const ipc::Error& error) {
          if (error.retryable()) {
            promise.set_error(ipc::Unavailable(error.what()));
          } else {
            promise.set_error(ipc::RemoteError(errors::forbidden, error.what()));
          }
        }
      });
  return promise.future();
}

void TaskTracker::leave() {
  run_async([this] { core_.stop(StopReason::signal, now().instant); });
}

void TaskTracker::on_start() {
  wake_by(now().instant);
  if (!options_.first_contact) return;
  schedule(*options_.first_contact, [this] {
    if (ever_answered_) return;
    const ClusterLocation location = locator_.location();
    give_up({bad_usage, fmt::format("no jobtracker {} answered within {}{}{}{}",
                                    location.description, format_duration(*options_.first_contact),
                                    last_link_error_.empty() ? "" : ": ", last_link_error_,
                                    location.advice.empty() ? "; start it first" : "")});
  });
}

void TaskTracker::after_batch() {
  Effects effects = core_.advance(now().instant);
  if (!effects.starts.empty() || !effects.queued.empty()) restore_work_folder();
  attempts_.carry_out(effects);
  if (effects.registration) send(std::move(*effects.registration));
  for (Heartbeat& heartbeat : effects.heartbeats) send(std::move(heartbeat));
  if (effects.deadline) wake_by(*effects.deadline);
  log_stop();
  if (effects.exit) request_stop();
}

void TaskTracker::restore_work_folder() {
  try {
    if (folder_.restore()) spdlog::warn("{} was removed; made it again", folder_.path().native());
  } catch (const std::system_error& error) {
    spdlog::debug("{}", error.what());  // Each task that needs the folder reports it.
  }
}

void TaskTracker::on_stop() {
  if (core_.has_left()) folder_.record_session({});
}

/// Only ever moves the timer earlier: one idle step costs less than moving it for each task.
void TaskTracker::wake_by(Instant deadline) {
  if (timer_due_ && *timer_due_ <= deadline) return;
  cancel(timer_);
  timer_due_ = deadline;
  timer_ = schedule_at(deadline, [this] { timer_due_.reset(); });
}

void TaskTracker::log_stop() {
  const std::optional<StopReason> reason = core_.stop_reason();
  if (!reason || std::exchange(stop_logged_, true)) return;
  if (reason == StopReason::shut_down) spdlog::info("the jobtracker asks it to; stopping");
  if (reason == StopReason::idle) spdlog::info("idle for as long as --idle-timeout; stopping");
  if (reason == StopReason::time_limit) spdlog::info("--time-limit has passed; stopping");
  if (reason == StopReason::name_taken) {
    failure_ = {bad_usage, fmt::format("another tasktracker has the name {}; choose another --name",
                                       muster::quote(options_.core.info.name))};
  }
}

void TaskTracker::send(RegisterRequest request) {
  try {
    locator_.reload();
  } catch (const std::exception& error) {
    spdlog::debug("keeping the addresses that it has: {}", error.what());
  }
  auto on_found = [this, request = std::move(request)](
                      const ipc::Future<std::vector<ipc::Address>>& addresses) mutable {
    try {
      locator_.on_found(addresses.get());
    } catch (const ipc::Error& error) {
      return on_registration_failed(request.link, error);
    }
    register_with_jobtracker(std::move(request));
  };
  locator_.search<InterTrackerProtocol>(service(), link_call_options())
      .on_complete(main_thread(), std::move(on_found));
}

void TaskTracker::register_with_jobtracker(RegisterRequest request) {
  const std::uint64_t link = request.link;
  jobtracker_ =
      ipc::Proxy<InterTrackerProtocol>{service(), locator_.target()}.with(link_call_options());
  jobtracker_.async<&InterTrackerProtocol::register_tracker>(std::move(request))
      .on_complete(main_thread(), [this, link](const ipc::Future<RegisterReply>& answer) {
        try {
          on_registered(link, answer.get());
        } catch (const ipc::Error& error) {
          on_registration_failed(link, error);
        }
      });
}

void TaskTracker::on_registered(std::uint64_t link, const RegisterReply& reply) {
  ever_answered_ = true;
  const std::string& only_user = options_.core.info.sharing.only_user;
  const SessionId session = core_.session();
  core_.on_registered(link, reply, now().instant);
  if (core_.session() != session) {
    spdlog::warn("the jobtracker has another store than before; discarding all tasks");
  }
  if (!core_.connected()) return;
  const ClusterLocation location = locator_.location();
  spdlog::info("registered as {} with the jobtracker {}", reply.name, location.description);
  last_link_error_.clear();
  jobtracker_ = jobtracker_.with_timeout(reply.interval + reply_timeout);
  folder_.record_session(session);
  attempts_.on_registered(reply, location.target, jobtracker_.address());
  // It would refuse some of our results, and not say whose a job is.
  if (reply.feature_level < current_feature_level) {
    return give_up(
        {refused, fmt::format("the jobtracker {} is of an older release; upgrade it first",
                              location.description)});
  }
  if (!only_user.empty() && !reply.personal_to.empty() && only_user != reply.personal_to) {
    return give_up(
        {bad_usage, fmt::format("--only-user: this is the access file of {}, which serves "
                                "nobody else",
                                muster::quote(reply.personal_to))});
  }
  options_.on_registered();
}

void TaskTracker::on_registration_failed(std::uint64_t link, const ipc::Error& error) {
  locator_.on_failure(error);
  const auto* remote = dynamic_cast<const ipc::RemoteError*>(&error);
  if (remote && remote->type() == errors::conflict) {
    ever_answered_ = true;
    log_link_error(error.what());
    core_.on_name_taken(link, now().instant);
    return;
  }
  core_.on_call_failed(link, now().instant);
  if (error.code() == ipc::ErrorCode::unavailable && core_.held() > 0) ask_for_kills();
  const ClusterLocation location = locator_.location();
  const bool invalid = remote && remote->type() == errors::invalid_request;
  if (invalid || (error.not_executed() && !error.retryable())) {
    give_up({invalid ? bad_usage : refused,
             fmt::format("the jobtracker {} refuses this tasktracker: {}", location.description,
                         error.what())});
  } else {
    log_link_error(error.what() + (location.advice.empty() ? "" : ". " + location.advice));
  }
}

void TaskTracker::ask_for_kills() {
  const GetKillsRequest request{core_.store(), core_.session()};
  jobtracker_.async<&InterTrackerProtocol::get_kills>(request).on_complete(
      main_thread(), [this, session = request.session](const ipc::Future<GetKillsReply>& reply) {
        if (reply.error() || session != core_.session()) return;
        core_.on_kills(reply.get().kills, now().instant);
      });
}

void TaskTracker::send(Heartbeat heartbeat) {
  auto on_answer = [this, link = heartbeat.link,
                    sequence = heartbeat.sequence](ipc::Future<HeartbeatReply> answer) {
    try {
      core_.on_heartbeat_reply(link, sequence, std::move(answer).get(), now().instant);
    } catch (const ipc::Error& error) {
      const bool was_connected = core_.connected();
      core_.on_call_failed(link, now().instant);
      if (was_connected && !core_.connected()) log_link_error(error.what());
    }
  };
  jobtracker_.async<&InterTrackerProtocol::heartbeat>(std::move(heartbeat))
      .on_complete(main_thread(), std::move(on_answer));
}

void TaskTracker::log_link_error(const std::string& error) {
  if (std::exchange(last_link_error_, error) == error || core_.stop_reason()) return;
  spdlog::warn("waiting for the jobtracker {}: {}", locator_.location().description, error);
}

void TaskTracker::give_up(Failure failure) {
  if (core_.stop_reason()) return;
  failure_ = std::move(failure);
  core_.stop(StopReason::refused, now().instant);
}

}  // namespace muster::tasktracker
