#include "jobtracker/core/rules/failure_streaks.h"

#include <algorithm>
#include <string_view>

#include "jobtracker/core/rules/health.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_quick_failure = 10s;
/// A streak is long once it exceeds the tasktracker's CPUs by this many jobs.
constexpr std::uint32_t extra_failures = 3;
/// Longer than the longest pause.
constexpr Duration series_life = 2h;

bool is_small(const Job& job) {
  return job.numbering.size() <= tasks_of_small_job && job.options().nodes == 0;
}

}  // namespace

FailureStreaks::Key FailureStreaks::key_of(const Job& job) {
  const std::string_view command = job.definition->command;
  return {job.lane.get(), std::hash<std::string_view>{}(command.substr(0, command.find(' ')))};
}

bool FailureStreaks::avoids(const Job& job, SessionId tracker) const {
  return !paused_until_.empty() && is_small(job) && paused_until_.contains({tracker, key_of(job)});
}

std::string FailureStreaks::describe(const Key& key, SessionId tracker) const {
  const Streak& streak = series_.at(key).streaks.at(tracker);
  return fmt::format(
      "is avoided for now by jobs like job {} of {}, since {} in a row failed there at once",
      raw(streak.last_job), key.first->user, streak.jobs);
}

std::string FailureStreaks::problem_of(SessionId tracker) const {
  const auto pause = paused_until_.lower_bound({tracker, {}});
  if (pause == paused_until_.end() || pause->first.first != tracker) return {};
  return describe(pause->first.second, tracker);
}

std::string FailureStreaks::problem_of(SessionId tracker, const Job& job) const {
  return describe(key_of(job), tracker);
}

void FailureStreaks::end_streak(const Key& key, SessionId tracker) {
  Series& series = series_.at(key);
  const auto streak = series.streaks.extract(tracker);
  if (streak && streak.mapped().is_long) --series.long_streaks;
  const Tracker* paused =
      paused_until_.erase({tracker, key}) > 0 ? trackers_.find(tracker) : nullptr;
  if (paused != nullptr) trackers_.changed(*paused);
}

void FailureStreaks::reset_failures(SessionId tracker) {
  for (const auto& [key, series] : series_) end_streak(key, tracker);
}

void FailureStreaks::reset_failures(const Job& job) {
  const auto found = series_.find(key_of(job));
  if (found == series_.end()) return;
  while (!found->second.streaks.empty())
    end_streak(found->first, found->second.streaks.begin()->first);
  series_.erase(found);
}

// A user who kills a job of the series has seen the failures, and may mend their cause.
void FailureStreaks::on_ended(const Job& job) {
  if (job.record().killed) reset_failures(job);
}

void FailureStreaks::on_result(const LiveAttempt& attempt, const AttemptResult& result,
                               State /*next*/) {
  if (!is_small(attempt.job) || result.past_memory_limit) return;
  if (result.state == AttemptState::failed && result.fault == FaultOf::task &&
      attempt.record().elapsed < longest_quick_failure) {
    return note_failure(attempt);
  }
  const auto series = series_.find(key_of(attempt.job));
  if (result.state != AttemptState::succeeded || series == series_.end()) return;
  series->second.ran_well = true;
  end_streak(series->first, attempt.tracker.session());
}

void FailureStreaks::note_failure(const LiveAttempt& attempt) {
  const Key key = key_of(attempt.job);
  const SessionId session = attempt.tracker.session();
  Series& series = series_[key];
  series.lane = attempt.job.lane;
  series.expiry = context_.timers.start(context_.now.instant + series_life, [this, key] {
    std::erase_if(paused_until_, [&key](const auto& pause) { return pause.first.second == key; });
    series_.erase(key);
  });
  Streak& streak = series.streaks[session];
  if (attempt.job.id() <= streak.last_job) return;  // Each job counts once.
  streak.last_job = attempt.job.id();
  if (++streak.jobs < attempt.tracker.record().info.capacity.cpus + extra_failures) return;
  if (!std::exchange(streak.is_long, true)) ++series.long_streaks;
  if (paused_until_.contains({session, key}) || !has_better_tracker(key, session)) return;

  paused_until_[{session, key}] =
      context_.now.instant + 15s * (1 << 2 * std::min(streak.pauses, 4U));
  if (streak.pauses++ > 0) return;
  context_.settings.log(Severity::warning, fmt::format("tasktracker {} {}", attempt.tracker.name(),
                                                       describe(key, session)));
}

/// Whether another tasktracker has run the series well or is running it, or is worth a short wait.
bool FailureStreaks::has_better_tracker(const Key& key, SessionId paused) const {
  const Series& series = series_.at(key);
  if (series.long_streaks >= trackers_to_blame_job && !series.ran_well) return false;
  const std::uint32_t ended_pauses =
      series.streaks.at(paused).pauses - (paused_until_.contains({paused, key}) ? 1 : 0);
  const auto is_of_series = [&](const auto& entry) {
    return key_of(jobs_.at(entry.second.job)) == key;
  };
  return trackers_.any_available(series.lane->shape, [&](const Tracker& tracker) {
    const auto streak = series.streaks.find(tracker.session());
    if (streak != series.streaks.end() && streak->second.is_long) return false;
    return series.ran_well || ended_pauses < pauses_for_untried_tracker ||
           std::ranges::any_of(tracker.attempts, is_of_series);
  });
}

void FailureStreaks::review() {
  for (auto next = paused_until_.begin(); next != paused_until_.end();) {
    const auto [pause, until] = *next++;
    const Tracker* tracker = trackers_.find(pause.first);
    if (tracker != nullptr && context_.now.instant < until &&
        has_better_tracker(pause.second, pause.first))
      continue;
    paused_until_.erase(pause);
    if (tracker != nullptr) trackers_.changed(*tracker);
  }
}

}  // namespace muster::jobtracker
