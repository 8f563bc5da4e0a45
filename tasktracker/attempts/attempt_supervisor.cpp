#include "tasktracker/attempts/attempt_supervisor.h"

#include <algorithm>
#include <cstdlib>

#include <spdlog/spdlog.h>

#include <muster/common/errors.h>

#include "common/os/random.h"
#include "common/os/system_time.h"
#include "common/protocol/message_size.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "tasktracker/attempts/status_update.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/tenants/gpu_devices.h"

namespace muster::tasktracker {
namespace {

/// Few enough that the first results are on their way while the rest are checked.
constexpr std::ptrdiff_t checks_at_once = 64;
constexpr std::size_t largest_node_contact = 1024;
constexpr Duration idle_tenant_period = std::chrono::seconds{30};

AttemptResult failed_start(const std::exception& error, FaultOf fault) {
  return {.state = AttemptState::failed,
          .error = error.what(),
          .command_started = false,
          .fault = fault};
}

}  // namespace

AttemptSupervisor::AttemptSupervisor(ipc::Endpoint& owner, Core& core, Options options)
    : owner_(owner),
      main_thread_(owner.main_thread()),
      core_(core),
      work_folder_(options.work_folder),
      tenants_(std::move(options.tenants)),
      builder_(options.tasks),
      node_address_(options.shuffle.listen, options.shuffle.advertise),
      engines_(owner.service(), std::move(options.shuffle)),
      sandboxes_(owner, options.work_folder, options.cache_size),
      uploader_(
          owner.service(),
          [this](AttemptId id, std::string error, bool refused) {
            main_thread_.post([this, id, error = std::move(error), refused] {
              core_.on_uploaded(id, error, now().instant,
                                refused ? AttemptState::failed : AttemptState::lost);
            });
          },
          [this](AttemptId id, RefusedOutput refused) {
            main_thread_.post([this, id, refused = std::move(refused)] {
              launcher_->refuse_output(id, refused);
            });
          }),
      committer_(owner.service(),
                 [this](AttemptId id, std::string error) {
                   main_thread_.post([this, id, error = std::move(error)] {
                     core_.on_committed(id, error, now().instant);
                   });
                 }),
      reader_(owner.service()),
      checker_(owner.service(),
               [this](SpareChecker::Results results) {
                 main_thread_.post([this, results = std::move(results)]() mutable {
                   for (auto& [id, result] : results)
                     core_.on_up_to_date(id, std::move(result), now().instant);
                 });
               }),
      launcher_(options.make_launcher([this](AttemptId id, AttemptEvent event) {
        main_thread_.post(
            [this, id, event = std::move(event)]() mutable { on_event(id, std::move(event)); });
      })) {
  uploader_.start();
  committer_.start();
  reader_.start();
  checker_.start();
  // Results would wait for ever on a helper that has failed, so its failure is the owner's too.
  for (const ipc::Future<void>& end : {uploader_.termination(), committer_.termination()}) {
    end.on_complete(main_thread_, [](const ipc::Future<void>& ended) { ended.get(); });
  }
}

void AttemptSupervisor::on_registered(const RegisterReply& reply, ipc::Target jobtracker,
                                      ipc::Address dialled) {
  node_address_.on_registered(dialled, jobtracker.addresses);
  engines_.on_registered(std::move(dialled), jobtracker.addresses);
  tracker_name_ = reply.name;
  if (!reply.personal_to.empty()) tenants_.make_personal(reply.personal_to);
  tenants_.hide(reply.folder);
  sandboxes_.connect(jobtracker);
  reader_.connect(tracker_name_, jobtracker);
  uploader_.connect(std::move(jobtracker));
}

void AttemptSupervisor::carry_out(const Effects& effects) {
  for (const JobId job : effects.release) {
    engines_.discard_job(job);
    for (const WarmWorker& worker : idle_workers_.take_all_of(job)) dismiss(worker);
  }
  if (!idle_workers_.empty()) make_room_for(effects.starts);
  for (const StartAttempt& order : effects.starts) start(order);
  for (const QueueAttempt& order : effects.queued) queue(order);
  for (const AttemptId id : effects.closed_queues) launcher_->drop_queue(last_in_line(id));
  for (auto first = effects.checks.begin(); first != effects.checks.end();) {
    const auto end =
        std::find_if(first, first + std::min(checks_at_once, effects.checks.end() - first),
                     [&](const StartAttempt& next) { return next.program != first->program; });
    check({std::exchange(first, end), end});
  }
  for (const MeetNodes& order : effects.meetings) launcher_->meet(order.id, order.nodes);
  for (const AdjustAttempt& order : effects.adjustments) adjust(order);
  for (const StopAttempt& order : effects.stops) {
    sandboxes_.interrupt(order.id);
    launcher_->stop(order.id, order.grace);
  }
  for (const AttemptId id : effects.commits) {
    committer_.commit(id, attempts_.at(id).staged, attempts_.at(id).owner.access);
  }
  for (const AttemptId id : effects.forget) forget(id);
  for (const ReadOutput& order : effects.reads) read_output(order);
}

void AttemptSupervisor::start(const StartAttempt& order) {
  const Launch& launch = order.launch;
  spdlog::debug("starting task {}.{}, attempt {}", raw(launch.job), launch.task, launch.attempt);
  const AttemptId id = order.id;
  Attempt& attempt = attempts_[id];
  try {
    attempt.tenant = attempt.worker ? attempt.worker->tenant : tenant_of(order.program->owner);
    if (attempt.worker) attempt.workspace = attempt.worker->workspace;
    TaskBuilder::Task task = build(order, attempt);
    if (order.program->program.map_reduce) {
      engines_.prepare(order, task.setup, attempt.owner.access,
                       task.job->confined ? attempt.token : "");
    }
    if (order.program->pin && order.cpus.empty()) {
      throw AttemptError(FaultOf::machine_for_job, "hwloc finds too few CPUs to pin it to");
    }
    if (task.setup.node) node_address_.fill_in(*task.setup.node);
    const Resources need = launch.need(*order.program);
    task.setup.awaits_dismissals =
        attempt.has_dismissed ||
        (!attempt.worker && (need.memory > 0 || !need.named.empty() || !need.shares.empty()));
    if (task.setup.call) prepare_call(order, attempt, task);
    attempt.takes_queue = !task.sandbox;
    if (!task.sandbox) return start_processes(id, std::move(task));
    if (order.has_queue)
      main_thread_.post([this, id] { core_.on_queue_dropped(id, now().instant); });
    SandboxPlan plan = std::move(*task.sandbox);
    sandboxes_.open(id, std::move(plan),
                    [this, id, task = std::move(task)](std::optional<AttemptResult> refusal) {
                      if (refusal) return end_unstarted(id, std::move(*refusal));
                      start_processes(id, task);
                    });
  } catch (const UsageError& error) {
    end_unstarted(id, failed_start(error, FaultOf::machine_for_task));
  } catch (const std::exception& error) {
    end_unstarted(id, failed_start(error, fault_of(error, FaultOf::machine)));
  }
}

/// Also takes a workspace for a tenant's attempt, unless it has that of a worker or a queue.
TaskBuilder::Task AttemptSupervisor::build(const StartAttempt& order, Attempt& attempt) {
  attempt.owner = {order.id, order.store, order.launch.job, order.launch.id};
  attempt.token = fmt::format("{}-{:x}", raw(order.id), random_number());
  TaskBuilder::Placement placement{.token = attempt.token};
  if (attempt.tenant) {
    placement.isolation = attempt.tenant->isolation();
    GpuGrant gpus;
    if (placement.isolation == Isolation::confined && order.units.contains(gpu_resource)) {
      gpus = grant_gpus(order.units.at(gpu_resource), builder_.gpu_variable());
    }
    placement.gpu_names = std::move(gpus.names);
    if (!attempt.workspace) attempt.workspace = &attempt.tenant->take_workspace(gpus.devices);
  }
  const std::string& folder = attempt.workspace ? attempt.workspace->folder : work_folder_;
  // As DraftLinks needs, it ends as the names of the attempt's staged files do.
  attempt.owner.file_prefix = placement.file_prefix =
      fmt::format("{}/{}.{}", folder, raw(order.id), raw(order.launch.id));
  attempt.owner.access = placement.access = FileAccess{attempt.tenant};
  return builder_.build(order, tracker_name_, placement);
}

std::shared_ptr<Tenant> AttemptSupervisor::tenant_of(const JobOwner& owner) {
  std::shared_ptr<Tenant> tenant = tenants_.of(owner);
  if (tenant && !std::exchange(watches_tenants_, true)) watch_for_idle_tenants();
  return tenant;
}

void AttemptSupervisor::watch_for_idle_tenants() {
  owner_.schedule(idle_tenant_period, [this] {
    tenants_.drop_idle(*launcher_);
    watches_tenants_ = !tenants_.empty();
    if (watches_tenants_) watch_for_idle_tenants();
  });
}

/// They are of one job.
void AttemptSupervisor::check(std::span<const StartAttempt> spares) {
  const JobProgram& job = *spares.front().program;
  if (job.program.cwd.empty()) return;
  try {
    const std::shared_ptr<Tenant> tenant = tenant_of(job.owner);
    std::vector<AttemptId> ids;
    FindUpToDate operation{job.program.cwd};
    for (const StartAttempt& spare : spares) {
      auto plan = builder_.plan_reuse(spare, tenant ? tenant->isolation() : Isolation::none);
      if (!plan) return;
      ids.push_back(spare.id);
      operation.plans.push_back(std::move(*plan));
    }
    checker_.check(std::move(ids), std::move(operation), FileAccess{tenant});
  } catch (const std::exception& error) {
    spdlog::debug("cannot check spares ahead: {}", error.what());  // Their start reports it.
  }
}

void AttemptSupervisor::start_processes(AttemptId id, TaskBuilder::Task task) {
  try {
    const Attempt& attempt = attempts_.at(id);
    launcher_->start(id, task.job, std::move(task.setup), attempt.workspace);
    if (attempt.time_limit) launcher_->adjust(id, {.time_limit = attempt.time_limit});
  } catch (const std::system_error& error) {
    end_unstarted(id, failed_start(error, FaultOf::machine));
  }
}

void AttemptSupervisor::adjust(const AdjustAttempt& order) {
  const auto attempt = attempts_.find(order.id);
  if (attempt == attempts_.end()) return;
  if (order.adjustment.time_limit) attempt->second.time_limit = order.adjustment.time_limit;
  launcher_->adjust(order.id, order.adjustment);
}

void AttemptSupervisor::end_unstarted(AttemptId id, AttemptResult result) {
  main_thread_.post([this, id, result = std::move(result)] { on_event(id, {.result = result}); });
}

void AttemptSupervisor::on_event(AttemptId id, AttemptEvent event) {
  if (event.used_memory > 0) return core_.on_memory_used(id, event.used_memory);
  Attempt& attempt = attempts_.at(id);
  if (event.queue_dropped) {
    drop_queue(attempt);
    core_.on_queue_dropped(id, now().instant);
  }
  if (!event.stale.empty()) {
    attempt.progress.stale = std::move(event.stale);
    core_.on_progress(id, attempt.progress);
  }
  if (!event.result) {
    if (event.output.empty()) return;
    attempt.uploads = true;
    uploader_.grow(attempt.owner, std::move(event.output));
    return;
  }
  attempt.token.clear();
  event.result->requeued = attempt.requeues && !event.left_processes;
  if (!sandboxes_.has(id)) return conclude(id, std::move(event));
  sandboxes_.close(id, std::move(event),
                   [this, id](AttemptEvent end) { conclude(id, std::move(end)); });
}

void AttemptSupervisor::conclude(AttemptId id, AttemptEvent event) {
  Attempt& attempt = attempts_.at(id);
  AttemptEnd end{std::move(event.result.value()), !event.output.empty(), !event.staged.empty(),
                 event.next_starts};
  const bool lost = end.result.state == AttemptState::lost;
  if (lost) spdlog::warn("lost a task of job {}: {}", raw(attempt.owner.job), end.result.error);
  if (event.left_processes || end.result.fault == FaultOf::machine) {
    spdlog::warn("a task of job {} failed: {}", raw(attempt.owner.job),
                 printable(end.result.error));
  }
  // A user can spoil her own folder, which must not suspend the machine for everyone.
  if (attempt.workspace) end.result.fault = std::min(end.result.fault, FaultOf::machine_for_job);
  event.next_starts ? hand_over(attempt) : release_place(id, attempt, event);
  for (const Stream stream : event.dropped) uploader_.discard(attempt.owner, stream);
  attempt.staged = std::move(event.staged);
  if (lost) {
    attempt.left_files = attempt_files(attempt.owner.file_prefix);
  } else if (end.uploading || end.staged) {
    for (const Stream stream : all_streams)
      attempt.left_files.push_back(stream_file(attempt.owner.file_prefix, stream));
  }
  if (end.uploading) {
    uploader_.finish(attempt.owner, std::move(event.output));
  } else if (attempt.uploads) {
    uploader_.abandon(id);
  }
  attempt.uploads = end.uploading;
  engines_.conclude(id, end, core_.keeps_from(id));
  core_.on_attempt_ended(id, std::move(end), now().instant);
}

void AttemptSupervisor::release_place(AttemptId id, Attempt& attempt, const AttemptEvent& end) {
  drop_queue(attempt);
  const Workspace* workspace = std::exchange(attempt.workspace, nullptr);
  if (std::optional<WarmWorker> worker = std::exchange(attempt.worker, {})) {
    release_worker(id, std::move(*worker), end);
  } else if (workspace != nullptr) {
    attempt.tenant->give_back(*workspace);
  }
}

void AttemptSupervisor::forget(AttemptId id) {
  const auto node = attempts_.extract(id);
  if (!node) return;  // It was up to date, and never started.
  const Attempt& attempt = node.mapped();
  if (attempt.uploads) uploader_.abandon(id);
  if (!attempt.left_files.empty()) committer_.remove(attempt.left_files, attempt.owner.access);
}

void AttemptSupervisor::read_output(const ReadOutput& order) {
  const auto attempt = order.id ? attempts_.find(*order.id) : attempts_.end();
  if (attempt != attempts_.end() && !attempt->second.owner.file_prefix.empty()) {
    const OutputOwner& owner = attempt->second.owner;
    return reader_.read({order.request, owner.file_prefix}, owner.access);
  }
  try {
    reader_.read({order.request}, FileAccess{tenant_of(order.request.owner)});
  } catch (const std::runtime_error& error) {
    reader_.refuse(order.request.id, error.what());
  }
}

AttemptId AttemptSupervisor::attempt_with_token(const std::string& token) const {
  const auto found = attempts_.find(AttemptId{std::strtoull(token.c_str(), nullptr, 10)});
  if (found == attempts_.end() || found->second.token != token) {
    throw ipc::RemoteError(errors::not_found, "the token is not that of a running attempt");
  }
  return found->first;
}

void AttemptSupervisor::on_status_update(const StatusUpdate& update) {
  const AttemptId id = attempt_with_token(update.token);
  Attempt& attempt = attempts_.at(id);
  attempt.progress = updated(attempt.progress, update);
  core_.on_progress(id, attempt.progress);
  if (!update.requeue) return;
  attempt.requeues = true;
  note_side_effect(id, SideEffect::requeued);
}

void AttemptSupervisor::on_agent_ready(AgentReport report) {
  const AttemptId id = attempt_with_token(report.token);
  if (estimated_size(report.contact) > largest_node_contact) {
    throw ipc::RemoteError(errors::invalid_request, "the contact is too long");
  }
  core_.on_node_ready(id, std::move(report.contact), now().instant);
}

void AttemptSupervisor::on_engine_failure(mapreduce::FailureReport report) {
  engines_.on_failure(attempt_with_token(report.token), std::move(report.failure));
}

}  // namespace muster::tasktracker
