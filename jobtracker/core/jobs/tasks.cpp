// A task's way from waiting to its end.
#include <algorithm>

#include "common/text/text.h"
#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

/// The back-off stops doubling here, unless the job's first delay is longer.
constexpr Duration longest_back_off = 5min;

/// How long a failed task waits for another tasktracker before it takes the same one again.
constexpr Duration avoidance = 10s;

/// A job's record is rewritten in every round that changes the job, so its sets must stay small.
/// Past this many intervals, shorter ones than this get a record for each task instead.
constexpr std::size_t few_intervals = 64;

Duration back_off(const JobOptions& options, std::uint32_t failures) {
  Duration delay = options.retry_delay;
  for (std::uint32_t i = 1; i < failures && delay < longest_back_off; ++i) {
    delay = std::min(2 * delay, longest_back_off);
  }
  return delay;
}

void make_unstarted_ready(Job& job, IndexSet indices) {
  indices.erase(job.open().blocked);
  job.edit_open().ready.insert(indices);
}

void reset_retries(TaskRecord& task) {
  task.killed = false;
  task.failures = task.losses = task.crashes = task.requeues = 0;
  task.unfit_trackers.clear();
}

}  // namespace

void JobTable::start(const Job& job) {
  make_unstarted_ready(own(job), job.record().unstarted);
  for (const auto& [index, task] : job.tasks()) {
    if (task.waits()) requeue(own(job), task);
    for (const AttemptRecord& attempt : task.record().attempts) {
      if (attempt.live()) resume_attempt(job, task, attempt);
    }
  }
}

void JobTable::make_ready(Job& job, const Task& task) {
  if (job.open().blocked.contains(task.record().index)) return job.move(task, TaskPhase::Blocked{});
  job.move(task, TaskPhase::Ready{job.restriction_of(task)});
  notify(&JobObserver::on_task_ready, job, task);
}

/// After a failure, the task prefers another tasktracker for a while, if there is one.
void JobTable::make_ready_elsewhere(Job& job, const Task& task) {
  const std::shared_ptr<const Lane> lane = lane_of(job, task.record().outgrown);
  if (trackers_.pool().count_suited(lane->shape) <= lane->shape.trackers())
    return make_ready(job, task);
  job.move(task,
           TaskPhase::Ready{job.restriction_of(task, task.record().attempts.back().session),
                            context_.timers.start(context_.now.instant + avoidance,
                                                  [this, &job, &task] { make_ready(job, task); })});
}

/// For a task whose attempts are over. If the last one failed, the next waits out a back-off.
void JobTable::requeue(Job& job, const Task& task) {
  const TaskRecord& record = task.record();
  if (record.failures == 0 || record.attempts.back().result.state != AttemptState::failed ||
      record.attempts.back().excused) {
    return make_ready(job, task);
  }
  // By the wall clock, so that it outlasts a restart; clamped, in case that clock has stepped.
  const AttemptRecord& last = record.attempts.back();
  const Duration delay = back_off(job.options(), record.failures);
  const Duration left = std::min(*last.started + last.elapsed + delay - context_.now.wall, delay);
  if (left <= Duration::zero()) return make_ready_elsewhere(job, task);
  const Instant until = context_.now.instant + left;
  const auto resume = [this, &job, &task] { make_ready_elsewhere(job, task); };
  job.move(task, TaskPhase::BackingOff{until, context_.timers.start(until, resume)});
}

void JobTable::unblock(const Job& job, TaskIndex index) {
  own(job).edit_open().blocked.erase(index);
  const Task* task = job.find(index);
  if (task != nullptr && task->in<TaskPhase::Blocked>() != nullptr) make_ready(own(job), *task);
  if (job.record().unstarted.contains(index)) own(job).edit_open().ready.insert(index);
}

void JobTable::set_barrier(const Job& job, TaskIndex barrier) {
  // It rises when the maps are done, some of them perhaps for the second time and elsewhere.
  if (barrier > job.open().barrier) trackers_.forget_map_sources(job.id());
  own(job).edit_open().barrier = barrier;
}

void JobTable::restrict(const Job& job, const Task& task, Restriction restriction) {
  own(job).move(task, TaskPhase::Ready{std::move(restriction)});
}

void JobTable::allow_rival(const Job& job, const Task& task) {
  own(job).move(
      task, TaskPhase::Launched{job.restriction_of(task, task.record().attempts.back().session)});
}

void JobTable::end_task(Job& job, const Task& task, State state) {
  job.move(task, TaskPhase::Ended{state});
  const TaskIndex index = task.record().index;
  notify(&JobObserver::on_tasks_ended, job, IndexSet::Interval{index, index + 1}, state);
  const auto& most = job.options().max_failures;
  if (state == State::failed && most && job.record().counts.failed >= *most &&
      !job.record().gave_up && !job.is_retrying()) {
    give_up(job);
  }
}

void JobTable::give_up(Job& job) {
  apply(job, JobEvent::give_up);
  stop(job, State::skipped);
  job.edit().reason =
      fmt::format("it gave up once {} had failed", plural(job.record().counts.failed, "task"));
  end_waiting(job, job.all_tasks(), State::skipped);
  for (const auto& [index, task] : job.tasks()) {
    if (task.restriction() != nullptr) job.move(task, TaskPhase::Launched{});  // It gets no rival.
  }
  recall_unstarted(job);
}

