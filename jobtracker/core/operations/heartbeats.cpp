// A heartbeat brings a tasktracker's news, and is then held until there is news for it.
#include "jobtracker/core/operations/modules.h"
#include "jobtracker/core/operations/report_check.h"

namespace muster::jobtracker {
namespace {

const Tracker* on_link(const Modules& core, const User& caller, SessionId session,
                       std::uint64_t link) {
  const Tracker* tracker = core.trackers.find(session);
  if (tracker == nullptr || !tracker->record().registrant.is(caller)) return nullptr;
  return tracker->link && tracker->record().link == link ? tracker : nullptr;
}

void apply_node_report(Modules& core, const LiveAttempt& node, AttemptReport report) {
  if (!report.result) return core.jobs.on_node_progress(node, report);
  // A job that needs several machines cannot afford to avoid one, so each task finds out for
  // itself.
  FaultOf& fault = report.result->fault;
  if (fault == FaultOf::machine_for_job) fault = FaultOf::machine_for_task;
  const bool excused = core.health.excuse(node, *report.result);
  core.jobs.on_node_result(node, std::move(report), excused);
}

/// Any report is normal, however stale or strange.
void apply_report(Modules& core, const Tracker& tracker, AttemptReport report) {
  Actions& actions = *core.trackers.actions_for(tracker);
  if (!tracker.attempts.contains(report.launch))
    return actions.acknowledge.push_back(report.launch);
  const LiveAttempt attempt = core.jobs.attempt(tracker, report.launch);
  if (report.phase == Phase::given_back) {
    actions.acknowledge.push_back(report.launch);
    core.trackers.set_wants_spares(tracker, false);
    return core.jobs.take_back(attempt);
  }
  clamp_report(report, attempt.record());
  if (!report.units.empty())
    core.trackers.note_units(tracker, report.launch, std::move(report.units));
  if (attempt.job.options().nodes > 0) return apply_node_report(core, attempt, std::move(report));
  core.jobs.on_progress(attempt, report);
  if (!report.result) return core.memory.on_memory_used(attempt, report.used_memory);
  const bool excused =
      core.memory.excuse(attempt, *report.result) || core.health.excuse(attempt, *report.result);
  core.jobs.on_result(attempt, std::move(report), excused);
}

}  // namespace

void Core::heartbeat(const User& caller, Heartbeat request, Reply<HeartbeatReply> reply) {
  Modules& core = *modules_;
  const Tracker* tracker = on_link(core, caller, request.session, request.link);
  if (tracker == nullptr || request.sequence > tracker->link->sequence + 1) {
    return reply(HeartbeatReply{.register_again = true});
  }
  if (request.sequence <= tracker->link->sequence) return reply(HeartbeatReply{});

  core.trackers.accept_heartbeat(*tracker, request);
  for (AttemptReport& report : request.reports) apply_report(core, *tracker, std::move(report));
  if (request.presence != Presence::leaving)
    return core.trackers.hold_heartbeat(*tracker, request, std::move(reply));

  core.settings.log(Severity::info, fmt::format("tasktracker {} left", tracker->name()));
  while (!tracker->attempts.empty())
    core.jobs.take_back(core.jobs.attempt(*tracker, tracker->attempts.begin()->first));
  core.trackers.let_leave(*tracker);
  core.journal.reply(std::move(reply), HeartbeatReply{});
}

void Core::link_broke(const User& caller, SessionId session, std::uint64_t link) {
  const Tracker* tracker = on_link(*modules_, caller, session, link);
  if (tracker == nullptr) return;
  modules_->trackers.drop_link(*tracker);
  modules_->jobs.on_out_of_touch(*tracker);
}

}  // namespace muster::jobtracker
