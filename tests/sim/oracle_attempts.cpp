// Each change to a task's record must have its cause in what really happened.
#include <algorithm>

#include "tests/sim/oracle.h"

namespace muster::sim {
namespace {

constexpr std::string_view one_result = "a task has one accepted result";
constexpr std::string_view true_result = "a stored result is what really happened";
constexpr std::string_view no_rerun = "no task runs again without cause";

const jobtracker::AttemptRecord* find_attempt(const jobtracker::TaskRecord& task, LaunchId launch) {
  const auto found = std::ranges::find(task.attempts, launch, &jobtracker::AttemptRecord::launch);
  return found == task.attempts.end() ? nullptr : &*found;
}

std::uint64_t attempts_in(const jobtracker::TaskRecord& task, AttemptState state) {
  return std::ranges::count(task.attempts, state, [](const auto& one) { return one.result.state; });
}

}  // namespace

void Oracle::check_change(const TaskRecord& before, const TaskRecord& after) {
  Ledger::Job& facts = ledger.jobs.at(after.job);
  const std::uint64_t job = raw(after.job);
  const bool reopened = before.state == State::succeeded;
  if (reopened) check_reopening(before, after);
  require(!reopened || before.provisional, one_result, "{}[{}] had succeeded for good", job,
          after.index);
  require(!has_ended(before.state) || reopened || ledger.retries_asked > 0, one_result,
          "{}[{}] is revived", job, after.index);

  for (const AttemptRecord& attempt : before.attempts) {
    if (find_attempt(after, attempt.launch) != nullptr) continue;
    Ledger::Launch& launch = ledger.launches.at(attempt.launch);
    if (!launch.unwanted_since) launch.unwanted_since = world_.now();
    // One whose command never started may make way for the next.
    const Run* run = run_of(attempt.launch);
    if (launch.could_not_start || (run != nullptr && run->fault != FaultOf::task)) continue;
    launch.withdrawn = true;
    const bool outrun = std::ranges::any_of(after.attempts, [](const AttemptRecord& other) {
      return other.committing || !other.live();
    });
    world_.count(Holding::withdrawn_nodes, run != nullptr && !attempt.other_nodes.empty());
    require(
        run == nullptr || !run->has_begun() || (facts.submitted->spec.options.speculate && outrun),
        no_rerun, "#{} has started, and is taken back", raw(attempt.launch));
  }

  for (const AttemptRecord& attempt : after.attempts) {
    const AttemptRecord* earlier = find_attempt(before, attempt.launch);
    if (earlier == nullptr) {
      const Ledger::Launch launch{after.job, after.index, attempt.session};
      require(ledger.launches.emplace(attempt.launch, launch).second, "ids are never reused",
              "#{} is", raw(attempt.launch));
      new_launches_.push_back(attempt.launch);
    } else if (!earlier->live()) {
      const AttemptState was = earlier->result.state;
      require(attempt.result.state == (was == AttemptState::succeeded ? AttemptState::lost : was),
              one_result, "#{} ends twice", raw(attempt.launch));
      continue;
    }
    Ledger::Launch& launch = ledger.launches.at(attempt.launch);
    world_.count(Feature::held_result, attempt.live() && attempt.room_is_free);
    launch.could_not_start = !attempt.result.command_started;
    launch.requeued = attempt.result.requeued;
    launch.may_rename |= attempt.committing;
    if (!launch.unwanted_since && (attempt.kill_grace || !attempt.live())) {
      launch.unwanted_since = world_.now();
    }
    require(attempt.elapsed >= Duration{}, "no duration is negative", "#{}", raw(attempt.launch));
    if (!attempt.live()) check_ending(after, attempt);
  }

  const bool succeeded = after.state == State::succeeded;
  require(attempts_in(after, AttemptState::succeeded) == (succeeded ? 1 : 0) &&
              (!succeeded || after.attempts.at(after.accepted.value() - 1).result.state ==
                                 AttemptState::succeeded) &&
              (!has_ended(after.state) || attempts_in(after, AttemptState::running) == 0),
          one_result, "not {}[{}]", job, after.index);
  if (succeeded) facts.succeeded.insert(after.index);
  const ArraySpec& array = facts.submitted->spec.array;
  facts.has_failed_map |=
      after.state == State::failed && array.reducers > 0 && after.index < array.items;

  const JobOptions& options = facts.submitted->spec.options;
  const std::uint64_t maybe_too_long = std::ranges::count_if(after.attempts, [&](const auto& one) {
    return (!options.time_limit || facts.change_asked) &&
           ledger.launches.at(one.launch).returned_by_timed_machine;
  });
  const auto never_started = std::ranges::count_if(
      after.attempts, [](const auto& one) { return !one.result.command_started; });
  require(never_started <= 64, "a task's record is bounded", "not that of {}[{}]", job,
          after.index);
  require(after.state != State::failed || facts.kill_asked || options.max_failures ||
              (never_started > 0 && after.failures >= options.retries) ||
              attempts_in(after, AttemptState::failed) > options.retries ||
              attempts_in(after, AttemptState::lost) + maybe_too_long > options.max_lost ||
              (attempts_in(after, AttemptState::returned) > 0 && options.max_lost == 0),
          "a task gets the retries that its job allows", "not {}[{}]", job, after.index);
}

void Oracle::check_ending(const TaskRecord& task, const AttemptRecord& attempt) {
  const Ledger::Job& facts = ledger.jobs.at(task.job);
  const Run* run = run_that_ended(attempt);
  const std::uint64_t id = raw(attempt.launch);
  const bool by_other_node = run != nullptr && run->rank() > 0;
  switch (attempt.result.state) {
    case AttemptState::succeeded:
      return check_success(task, attempt, run);
    case AttemptState::failed:
      require(run != nullptr &&
                  (run->end == AttemptState::failed || run->rename_failed || run->flooded),
              true_result, "#{} did not fail", id);
      world_.count(Holding::failed_node, by_other_node);
      if (attempt.result.past_memory_limit) return check_memory_failure(task, attempt, *run);
      require(!attempt.excused || run->fault != FaultOf::task, no_rerun, "#{} is excused", id);
      world_.count(Feature::excused_failure, attempt.excused);
      return count_needless_failure(attempt, *run);
    case AttemptState::killed:
      return require(facts.kill_asked || facts.submitted->spec.options.speculate, true_result,
                     "nobody killed #{}", id);
    case AttemptState::returned:
      if (run != nullptr && !run->missing.empty()) note_missing(*run);
      world_.count(Holding::requeue, attempt.result.requeued);
      if (attempt.result.requeued)
        return require(run != nullptr && run->requeued, no_rerun, "#{} did not ask", id);
      world_.count(Holding::stopped_node, by_other_node);
      ledger.launches.at(attempt.launch).returned_by_timed_machine =
          run != nullptr && run->machine_has_time_limit;
      if (run != nullptr && !run->missing.empty()) return;
      world_.count(Feature::handed_back);
      return require(run != nullptr && run->machine_stopped, true_result, "#{} was not stopped",
                     id);
    case AttemptState::lost:
      note_culprit(attempt);
      return check_loss(attempt);
    case AttemptState::running:
      return;
  }
}

void Oracle::check_success(const TaskRecord& task, const AttemptRecord& attempt,
                           const Run* run) const {
  const std::uint64_t id = raw(attempt.launch);
  require(run != nullptr && run->end == AttemptState::succeeded && !run->requeued, true_result,
          "#{} did not succeed", id);
  require(attempt.progress.counters == run->progress.counters, true_result, "the counters of #{}",
          id);
  check_shuffle(attempt, *run);

  const StreamResult& out = attempt.result.out;
  const auto file = head_.store().outputs.find(attempt.launch);
  require(out.size == run->output.size() &&
              (file == head_.store().outputs.end() ? out.data : file->second) == run->output,
          "a success has its whole output", "not #{}", id);
  if (!run->writes_file()) return;

  const auto renames = renames_.find({run->order.store, task.job, run->order.launch.task});
  require(renames != renames_.end() && std::ranges::count(renames->second, attempt.launch) == 1,
          "a success has its whole output", "the file of #{} has not its name", id);
  require(renames->second.back() == attempt.launch, "only the attempt that counts takes the name",
          "the file of #{} is overwritten", id);
}

void Oracle::check_loss(const AttemptRecord& attempt) {
  const std::string& cause = attempt.result.error;
  world_.count(Row::lost_by_silence, cause.find("silent") != std::string::npos);
  world_.count(Row::lost_with_old_session, cause.find("in its place") != std::string::npos);
  if (may_be_lost(attempt.session, run_of(attempt.launch))) return;
  for (std::uint32_t rank = 1; const jobtracker::NodeRecord& node : attempt.other_nodes) {
    if (may_be_lost(node.session, run_of(attempt.launch, rank++)))
      return world_.count(Holding::lost_node);
  }
  require(false, "running tasks survive the jobtracker, and a polite stop charges nothing",
          "#{} is lost ({})", raw(attempt.launch), cause);
}

bool Oracle::may_be_lost(SessionId id, const Run* run) {
  if (run != nullptr && run->end == AttemptState::lost) return true;
  // A jobtracker that crashes on a full disk forgets the kills that it could not store.
  if (run != nullptr && run->killed_on_full_disk) return true;

  const Session& session = sessions_[id];
  if (session.took_leave && run != nullptr) return false;
  const Duration silence = head_.served() - std::max(session.last_heard, head_.served_at_start());
  return session.over || session.challenged ||
         silence + head_.settings.interval() > head_.settings.expiry;
}

void Oracle::check_launch(const MemoryStore::StoredJob& job, const TaskRecord& task) {
  const jobtracker::JobRecord& record = job.record;
  require(!record.options.hold && !record.killed && !record.gave_up && !task.killed,
          "what is held, killed or given up does not start", "{}[{}] does", raw(task.job),
          task.index);
  std::uint64_t& loosest_cap = ledger.jobs.at(task.job).loosest_cap;
  loosest_cap = std::max(loosest_cap, record.options.max_running.value_or(UINT64_MAX));
  if (const auto most = record.options.max_running) {
    std::uint64_t live = 0;
    for (const auto& [index, other] : job.tasks) {
      live += std::ranges::count_if(
          other.attempts, [](const auto& one) { return one.live() && !one.room_is_free; });
    }
    world_.count(Feature::max_running, live == *most);
    world_.count(Feature::spare_at_cap, live > *most);
    // Otherwise it may have spares past its cap: check_order() counts its processes.
    require(live <= *most || (*most > 1 && !record.options.max_failures), "--max-running holds",
            "job {} has {}", raw(task.job), live);
  }
  check_dependencies(task.job, task.index);
  check_rerun(task, ledger.jobs.at(task.job));
}

void Oracle::check_rerun(const TaskRecord& task, const Ledger::Job& facts) {
  const JobOptions& options = facts.submitted->spec.options;
  const std::uint64_t rivals = options.speculate ? 1 : 0;
  const std::uint64_t lives =
      1 + (facts.parents.empty() ? facts.retries_asked : ledger.retries_asked);
  const std::uint64_t live = attempts_in(task, AttemptState::running);
  const std::uint64_t failed = std::ranges::count_if(task.attempts, [](const auto& one) {
    return one.result.state == AttemptState::failed && !one.excused;
  });
  const std::uint64_t lost = attempts_in(task, AttemptState::lost);
  const std::uint64_t returned = std::ranges::count_if(task.attempts, [this](const auto& one) {
    const Ledger::Launch& launch = ledger.launches.at(one.launch);
    return one.result.state == AttemptState::returned && !launch.has_missed && !launch.requeued;
  });
  world_.count(Feature::speculation, live > 1);
  world_.count(Feature::rerun_after_failure, failed > 0);
  world_.count(Feature::rerun_after_loss, lost > 0);
  require(live <= 1 + rivals && failed < (options.retries + 1 + rivals) * lives &&
              lost < (options.max_lost + 1 + rivals) * lives &&
              (options.max_lost > 0 || returned < (1 + rivals) * lives),
          no_rerun, "{}[{}] has {} live, {} failed, {} lost and {} returned attempts",
          raw(task.job), task.index, live, failed, lost, returned);
}

}  // namespace muster::sim
