// What is learnt from each attempt about its job and its tasktracker.
#include "jobtracker/core/rules/health.h"

#include <algorithm>

namespace muster::jobtracker {
namespace {

/// A tasktracker whose tasks keep failing gets these at once, in case it only met some bad inputs.
constexpr std::uint32_t first_probes = 3;
/// One item's bad path is not tried on all of a huge cluster, one tasktracker after the other.
constexpr std::size_t most_trackers_for_task = 64;
/// The last tasktracker that is left to a task is tried so often, if it is in trouble as a whole.
constexpr std::ptrdiff_t tries_on_last_tracker = 3;
constexpr std::size_t longest_cause = 300;

std::string describe_failure(const AttemptResult& result) {
  if (!result.error.empty()) return result.error.substr(0, longest_cause);
  if (result.signal) return "it was ended by " + *result.signal;
  return fmt::format("it exited with code {}", result.exit_code.value_or(-1));
}

}  // namespace

bool TrackerHistory::keeps_failing() const {
  const std::uint32_t allowed = 2 * std::max(record.slots, 1U) + (record.ran_well ? 5 : 0);
  return record.failures >= std::max(allowed, 2 * record.longest_bad_run);
}

std::string TrackerHistory::describe_exclusion(JobId job) const {
  return record.cannot_start
             ? fmt::format("gets no tasks of job {}, which cannot start there", raw(job))
             : fmt::format(
                   "gets no tasks of job {}, since {} in a row failed there and not elsewhere",
                   raw(job), record.failures);
}

void JobHealth::clear_doubt(TrackerHistory& history) {
  if (history.is_doubted()) {
    review_due = true;
    starts_nowhere = false;
  }
  history.record.cannot_start = history.excluded = history.logged = false;
  history.record.failures = history.record.pauses = history.probes_left = history.probes_sent = 0;
  history.next_probe.reset();
  history.slowest_failure = {};
}

void JobHealth::note_good_run(TrackerHistory& history) {
  const std::uint32_t bad_run = history.record.failures;
  clear_doubt(history);
  history.record.longest_bad_run = std::max(history.record.longest_bad_run, bad_run);
  history.record.ran_well = true;
}

const TrackerHistory* Health::history(JobId job, SessionId tracker) const {
  const auto& all = histories(job);
  const auto found = all.find(tracker);
  return found == all.end() ? nullptr : &found->second;
}

const TrackerHistory* Health::exclusion(JobId job, SessionId tracker) const {
  const TrackerHistory* known = troubled_.contains(job) ? history(job, tracker) : nullptr;
  return known != nullptr && known->excluded ? known : nullptr;
}

void Health::on_attempt_added(const LiveAttempt& attempt) {
  const auto [entry, is_new] =
      healths_[attempt.job.id()].trackers.try_emplace(attempt.tracker.session());
  TrackerHistory& history = entry->second;
  if (is_new)
    history.record = {.session = attempt.tracker.session(), .name = attempt.tracker.name()};
  ++history.launches;
  if (!history.excluded || history.probes_left == 0) return;
  --history.probes_left;
  ++history.probes_sent;
  history.live_probes.insert(attempt.launch);
}

void Health::on_attempt_removed(const LiveAttempt& attempt) {
  TrackerHistory& history = healths_.at(attempt.job.id()).trackers.at(attempt.tracker.session());
  --history.launches;
  history.live_probes.erase(attempt.launch);
}

void Health::on_task_ready(const Job& job, const Task& task) {
  if (!task.record().unfit_trackers.empty()) healths_[job.id()].review_due = true;
}

void Health::on_changed(const Job& job) {
  const auto health = healths_.find(job.id());
  if (health != healths_.end() && health->second.review_due && !job.ended()) review(job);
}

void Health::note_cannot_start(const LiveAttempt& attempt, const AttemptResult& result) {
  JobHealth& health = healths_.at(attempt.job.id());
  TrackerHistory& history = health.trackers.at(attempt.tracker.session());
  if (!std::exchange(history.record.cannot_start, true)) {
    history.doubted_from = last_launch();
    history.record.pauses = history.probes_left = 0;
    history.next_probe.reset();
  }
  history.record.cause = result.error.substr(0, longest_cause);
  history.slowest_failure = std::max(history.slowest_failure, attempt.record().elapsed);
  // Review now: if no tasktracker is left, this failure becomes the task's result.
  if (attempt.job.open().launches == 1) review(attempt.job);
  health.review_due = true;
}

bool Health::excuse(const LiveAttempt& attempt, const AttemptResult& result) {
  if (result.state != AttemptState::failed || result.fault == FaultOf::task) return false;
  if (result.fault == FaultOf::machine) trackers_.suspend(attempt.tracker, result.error);
  if (result.fault == FaultOf::machine_for_job) note_cannot_start(attempt, result);

  if (result.command_started && attempt.job.options().max_lost == 0) return false;
  if (result.fault == FaultOf::machine_for_job)
    return !healths_.at(attempt.job.id()).starts_nowhere;
  std::vector<SessionId> tried = attempt.task.record().unfit_trackers;
  tried.push_back(attempt.tracker.session());
  if (tried.size() >= most_trackers_for_task) return false;
  return trackers_left(attempt.job, attempt.task.record().outgrown, tried) != TrackersLeft::none ||
         (result.fault == FaultOf::machine &&
          std::ranges::count(tried, tried.back()) < tries_on_last_tracker);
}

void Health::on_result(const LiveAttempt& attempt, const AttemptResult& result, State /*next*/) {
  JobHealth& health = healths_.at(attempt.job.id());
  TrackerHistory& history = health.trackers.at(attempt.tracker.session());
  if (result.command_started) history.last_ran = context_.now.instant;
  // A task that started before the trouble did says nothing about it.
  const bool is_news = !history.is_doubted() || attempt.launch > history.doubted_from;
  // Nothing says which of several nodes a failure is due to.
  if (attempt.job.options().nodes > 0) {
    if (result.state == AttemptState::succeeded) trackers_.note_success(attempt.tracker);
    return;
  }
  if (result.state == AttemptState::failed && result.fault == FaultOf::task) {
    if (history.record.cannot_start && result.command_started && is_news)
      health.clear_doubt(history);
    if (!result.past_memory_limit) note_failure(attempt, result);
  }
  if (result.state != AttemptState::succeeded) return;

  if (is_news) health.note_good_run(history);
  trackers_.note_success(attempt.tracker);
  // A job of one task is too small to show by itself that a tasktracker is broken.
  if (attempt.task.record().failures == 0) return;
  // What a user's own tasktracker reports is no evidence against one that others use.
  if (attempt.tracker.record().registrant.personal) return;
  for (const AttemptRecord& earlier : attempt.task.record().attempts) {
    const Tracker* other = trackers_.find(earlier.session);
    if (earlier.result.state == AttemptState::failed && !earlier.excused && other != nullptr)
      trackers_.add_strike(*other);
  }
}

void Health::note_failure(const LiveAttempt& attempt, const AttemptResult& result) {
  JobHealth& health = healths_.at(attempt.job.id());
  TrackerHistory& history = health.trackers.at(attempt.tracker.session());
  TrackerHistoryRecord& record = history.record;
  const bool was_doubted = history.is_doubted();
  const auto slots =
      attempt.tracker.slots.find(attempt.tracker.attempts.at(attempt.launch).lane.get());
  const std::uint64_t of_lane = slots == attempt.tracker.slots.end() ? 1 : slots->second;
  if (!was_doubted) {
    record.slots =
        std::max<std::uint64_t>(record.slots, std::min<std::uint64_t>(history.launches, of_lane));
  }
  ++record.failures;
  history.slowest_failure = std::max(history.slowest_failure, attempt.record().elapsed);
  if (!history.is_doubted()) return;
  health.review_due = true;
  if (!record.cannot_start) record.cause = describe_failure(result);
  if (was_doubted) return;
  history.doubted_from = last_launch();
  history.probes_left = first_probes;
}

void Health::reset_failures(const Tracker& tracker, bool by_admin) {
  for (const JobId id : troubled_) {
    JobHealth& health = healths_.at(id);
    health.starts_nowhere = false;
    const auto known = health.trackers.find(tracker.session());
    if (known == health.trackers.end()) continue;
    // One that was only lost may try to start tasks again, which costs nothing, but not fail more.
    if (by_admin || known->second.record.cannot_start) health.clear_doubt(known->second);
  }
}

void Health::reset_failures(const Job& job) {
  JobHealth& health = healths_[job.id()];
  for (auto& [session, history] : health.trackers) health.clear_doubt(history);
  health.starts_nowhere = false;
  if (health.review_due) jobs_.revisit(job);
}

void Health::resume(const Job& job) {
  for (const TrackerHistoryRecord& record : job.record().trackers) {
    TrackerHistory& history = healths_[job.id()].trackers[record.session];
    history.record = record;
    history.doubted_from = last_launch();
    if (!history.is_doubted()) history.last_ran = context_.now.instant;
    healths_[job.id()].review_due = true;
  }
  on_changed(job);
}

}  // namespace muster::jobtracker
