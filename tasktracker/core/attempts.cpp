/// An attempt's stages on the tasktracker, from its launch to its acknowledgement.
#include <algorithm>
#include <utility>

#include "common/command/variables.h"
#include "tasktracker/core/core.h"

namespace muster::tasktracker {
namespace {

/// A shell reports its command's SIGTERM as 143. If the result has an error, we sent the signal.
bool ended_by_sigterm(const AttemptResult& result) {
  constexpr std::int32_t as_shell_reports_it = 143;
  return result.state == AttemptState::failed && result.error.empty() &&
         (result.signal == "SIGTERM" || result.exit_code == as_shell_reports_it);
}

/// How long the result waits to see whether the tasktracker is being stopped.
Duration hold_time(const AttemptResult& result, Duration elapsed) {
  if (ended_by_sigterm(result)) return sigterm_hold;
  const bool by_itself = result.state == AttemptState::succeeded ||
                         (result.state == AttemptState::failed && result.error.empty());
  return by_itself && elapsed >= shortest_held_attempt ? result_hold : Duration{};
}

}  // namespace

Core::Attempt* Core::find(AttemptId id) {
  const auto found = attempts_.find(id);
  return found == attempts_.end() ? nullptr : &found->second;
}

Core::Attempt* Core::find(LaunchId launch) {
  const auto found = by_launch_.find(launch);
  return found == by_launch_.end() ? nullptr : find(found->second);
}

void Core::erase(const Attempt& attempt) {
  const AttemptId id = attempt.id;
  if (attempt.interruption != Interruption::disowned) by_launch_.erase(attempt.launch.id);
  if (attempt.stage == Stage::waiting) {
    (attempt.launch.spare ? spares_ : waiting_).erase(id);
  } else {
    effects_.forget.push_back(id);
  }
  unreported_.erase(id);
  attempts_.erase(id);
}

void Core::apply(Actions actions, Instant now) {
  for (const JobId job : actions.release) {
    if (kept_.erase(job) > 0) effects_.release.push_back(job);
    with_map_output_.erase(job);
  }
  if (actions.forget_programs) {
    programs_.clear();
    map_sources_.clear();
    histories_.clear();
  }
  for (JobProgram& program : actions.programs) {
    const JobId job = program.job;
    programs_[job] = std::make_shared<const JobProgram>(std::move(program));
  }
  for (Launch& launch : actions.launches) accept(std::move(launch), now);
  for (const LaunchId launch : actions.give_back) {
    Attempt* attempt = find(launch);
    if (attempt && attempt->stage == Stage::queued)
      attempt->is_recalled = queued_is_unwanted_ = true;
    if (attempt && attempt->stage == Stage::waiting) give_back(*attempt, now);
  }
  on_kills(actions.kills, now);
  for (const LaunchId launch : actions.commit) {
    Attempt* attempt = find(launch);
    if (!attempt || attempt->stage != Stage::awaiting_commit) continue;
    attempt->stage = Stage::committing;
    effects_.commits.push_back(attempt->id);
  }
  for (const LaunchId launch : actions.acknowledge) {
    if (Attempt* attempt = find(launch)) disown(*attempt);
  }
  for (OutputRead& read : actions.reads) {
    const Attempt* attempt = find(read.launch);
    effects_.reads.push_back(
        {attempt ? std::optional(attempt->id) : std::nullopt, std::move(read)});
  }
  for (Meeting& meeting : actions.meetings) meet(std::move(meeting));
  for (Adjustment& adjustment : actions.adjustments) adjust(std::move(adjustment));
  if (actions.shut_down && !stopping_) stop(StopReason::shut_down, now);
}

void Core::on_kills(const std::vector<Kill>& kills, Instant now) {
  for (const Kill& kill : kills) {
    Attempt* attempt = find(kill.launch);
    if (attempt && attempt->stage == Stage::waiting) {
      give_back(*attempt, now);
    } else if (attempt && attempt->stage <= Stage::running) {
      // The kill of a further node may be the result of this tasktracker's stop, which must show.
      const bool stays_returned =
          attempt->launch.rank > 0U && attempt->interruption == Interruption::returned;
      interrupt(*attempt, stays_returned ? Interruption::returned : Interruption::killed,
                kill.grace);
    }
  }
}

void Core::on_node_ready(AttemptId id, NodeContact contact, Instant now) {
  Attempt* attempt = find(id);
  if (!attempt || attempt->stage != Stage::running || !attempt->launch.rank || attempt->contact ||
      attempt->interruption != Interruption::none) {
    return;
  }
  attempt->contact = std::move(contact);
  report(*attempt, now);
}

void Core::meet(Meeting meeting) {
  Attempt* attempt = find(meeting.launch);
  if (!attempt || attempt->stage != Stage::running || std::exchange(attempt->has_met, true)) return;
  effects_.meetings.push_back({attempt->id, std::move(meeting.nodes)});
}

void Core::adjust(Adjustment adjustment) {
  Attempt* attempt = find(adjustment.launch);
  if (!attempt || attempt->stage > Stage::running) return;
  if (attempt->stage == Stage::running) {
    effects_.adjustments.push_back({attempt->id, std::move(adjustment)});
  } else if (adjustment.time_limit) {
    attempt->time_limit = adjustment.time_limit;
  }
}

void Core::accept(Launch launch, Instant now) {
  if (!launch.sources.empty()) {
    map_sources_[launch.job] =
        std::make_shared<const std::vector<MapSource>>(std::exchange(launch.sources, {}));
  }
  if (by_launch_.contains(launch.id)) return;
  const AttemptId id{++last_id_};
  const auto program = programs_.find(launch.job);
  by_launch_.emplace(launch.id, id);
  (launch.spare ? spares_ : waiting_).insert(id);
  Attempt& attempt = attempts_[id] = {.id = id, .launch = std::move(launch), .arrived = now};
  if (stopping_ || program == programs_.end() ||
      program->second->resources.shares.size() != attempt.launch.shared_units.size()) {
    give_back(attempt, now);
  } else {
    attempt.program = program->second;
    attempt.need = attempt.launch.need(*attempt.program);
    const ArraySpec& array = attempt.program->array;
    const bool is_map = array.reducers > 0 && attempt.launch.task <= array.items;
    const auto sources = map_sources_.find(attempt.launch.job);
    if (!is_map && sources != map_sources_.end()) attempt.sources = sources->second;
    if (is_map) with_map_output_.insert(attempt.launch.job);
    if (is_map || array.calls) kept_.insert(attempt.launch.job);
    const Program& task = attempt.program->program;
    if (attempt.launch.spare && !task.creates.empty() && !task.force) {
      effects_.checks.push_back({id, store_, attempt.launch, attempt.program});
    }
  }
}

bool Core::keeps_from(AttemptId id) const {
  const auto found = attempts_.find(id);
  return found != attempts_.end() && found->second.interruption != Interruption::disowned &&
         kept_.contains(found->second.launch.job);
}

void Core::give_back(Attempt& attempt, Instant now) {
  given_back_.push_back(attempt.launch.id);
  report_by(now);
  erase(attempt);
}

void Core::interrupt(Attempt& attempt, Interruption why, Duration grace) {
  attempt.interruption = std::max(attempt.interruption, why);
  attempt.grace = grace;
  queued_is_unwanted_ |= attempt.stage == Stage::queued;
  effects_.stops.push_back({attempt.id, grace});
}

void Core::disown(Attempt& attempt) {
  if (attempt.stage != Stage::running && attempt.stage != Stage::queued) {
    erase(attempt);
  } else if (attempt.interruption != Interruption::disowned) {
    by_launch_.erase(attempt.launch.id);
    unreported_.erase(attempt.id);
    interrupt(attempt, Interruption::disowned, {});
  }
}

void Core::expire_waiting(Instant now) {
  for (const auto* queue : {&waiting_, &spares_}) {
    while (!queue->empty()) {
      Attempt& oldest = *find(*queue->begin());
      if (now < oldest.arrived + launch_wait_timeout) break;
      give_back(oldest, now);
    }
  }
}

bool Core::waits_for_its_job(const Launch& spare, std::uint64_t ending) const {
  if (spare.width == 0) return false;
  const auto running = running_by_job_.find(spare.job);
  if (running == running_by_job_.end()) return false;
  if (running->second >= spare.width + ending) return true;
  // One that takes an ending attempt's place widens nothing, whatever else is queued.
  return ending == 0 && running->second + count_queued_without_width(spare.job) >= spare.width;
}

void Core::start_waiting(Instant now) {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    Attempt& attempt = *find(*next++);
    if (ledger_.fits(attempt.need, attempt.launch.shared_units)) start(attempt, now);
  }
  while (waiting_.empty() && link_.up() && !spares_.empty()) {
    Attempt& attempt = *find(*spares_.begin());
    if (!ledger_.fits(attempt.need) || waits_for_its_job(attempt.launch)) break;
    start(attempt, now);
  }
}

