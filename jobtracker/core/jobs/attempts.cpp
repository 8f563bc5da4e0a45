// An attempt's launch, its tasktracker's reports, and what its end means for its task.
#include <algorithm>

#include "common/protocol/limits.h"
#include "common/text/units.h"
#include "jobtracker/core/jobs/job_table.h"
#include "jobtracker/records/stored_bytes.h"

namespace muster::jobtracker {
namespace {

/// Past this many attempts of a task, one that could not start makes way for the next.
constexpr std::size_t few_attempts = 8;

/// Whether the task's newest attempt takes the place and the number of the one before.
bool replaces_previous(const TaskRecord& task) {
  if (task.attempts.size() < 2 || task.attempts.back().started) return false;
  const AttemptRecord& previous = task.attempts.end()[-2];
  return previous.excused && !previous.result.command_started &&
         (previous.session == task.attempts.back().session || task.attempts.size() > few_attempts);
}

/// The lost attempts that may yet give their files the real names, unless the next one stops them.
std::vector<LaunchId> superseded_launches(const TaskRecord& task) {
  std::vector<LaunchId> launches;
  for (const AttemptRecord& attempt : task.attempts) {
    if (attempt.committing && attempt.result.state == AttemptState::lost) {
      launches.push_back(attempt.launch);
    }
  }
  return launches;
}

bool was_stopped(const AttemptResult& result) {
  return result.state == AttemptState::returned && result.missing.empty() && !result.requeued;
}

/// A task that has asked to run again is handed back, however it ended, unless it runs again
/// anyway.
void grant_requeue(const TaskRecord& task, AttemptResult& result, bool excused) {
  result.requeued &= !excused && result.state != AttemptState::lost;
  if (!result.requeued) return;
  result.requeued = task.requeues < limits::retries;
  result.state = result.requeued ? AttemptState::returned : AttemptState::failed;
  result.no_retry = !result.requeued;
  result.error = result.requeued
                     ? "it asked to run again"
                     : fmt::format("it asked to run again more than {} times", limits::retries);
}

/// The tasktracker whose fault an excused failure is.
SessionId to_blame(const AttemptRecord& attempt) {
  const auto other = std::ranges::find_if(attempt.other_nodes, &NodeRecord::excused);
  return other == attempt.other_nodes.end() ? attempt.session : other->session;
}

/// For an attempt that is handed back: whether its first node's tasktracker has stopped, late in
/// its time.
bool had_most_of_first_tracker(const LiveAttempt& attempt) {
  const auto is_returned = [](const NodeRecord& node) {
    return node.result && node.result->state == AttemptState::returned;
  };
  return (attempt.tracker.stopping ||
          std::ranges::none_of(attempt.record().other_nodes, is_returned)) &&
         attempt.tracker.is_most_of_its_time(attempt.record().elapsed);
}

/// Whether it is handed back after it had most of its tasktracker's time. A task that needs more
/// than any tasktracker has would otherwise start again for ever. One with a time limit of its own
/// is only ever started where that fits.
bool may_never_fit(const LiveAttempt& attempt, const AttemptResult& result) {
  if (!was_stopped(result) || attempt.held().lane->shape.time_limit) return false;
  return had_most_of_first_tracker(attempt) ||
         std::ranges::any_of(attempt.record().other_nodes, &NodeRecord::had_most_of_tracker);
}

/// Whether the result counts against `max_lost`. A tasktracker's orderly stop does not, except for
/// a job whose tasks must not run twice. Nor does missing input, which counts against the map that
/// produced it.
bool is_loss(const LiveAttempt& attempt, const AttemptResult& result) {
  return result.state == AttemptState::lost || may_never_fit(attempt, result) ||
         (was_stopped(result) && attempt.job.options().max_lost == 0);
}

/// The state that the task takes if this attempt ends so; pending if it is to run again.
State next_state(const LiveAttempt& attempt, const AttemptResult& result, bool excused) {
  const TaskRecord& task = attempt.task.record();
  const JobRecord& job = attempt.job.record();
  if (result.state == AttemptState::succeeded) return State::succeeded;
  if (attempt.task.live_attempts() > 1) return State::running;
  if (result.state == AttemptState::failed && !excused) {
    const bool last =
        task.killed || job.gave_up || result.no_retry || task.failures >= job.options.retries;
    return last ? State::failed : State::pending;
  }
  if (task.killed) return State::killed;
  if (is_loss(attempt, result) && task.losses >= job.options.max_lost) return State::failed;
  return job.gave_up ? State::skipped : State::pending;
}

/// Quick to notice long tasks, since spares behind one wait in vain; slow to trust short ones.
void learn_duration(JobRecord& job, Duration elapsed) {
  const Duration typical = job.typical_time.value_or(elapsed);
  job.typical_time = typical + (elapsed - typical) / (elapsed > typical ? 4 : 8);
}

}  // namespace

LiveAttempt JobTable::attempt(const Tracker& tracker, LaunchId launch) const {
  const HeldAttempt& entry = tracker.attempts.at(launch);
  const Job& job = at(entry.job);
  return {job, job.tasks().at(entry.index), tracker, launch};
}

void JobTable::add_attempt(const LiveAttempt& attempt, HeldAttempt held, bool spare,
                           std::uint64_t width) {
  const auto& [job, task, tracker, launch] = attempt;
  held.job = job.id();
  held.index = task.record().index;
  held.risk = job.risk_of(task);
  held.has_width = width > 0;
  if (held.rank == 0) {
    own(job).edit_open().width.add(tracker.session(), width);
    ++own(job).edit_open().launches;
  }
  trackers_.add_attempt(tracker, launch, std::move(held), spare);
  notify(&JobObserver::on_attempt_added, attempt);
}

void JobTable::launch(const Placement& placement) {
  const Job& job = placement.job;
  const Tracker& first = *placement.site.tracker;
  const Task& task = own(job).materialize(placement.index);
  const LaunchId id = context_.journal.new_launch_id();
  TaskRecord& record = own(job).edit(task);
  const std::shared_ptr<const Lane> lane = lane_of(job, record.outgrown);
  const std::uint64_t memory = first.need_of(lane->shape).memory;
  record.attempts.push_back({.launch = id,
                             .session = first.session(),
                             .tracker = first.name(),
                             .memory = memory,
                             .shared_units = placement.site.shared_units});
  for (const auto& [other, shared_units] : placement.other_nodes)
    record.attempts.back().other_nodes.push_back({other->session(), other->name(), shared_units});
  own(job).move(task, TaskPhase::Launched{});

  const std::size_t number = record.attempts.size() - (replaces_previous(record) ? 1 : 0);
  for (std::uint32_t rank = 0; rank <= placement.other_nodes.size(); ++rank) {
    const auto& [tracker, shared_units] =
        rank == 0 ? placement.site : placement.other_nodes[rank - 1];
    add_attempt({job, task, *tracker, id},
                {.lane = lane, .rank = rank, .shared_units = shared_units}, placement.spare,
                placement.width);
    send_launch(job, *tracker,
                {.id = id,
                 .job = job.id(),
                 .task = job.numbering.number(placement.index),
                 .attempt = static_cast<std::uint32_t>(number),
                 .spare = placement.spare,
                 .superseded = superseded_launches(record),
                 .memory = memory,
                 .memory_is_estimate = !has_memory_limit(job.options()),
                 .width = placement.width,
                 .shared_units = shared_units,
                 .rank = job.options().nodes > 0 ? std::optional(rank) : std::nullopt});
  }
}

void JobTable::send_launch(const Job& job, const Tracker& tracker, Launch launch) {
  if (!trackers_.send_launch(tracker, std::move(launch))) return;
  const JobOptions& options = job.options();
  trackers_.actions_for(tracker)->programs.push_back(
      {.job = job.id(),
       .array = current_array(*job.definition, job.record()),
       .resources = tracker.need_of(job.lane->shape),
       .time_limit = options.time_limit,
       .owner = job.lane->shape.owner,
       .warning = options.warning,
       .pin = options.pin,
       .each_node = options.each_node,
       .parents = job.record().parent_ends,
       .labels = options.require});
}

/// After a restart.
void JobTable::resume_attempt(const Job& job, const Task& task, const AttemptRecord& attempt) {
  const auto resume = [&](SessionId session, std::uint32_t rank, const SharedUnits& shared_units) {
    const Tracker& tracker = trackers_.at(session);
    const auto lane = lane_claiming(job, tracker, attempt.launch, attempt.memory);
    const bool spare = !attempt.started && lane->shape.may_have_spares() &&
                       !tracker.free.fits(tracker.need_of(lane->shape));
    add_attempt({job, task, tracker, attempt.launch},
                {.lane = lane, .rank = rank, .shared_units = shared_units}, spare, 0);
    if (!attempt.started) return;
    const Duration age = std::max(context_.now.wall - *attempt.started, Duration{});
    trackers_.start_attempt(tracker, attempt.launch, context_.now.instant - age);
  };
  resume(attempt.session, 0, attempt.shared_units);
  if (attempt.room_is_free) free_room({job, task, trackers_.at(attempt.session), attempt.launch});
  for (std::uint32_t rank = 1; const NodeRecord& node : attempt.other_nodes) {
    if (!node.result) resume(node.session, rank, node.shared_units);
    ++rank;
  }
}

void JobTable::mark_started(const LiveAttempt& attempt, Duration age) {
  if (attempt.record().started) return;
  const auto& [job, task, tracker, launch] = attempt;
  // Only now, so that the number of attempts that users see never falls.
  if (task.record().attempts.back().launch == launch && replaces_previous(task.record())) {
    own(job).move(task, task.record().attempts.end()[-2].launch, AttemptPhase::Withdrawn{});
  }
  own(job).move(task, launch, AttemptPhase::Running{context_.now.wall - age});
  trackers_.start_attempt(tracker, launch, context_.now.instant - age);
  for (const NodeRecord& node : attempt.record().other_nodes)
    trackers_.start_attempt(trackers_.at(node.session), launch, context_.now.instant - age);
}

void JobTable::free_room(const LiveAttempt& attempt) {
  if (attempt.held().room_is_free) return;
  JobPhase::Open& open = own(attempt.job).edit_open();
  if (attempt.rank() == 0) {
    --open.launches;
    open.width.remove(attempt.tracker.session());
  }
  trackers_.free_room(attempt.tracker, attempt.launch);
  notify(&JobObserver::on_room_freed, attempt);
}

/// Takes an attempt that has ended, or never started, off its tasktracker; for its first node, off
/// all of them.
void JobTable::remove(const LiveAttempt& attempt) {
  const bool is_first = attempt.rank() == 0;
  if (is_first && attempt.job.options().nodes > 0) drop_other_nodes(attempt);
  free_room(attempt);
  notify(&JobObserver::on_attempt_removed, attempt);
  trackers_.remove_attempt(attempt.tracker, attempt.launch);
  if (is_first && !attempt.record().started)
    own(attempt.job).move(attempt.task, attempt.launch, AttemptPhase::Withdrawn{});
}

void JobTable::on_progress(const LiveAttempt& attempt, AttemptReport& report) {
  mark_started(attempt, report.age);
  AttemptRecord& record = own(attempt.job).edit(attempt.task, attempt.launch);
  record.elapsed = report.elapsed;
  if (report.progress) record.progress = std::move(*report.progress);
  if (!report.room_is_free) return;
  own(attempt.job).move(attempt.task, attempt.launch, AttemptPhase::Exited{});
  free_room(attempt);
}

void JobTable::on_result(const LiveAttempt& attempt, AttemptReport report, bool excused) {
  const auto& [job, task, tracker, launch] = attempt;
  grant_requeue(task.record(), *report.result, excused);
  if (report.phase == Phase::awaiting_commit &&
      has_ended(next_state(attempt, *report.result, excused))) {
    own(job).move(task, launch, AttemptPhase::Committing{});
    own(job).move(task, TaskPhase::Launched{});
    drop_rival(attempt);
    return trackers_.actions_for(tracker)->commit.push_back(launch);
  }
  trackers_.actions_for(tracker)->acknowledge.push_back(launch);
  trackers_.set_wants_spares(tracker, true);
  end_attempt(attempt, std::move(*report.result), excused);
}

void JobTable::take_back(const LiveAttempt& attempt) {
  if (attempt.record().started) return lose(attempt, "its tasktracker dropped it");
  remove(abandon_for(attempt));
  continue_task(own(attempt.job), attempt.task);
}

void JobTable::lose(const LiveAttempt& node, const std::string& cause) {
  // A task that has nodes starts only on the jobtracker's word.
  if (node.job.options().nodes > 0 && !node.record().started) return take_back(node);
  const std::string error =
      node.rank() == 0 ? cause : fmt::format("on {}, {}", node.tracker.name(), cause);
  const LiveAttempt attempt = abandon_for(node);
  mark_started(attempt, {});
  ++own(attempt.job).edit(attempt.task).crashes;
  own(attempt.job).edit(attempt.task, attempt.launch).elapsed =
      context_.now.instant - *attempt.held().started;
  end_attempt(attempt, {.state = AttemptState::lost, .error = error}, false);
}

/// Drops the task's other live attempt, if speculation gave it one.
void JobTable::drop_rival(const LiveAttempt& winner) {
  const auto& attempts = winner.task.record().attempts;
  const auto other = std::ranges::find_if(attempts, [&](const AttemptRecord& attempt) {
    return attempt.live() && attempt.launch != winner.launch;
  });
  if (other == attempts.end()) return;
  const LiveAttempt rival = attempt(trackers_.at(other->session), other->launch);
  if (const auto started = rival.held().started) {
    own(rival.job).edit(rival.task, rival.launch).elapsed = context_.now.instant - *started;
    own(rival.job).move(rival.task, rival.launch,
                        AttemptPhase::Ended{{.state = AttemptState::killed,
                                             .error = "another attempt finished first"}});
  }
  acknowledge(rival);
  remove(rival);
}

std::string JobTable::describe_late_stop(const Tracker& tracker, Duration elapsed) {
  return fmt::format("it had run for {} when its tasktracker, which had {} in all, stopped",
                     format_duration(elapsed),
                     format_duration(tracker.record().lifetime.value_or(Duration{})));
}

void JobTable::end_attempt(const LiveAttempt& attempt, AttemptResult result, bool excused) {
  Job& job = own(attempt.job);
  TaskRecord& task = job.edit(attempt.task);
  const State state = next_state(attempt, result, excused);
  if (may_never_fit(attempt, result) && had_most_of_first_tracker(attempt))
    result.error = describe_late_stop(attempt.tracker, attempt.record().elapsed);
  if (has_ended(state)) drop_rival(attempt);
  notify(&JobObserver::on_result, attempt, result, state);

  if (result.state == AttemptState::succeeded) learn_duration(job.edit(), attempt.record().elapsed);
  job.edit().cpu_time = std::min(job.record().cpu_time, Duration::max() / 2) + result.cpu_time;
  if (result.reused && state == State::succeeded) ++job.edit().reused;
  job.edit().stored_bytes += stored_bytes(result);
  if (excused && result.past_memory_limit) {
    task.outgrown = std::max(task.outgrown, attempt.record().memory);
    if (state == State::pending) ++job.edit().memory.reruns;
  } else if (excused && result.fault != FaultOf::machine_for_job) {
    task.unfit_trackers.push_back(to_blame(attempt.record()));
  }
  if (result.requeued) ++task.requeues;
  if (has_ended(state)) {
    task.accepted = static_cast<std::uint32_t>(&attempt.record() - task.attempts.data()) + 1;
  } else if (result.state == AttemptState::failed && !excused) {
    ++task.failures;
    // It was left no tasktracker, so its retry may try them all again.
    if (result.fault != FaultOf::task) task.unfit_trackers.clear();
  } else if (is_loss(attempt, result)) {
    // With `--max-lost 1`, a crash is not counted while the task's other attempt still runs.
    if (state != State::running || task.crashes == 0 || job.options().max_lost != 1) ++task.losses;
  }

  result.missing.clear();
  job.move(attempt.task, attempt.launch, AttemptPhase::Ended{std::move(result), excused});
  remove(attempt);
  return has_ended(state) ? end_task(job, attempt.task, state) : continue_task(job, attempt.task);
}

/// After an attempt has gone, for a task that has not ended by it.
void JobTable::continue_task(Job& job, const Task& task) {
  if (task.live_attempts() > 0) return;
  if (task.record().killed) return end_task(job, task, State::killed);
  if (job.record().gave_up) return end_task(job, task, State::skipped);
  requeue(job, task);
}

void JobTable::recall_unstarted(const Job& job) {
  for (const auto& [index, task] : job.tasks()) {
    for (const AttemptRecord& attempt : task.record().attempts) {
      if (attempt.started) continue;
      if (Actions* actions = trackers_.actions_for(trackers_.at(attempt.session))) {
        actions->give_back.push_back(attempt.launch);
      }
    }
  }
}

}  // namespace muster::jobtracker