void JobTable::end_waiting(Job& job, const IndexSet& indices, State state) {
  for (const auto interval : indices.intersection(job.record().unstarted).intervals()) {
    if (job.edit().ended_unstarted(state).interval_count() >= few_intervals &&
        interval.end - interval.begin < few_intervals) {
      for (TaskIndex index = interval.begin; index < interval.end; ++index) job.materialize(index);
    } else {
      job.end_unstarted(interval, state);
      notify(&JobObserver::on_tasks_ended, job, interval, state);
    }
  }
  for (const auto [begin, end] : indices.intervals()) {
    for (auto it = job.tasks().lower_bound(begin); it != job.tasks().end() && it->first < end;
         ++it) {
      if (it->second.waits()) end_task(job, it->second, state);
    }
  }
}

void JobTable::skip(const Job& job, const IndexSet& indices, const std::string& reason) {
  const std::uint64_t open_before = job.open_tasks();
  end_waiting(own(job), indices, State::skipped);
  if (job.open_tasks() < open_before && job.record().reason.empty())
    own(job).edit().reason = reason;
}

void JobTable::skip_all(const Job& job, const std::string& reason) {
  if (stop(job, State::skipped) && job.record().reason.empty()) own(job).edit().reason = reason;
  skip(job, job.all_tasks(), reason);
}

void JobTable::kill_job(const Job& job, Duration grace) {
  if (stop(job, State::killed) || job.open_tasks() > 0 || job.is_retrying())
    apply(job, JobEvent::kill);
  kill(job, {0, job.numbering.size()}, grace);
}

void JobTable::kill_waiting(const Job& job, IndexSet::Interval tasks) {
  end_waiting(own(job), {tasks.begin, tasks.end}, State::killed);
}

void JobTable::kill(const Job& job, IndexSet::Interval tasks, Duration grace) {
  kill_waiting(job, tasks);
  for (auto it = job.tasks().lower_bound(tasks.begin);
       it != job.tasks().end() && it->first < tasks.end; ++it) {
    const Task& task = it->second;
    if (task.in<TaskPhase::Ended>() != nullptr) continue;
    own(job).move(task, TaskPhase::Launched{});
    own(job).edit(task).killed = true;
    stop_attempts(job, task, grace);
  }
}

void JobTable::stop_attempts(const Job& job, const Task& task, Duration grace) {
  for (AttemptRecord& attempt : own(job).edit(task).attempts) {
    if (!attempt.live() || (attempt.kill_grace && *attempt.kill_grace <= grace)) continue;
    const auto send_kill = [&](SessionId session) {
      if (Actions* actions = trackers_.actions_for(trackers_.at(session)))
        actions->kills.push_back({attempt.launch, grace});
    };
    // With no grace yet, no node has ended, since the end of any sets one.
    for (NodeRecord& node : attempt.other_nodes) node.stopped_early |= !attempt.kill_grace;
    attempt.kill_grace = grace;
    send_kill(attempt.session);
    // The other nodes are stopped once a node has ended, which may have been with more grace, or if
    // the first cannot hear.
    if (trackers_.at(attempt.session).link && !has_ended_node(attempt)) continue;
    for (const NodeRecord& node : attempt.other_nodes) {
      if (!node.result) send_kill(node.session);
    }
  }
}

void JobTable::requeue_running(const Job& job, IndexSet::Interval tasks, Duration grace) {
  for (auto it = job.tasks().lower_bound(tasks.begin);
       it != job.tasks().end() && it->first < tasks.end; ++it) {
    if (it->second.record().state == State::running) stop_attempts(job, it->second, grace);
  }
}

void JobTable::cancel_kill(const Job& job, const Task& task) {
  reset_retries(own(job).edit(task));
  apply(job, JobEvent::cancel_kill);
}

std::uint64_t JobTable::revive_unstarted(const Job& job, const IndexSet& wanted, State state) {
  const IndexSet indices = wanted.intersection(own(job).edit().ended_unstarted(state));
  own(job).reopen_unstarted(indices, state);
  make_unstarted_ready(own(job), indices);
  return indices.size();
}

void JobTable::revive(const Job& job, TaskRecord record) {
  reset_retries(record);
  make_ready(own(job), own(job).reopen(std::move(record)));
}

void JobTable::make_provisional(const Job& job, TaskIndex index) {
  own(job).edit(job.tasks().at(index)).provisional = true;
  ++own(job).edit().maps_succeeded;
}

void JobTable::revoke(const Job& job, TaskRecord record, std::string cause, bool is_loss) {
  const std::uint32_t number = record.accepted.value();
  AttemptResult& result = record.attempts.at(number - 1).result;
  result.state = AttemptState::lost;
  result.error = std::move(cause);
  const bool runs_again = !is_loss || record.losses++ < job.options().max_lost;
  --own(job).edit().maps_succeeded;
  const Task& task = own(job).reopen(std::move(record));
  if (runs_again) return make_ready(own(job), task);
  own(job).edit(task).accepted = number;
  end_task(own(job), task, State::failed);
}

}  // namespace muster::jobtracker