void Core::start(Attempt& attempt, Instant now) {
  (attempt.launch.spare ? spares_ : waiting_).erase(attempt.id);
  attempt.units = ledger_.take(attempt.need, attempt.launch.shared_units);
  if (attempt.program->pin) {
    if (!cpu_picker_) cpu_picker_.emplace(options_.read_topology());
    const auto gpus = attempt.units.find(gpu_resource);
    attempt.cpus = cpu_picker_->take(
        attempt.need.cpus, gpus == attempt.units.end() ? std::vector<std::string>{} : gpus->second);
  }
  effects_.starts.push_back(order_for(attempt, attempt));
  effects_.starts.back().has_queue = open_queue(attempt);
  mark_running(attempt, now);
}

StartAttempt Core::order_for(const Attempt& attempt, const Attempt& with_room) const {
  StartAttempt order{attempt.id,      store_,          attempt.launch,
                     attempt.program, with_room.units, with_room.cpus};
  if (attempt.sources) order.launch.sources = *attempt.sources;
  if (options_.time_limit) order.tracker_stops = started_ + *options_.time_limit;
  return order;
}

void Core::mark_running(Attempt& attempt, Instant now) {
  if (attempt.time_limit)
    effects_.adjustments.push_back({attempt.id, {.time_limit = attempt.time_limit}});
  attempt.stage = Stage::running;
  attempt.started = now;
  attempt.next_progress_report = now;
  ++running_;
  ++running_by_job_[attempt.launch.job];
  attempt.launch.item = {};
  attempt.sources.reset();
  if (attempt.interruption == Interruption::disowned) return;
  // Users act on what they see as pending, so a start waits only for an end that may share its
  // report.
  report(attempt, pace_of(attempt) == Pace::slow ? now : now + report_delay);
}

