// Every change of state of a job, a task or an attempt: which are legal, and what each does to the
// records, the counts and the sets of ready tasks. When to make one is decided elsewhere.
#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "common/protocol/limits.h"
#include "jobtracker/core/jobs/job.h"

namespace muster::jobtracker {
namespace {

/// Ends the process, so that a half-changed job is never committed. A restart recovers from the
/// store.
void require_legal(bool legal, const Job& job, const char* what) try {
  if (!legal) throw std::logic_error(describe(job) + ": an illegal change of state of " + what);
} catch (...) {
  std::terminate();  // It prints the exception.
}

template <class Phase, class Any>
bool is(const Any& phase) {
  return std::holds_alternative<Phase>(phase);
}

bool may_move(const Task& task, const TaskPhase::Any& next) {
  if (task.in<TaskPhase::Ended>() != nullptr) return false;
  if (!is<TaskPhase::Launched>(next)) return task.live_attempts() == 0;
  return task.live_attempts() > 0 &&
         (task.in<TaskPhase::Ready>() != nullptr || task.in<TaskPhase::Launched>() != nullptr);
}

bool may_move(const AttemptRecord& attempt, const AttemptPhase::Any& next) {
  if (is<AttemptPhase::Withdrawn>(next)) return !attempt.started || !attempt.result.command_started;
  return attempt.live() && attempt.started.has_value() != is<AttemptPhase::Running>(next);
}

State final_state(const JobRecord& job) {
  if (job.killed) return State::killed;
  if (job.counts.failed > 0 || job.stopped == State::failed) return State::failed;
  if (job.counts.killed > 0 || job.stopped == State::killed) return State::killed;
  return job.counts.skipped > 0 || job.stopped ? State::skipped : State::succeeded;
}

}  // namespace

void Job::mark_changed() {
  if (!std::exchange(unprocessed_, true)) changed_.unprocessed.push_back(this);
}

JobRecord& Job::edit() {
  if (!std::exchange(unsaved_, true)) changed_.unsaved.push_back(this);
  mark_changed();
  return record_;
}

TaskRecord& Job::edit(const Task& task) {
  Task& own = const_cast<Task&>(task);
  if (!std::exchange(own.unsaved_, true)) unsaved_tasks_.push_back(task.record_.index);
  edit();
  return own.record_;
}

AttemptRecord& Job::edit(const Task& task, LaunchId launch) {
  std::vector<AttemptRecord>& attempts = edit(task).attempts;
  const auto attempt = std::ranges::find(attempts, launch, &AttemptRecord::launch);
  std::size_t& settled = const_cast<Task&>(task).settled_;
  settled = std::min(settled, static_cast<std::size_t>(attempt - attempts.begin()));
  return *attempt;
}

JobPhase::Open& Job::edit_open() {
  mark_changed();
  return std::get<JobPhase::Open>(phase_);
}

void Job::apply(JobEvent event, Timestamp now) {
  require_legal(
      !forgotten() && (event == JobEvent::begin_retry || ended() == (event == JobEvent::forget)),
      *this, "the job");
  JobRecord& record = edit();
  switch (event) {
    case JobEvent::parents_ended:
      record.released = true;
      break;
    case JobEvent::kill:
    case JobEvent::cancel_kill:
      record.killed = event == JobEvent::kill;
      break;
    case JobEvent::give_up:
      record.gave_up = true;
      break;
    case JobEvent::begin_retry:
      if (ended()) record.state = State::pending;
      if (ended()) phase_ = JobPhase::Open{};
      ++edit_open().retry_calls;
      record.ended.reset();
      record.killed = record.gave_up = false;
      break;
    case JobEvent::end_retry:
      --edit_open().retry_calls;
      if (record.counts.skipped == 0 && !record.stopped) record.reason.clear();
      break;
    case JobEvent::end:
      phase_ = JobPhase::Ended{};
      record.state = final_state(record);
      record.ended = std::max(now, record.started.value_or(definition->submitted));
      record.trackers.clear();
      break;
    case JobEvent::forget:
      phase_ = JobPhase::Forgotten{};
  }
}

void Job::move(const Task& task, TaskPhase::Any next) {
  require_legal(may_move(task, next), *this, "a task");
  const TaskIndex index = task.record_.index;
  JobPhase::Open& open = edit_open();
  if (const Restriction* before = task.restriction(); before && *before != Restriction{}) {
    const auto others = open.restricted.find(*before);
    others->second.erase(index);
    if (others->second.empty()) open.restricted.erase(others);
  } else if (before != nullptr) {
    open.ready.erase(index);
  }

  const_cast<Task&>(task).phase_ = std::move(next);
  if (const Restriction* after = task.restriction(); after && *after != Restriction{}) {
    open.restricted[*after].insert(index);
  } else if (after != nullptr) {
    open.ready.insert(index);
  }

  const auto* ended = task.in<TaskPhase::Ended>();
  if (ended == nullptr) return;
  set_state(task, ended->state);
  if (ended->state != State::succeeded) unsuccessful_.insert(index);
  TaskRecord& record = edit(task);
  bool is_listed = options().lists_every_end;
  if (record.accepted) {
    add_counters(record, 1);
    const AttemptResult& result = record.attempts.at(*record.accepted - 1).result;
    is_listed |= ended->state != State::succeeded || result.out.size > 0 || result.err.size > 0;
  }
  if (is_listed) record.end_order = ++edit().last_end_order;
}

void Job::move(const Task& task, LaunchId launch, AttemptPhase::Any next) {
  AttemptRecord& attempt = edit(task, launch);
  require_legal(may_move(attempt, next), *this, "an attempt");
  attempt.room_is_free |= is<AttemptPhase::Exited>(next);
  attempt.committing |= is<AttemptPhase::Committing>(next);
  if (const auto* running = std::get_if<AttemptPhase::Running>(&next)) {
    attempt.started = running->since;
    edit().state = State::running;
    if (!record_.started) edit().started = std::max(running->since, definition->submitted);
  } else if (auto* ended = std::get_if<AttemptPhase::Ended>(&next)) {
    attempt.result = std::move(ended->result);
    attempt.excused = ended->excused;
  } else if (is<AttemptPhase::Withdrawn>(next)) {
    std::erase_if(edit(task).attempts, [launch](const auto& one) { return one.launch == launch; });
  }
  const auto runs = [](const AttemptRecord& one) { return one.live() && one.started; };
  set_state(task,
            std::ranges::any_of(task.record_.attempts, runs) ? State::running : State::pending);
}

const Task& Job::materialize(TaskIndex index) {
  if (const Task* known = find(index)) return *known;
  require_legal(record_.unstarted.contains(index), *this, "a task");
  edit().unstarted.erase(index);
  Task& task = tasks_.emplace_hint(tasks_.end(), index, TaskRecord{id(), index})->second;
  if (open().ready.contains(index)) task.phase_ = TaskPhase::Ready{};
  edit(task);
  return task;
}

void Job::grow(std::uint64_t count) {
  require_legal(!ended() && record_.is_growing(), *this, "the job");
  JobRecord& record = edit();
  const TaskIndex first = std::exchange(record.counts.total, record.counts.total + count);
  record.counts.pending += count;
  record.unstarted.insert(first, first + count);
  edit_open().ready.insert(first, first + count);
  numbering = TaskNumbering({.items = record.counts.total, .open = true});
}

void Job::end_unstarted(IndexSet::Interval tasks, State state) {
  const auto [begin, end] = tasks;
  edit_open().ready.erase(begin, end);
  edit().unstarted.erase(begin, end);
  edit().ended_unstarted(state).insert(begin, end);
  unsuccessful_.insert(begin, end);
  recount(State::pending, state, end - begin);
}

void Job::reopen_unstarted(const IndexSet& indices, State state) {
  require_legal(is_retrying(), *this, "a task");
  edit().ended_unstarted(state).erase(indices);
  edit().unstarted.insert(indices);
  unsuccessful_.erase(indices);
  recount(state, State::pending, indices.size());
}

const Task& Job::reopen(TaskRecord record) {
  const TaskIndex index = record.index;
  require_legal(!ended() && has_ended(record.state) && !tasks_.contains(index), *this, "a task");
  if (record.accepted) add_counters(record, -1);
  record.accepted.reset();
  record.end_order = 0;
  record.killed = false;
  unsuccessful_.erase(index);
  const Task& task = tasks_.emplace(index, std::move(record)).first->second;
  set_state(task, State::pending);
  return task;
}

void Job::set_state(const Task& task, State state) {
  recount(std::exchange(edit(task).state, state), state, 1);
}

void Job::recount(State from, State to, std::uint64_t count) {
  count_of(edit().counts, from) -= count;
  count_of(edit().counts, to) += count;
}

/// Adds the counters of the task's accepted attempt to the job's, `times` times: 1 or -1.
void Job::add_counters(const TaskRecord& task, int times) {
  Counters& totals = edit().counters;
  for (const auto& [name, value] : task.attempts.at(*task.accepted - 1).progress.counters) {
    if (totals.size() >= limits::counters_of_job && !totals.contains(name)) continue;
    // Unsigned, so that a sum which overflows wraps, and can be taken apart again.
    totals[name] = static_cast<std::int64_t>(static_cast<std::uint64_t>(totals[name]) +
                                             static_cast<std::uint64_t>(value) *
                                                 static_cast<std::uint64_t>(times));
  }
}

TaskRecord Task::take_unsaved() {
  if (record_.attempts.size() <= attempts_per_page) {
    settled_ = 0;
    return record_;
  }
  std::vector<AttemptRecord> all = std::exchange(record_.attempts, {});
  const auto last = all.end() - 1;
  TaskRecord part = record_;
  part.attempt_pages =
      static_cast<std::uint32_t>(std::min(settled_, all.size() - 1) / attempts_per_page);
  const auto first =
      all.begin() + static_cast<std::ptrdiff_t>(part.attempt_pages * attempts_per_page);
  part.attempts.assign(first, all.end());
  settled_ = static_cast<std::size_t>(std::ranges::find_if(first, last, &AttemptRecord::live) -
                                      all.begin());
  record_.attempts = std::move(all);
  return part;
}

void Job::save(Changes& changes) {
  for (const TaskIndex index : std::exchange(unsaved_tasks_, {})) {
    const auto task = tasks_.find(index);
    task->second.unsaved_ = false;
    if (has_ended(task->second.record_.state)) {
      changes.tasks.push_back(std::move(tasks_.extract(task).mapped().record_));
    } else {
      changes.tasks.push_back(task->second.take_unsaved());
    }
  }
  unsaved_ = false;
  ++record_.revision;
  if (forgotten()) {
    changes.forgotten_jobs.push_back(
        {id(), definition->item_list, record_.state == State::succeeded});
  } else {
    changes.jobs.push_back(record_);
  }
}

}  // namespace muster::jobtracker