void Core::on_up_to_date(AttemptId id, AttemptResult result, Instant now) {
  Attempt* attempt = find(id);
  if (!attempt || attempt->stage != Stage::waiting) return;
  spares_.erase(id);
  attempt->started = now;
  attempt->program.reset();
  attempt->result = std::move(result);
  finish(*attempt, now);
}

void Core::on_attempt_ended(AttemptId id, AttemptEnd end, Instant now) {
  Attempt* attempt = find(id);
  if (!attempt || attempt->stage != Stage::running) return;
  --running_;
  if (--running_by_job_.at(attempt->launch.job) == 0) running_by_job_.erase(attempt->launch.job);
  if (end.next_starts) {
    pass_on_room(*attempt, now);
  } else {
    on_queue_dropped(id, now);
    ledger_.give_back(attempt->need, attempt->units, attempt->launch.shared_units);
    if (cpu_picker_) cpu_picker_->give_back(attempt->cpus);
  }
  attempt->program.reset();
  if (attempt->interruption == Interruption::disowned) {
    erase(*attempt);
    return;
  }
  attempt->elapsed = now - attempt->started;
  attempt->result = std::move(end.result);
  attempt->staged = end.staged;
  // A task that is told to stop may cut its work short and still exit 0.
  if (attempt->interruption == Interruption::returned)
    attempt->result.state = AttemptState::returned;
  const Duration hold = hold_time(attempt->result, attempt->elapsed);
  if (attempt->interruption == Interruption::none && hold > Duration{}) {
    attempt->on_hold = true;
    holds_.emplace(now + hold, id);
  }
  learn_from(*attempt, now);
  if (end.uploading) {
    attempt->stage = Stage::uploading;
  } else {
    finish(*attempt, now);
  }
}

Core::Pace Core::pace_of(const Attempt& attempt) const {
  const auto history = histories_.find(attempt.launch.job);
  return history == histories_.end() ? Pace::middling : history->second.pace;
}

/// Gives a job's spares back after many failures in a row. On a broken machine they would all fail
/// before the jobtracker learned of the first.
void Core::learn_from(const Attempt& ended, Instant now) {
  const JobId job = ended.launch.job;
  JobHistory& history = histories_[job];
  history.pace = ended.elapsed >= shortest_held_attempt ? Pace::slow : Pace::middling;
  if (ended.result.state == AttemptState::succeeded) {
    history.failures_in_a_row = 0;
    if (ended.elapsed <= longest_quick_attempt) history.pace = Pace::quick;
  }
  if (ended.result.state != AttemptState::failed) return;
  if (++history.failures_in_a_row < options_.info.capacity.cpus + 4) return;
  queued_is_unwanted_ = true;
  for (auto next = spares_.begin(); next != spares_.end();) {
    Attempt& spare = *find(*next++);
    if (spare.launch.job == job) give_back(spare, now);
  }
}

void Core::on_uploaded(AttemptId id, const std::string& error, Instant now, AttemptState instead) {
  Attempt* attempt = find(id);
  if (!attempt || attempt->stage != Stage::uploading) return;
  if (!error.empty()) drop_output(*attempt, instead, error);
  finish(*attempt, now);
}

/// A result must not name output that is not stored, and a success must have all of its output.
void Core::drop_output(Attempt& attempt, AttemptState state, std::string error) {
  AttemptResult& result = attempt.result;
  for (StreamResult* stream : {&result.out, &result.err, &result.collected}) {
    stream->size = stream->data.size();
  }
  if (result.state == AttemptState::succeeded) result.state = state;
  if (result.error.empty()) result.error = std::move(error);
}

void Core::end_holds(Instant now) {
  const bool signalled = stopping_ && stopping_->signalled;
  while (!holds_.empty() && (signalled || holds_.begin()->first <= now)) {
    Attempt* attempt = find(holds_.extract(holds_.begin()).value().second);
    if (!attempt) continue;
    attempt->on_hold = false;
    if (signalled || (stopping_ && ended_by_sigterm(attempt->result))) {
      attempt->result.state = AttemptState::returned;
    }
    if (attempt->stage == Stage::on_hold) finish(*attempt, now);
  }
}

void Core::finish(Attempt& attempt, Instant now) {
  const AttemptState state = attempt.result.state;
  if (attempt.on_hold) {
    attempt.stage = Stage::on_hold;
    if (state != AttemptState::succeeded) return;
    ++unreported_ends_;
    return report(attempt, now + report_delay);
  }
  const bool may_count = state != AttemptState::lost && state != AttemptState::returned;
  attempt.stage = attempt.staged && may_count ? Stage::awaiting_commit : Stage::ended;
  ++unreported_ends_;
  report(attempt, now + report_delay);
}

void Core::on_committed(AttemptId id, const std::string& error, Instant now) {
  Attempt* attempt = find(id);
  if (!attempt || attempt->stage != Stage::committing) return;
  if (!error.empty() && attempt->result.state == AttemptState::succeeded) {
    attempt->result.state = AttemptState::failed;
    attempt->result.error = error;
  }
  attempt->staged = false;
  finish(*attempt, now);
}

}  // namespace muster::tasktracker
