// Which of the doubted tasktrackers are excluded from a job, and where its tasks can still go.
#include <algorithm>

#include "jobtracker/core/rules/health.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

/// One that is lost, or that ran the job's tasks and has stopped or been drained, is expected back
/// for this long.
constexpr Duration time_to_come_back = 2min;
/// A typo is not tried on all of a huge cluster, one tasktracker after the other.
constexpr std::size_t most_trackers_for_job = 1024;
/// A job's record is rewritten in every round that changes the job.
constexpr std::size_t most_stored_histories = 16;

/// Whether it shows, as far as is known yet, that the job's tasks need not fail.
bool does_better(const TrackerHistory& history) {
  const TrackerHistoryRecord& record = history.record;
  if (record.cannot_start) return false;
  if (!history.keeps_failing()) {
    return history.launches > 0 || record.ran_well || (history.last_ran && record.failures == 0);
  }
  return record.pauses == 0 && history.probes_left + history.live_probes.size() > 0 &&
         (history.launches > 0 || record.ran_well);
}

/// Returns whether a probe has come due. One that starts and fails costs a task, so those get rare.
bool schedule_probe(TrackerHistory& history, Instant now) {
  if (history.probes_left + history.live_probes.size() > 0) return false;
  if (!history.next_probe) {
    const std::uint32_t pauses =
        std::min(history.record.pauses++, history.record.cannot_start ? 2U : 6U);
    history.next_probe = now + 15s * (1 << 2 * pauses);
  }
  if (now < *history.next_probe) return false;
  history.next_probe.reset();
  history.probes_left = 1;
  return true;
}

/// The doubted tasktrackers, and one that shows that they are at fault.
std::vector<TrackerHistoryRecord> histories_to_store(const JobHealth& health) {
  std::vector<TrackerHistoryRecord> stored;
  const TrackerHistory* good = nullptr;
  for (const auto& [session, history] : health.trackers) {
    if (history.is_doubted()) {
      if (stored.size() < most_stored_histories) stored.push_back(history.record);
    } else if (history.last_ran && (good == nullptr || history.last_ran > good->last_ran)) {
      good = &history;
    }
  }
  if (!stored.empty() && good != nullptr) stored.push_back(good->record);
  return stored;
}

}  // namespace

/// What the tasktrackers that still count say of the job.
struct Health::Evidence {
  bool should_exclude(const TrackerHistory& history) const {
    return history.keeps_failing() &&
           (doing_better > (does_better(history) ? 1U : 0U) ||
            (ran_well && !history.record.ran_well) ||
            (awaits_untried_tracker && history.record.pauses <= pauses_for_untried_tracker));
  }

  std::size_t doing_better = 0;
  std::size_t cannot_start = 0;
  bool ran_well = false;
  bool ran = false;
  bool may_be_starting = false;
  bool awaits_untried_tracker =
      false;  ///< It has run well nowhere, but a busy tasktracker has yet to try.
};

/// Whether a task that it got since it came under doubt has run far longer than those that failed.
bool Health::outlives_failures(const Tracker& tracker, const Job& job,
                               const TrackerHistory& history) const {
  // A registration does not say which of its attempts have ended.
  if (!tracker.link || tracker.link->sequence == 0) return false;
  const Instant heard = context_.now.instant - trackers_.silence(tracker);
  const Duration long_enough = std::max<Duration>(4 * history.slowest_failure, 1s);
  return std::any_of(tracker.attempts.upper_bound(history.doubted_from), tracker.attempts.end(),
                     [&](const auto& entry) {
                       const HeldAttempt& attempt = entry.second;
                       return attempt.job == job.id() && attempt.started &&
                              heard - *attempt.started > long_enough;
                     });
}

bool Health::is_available(SessionId session, const Job& job) const {
  const Tracker* tracker = trackers_.find(session);
  return tracker != nullptr && trackers_.is_available(*tracker, job.lane->shape);
}

/// Of a tasktracker that is not available.
bool Health::is_expected_back(const TrackerHistory& history) const {
  if (history.record.cannot_start) return false;
  if (history.launches > 0) return true;
  if (!history.last_ran || context_.now.instant - *history.last_ran > time_to_come_back)
    return false;
  const Tracker* namesake = trackers_.find(history.record.name);
  return namesake == nullptr || namesake->session() == history.record.session;
}

/// Whether it was lost only lately, and could take the job's tasks if it came back. After a fault
/// of the network, a broken machine may well be the first to return.
bool Health::was_lost_recently(const Tracker& tracker, const Job& job) const {
  if (!tracker.record().lost || tracker.record().draining) return false;
  if (trackers_.silence(tracker) > context_.settings.expiry + time_to_come_back) return false;
  const TrackerHistory* known = history(job.id(), tracker.session());
  return (known == nullptr || !known->is_doubted()) &&
         tracker.suits(job.lane->shape, context_.now.instant);
}

/// Where a task of the job could still start, apart from `tried`.
Health::TrackersLeft Health::trackers_left(const Job& job, std::uint64_t outgrown,
                                           const std::vector<SessionId>& tried) const {
  const auto is_new = [&tried](SessionId session) {
    return std::ranges::count(tried, session) == 0;
  };
  const std::shared_ptr<const Lane> lane = jobs_.lane_of(job, outgrown);
  const std::size_t needed = lane->shape.trackers();
  std::size_t good = 0;
  std::size_t excluded = 0;
  const bool has_enough = trackers_.any_available(lane->shape, [&](const Tracker& tracker) {
    const TrackerHistory* known = history(job.id(), tracker.session());
    if (!is_new(tracker.session()) || (known != nullptr && known->record.cannot_start))
      return false;
    ++(known == nullptr || !known->excluded ? good : excluded);
    return good >= needed;
  });
  if (has_enough) return TrackersLeft::some;
  std::set<SessionId> awaited;
  for (const auto& [session, known] : healths_.at(job.id()).trackers) {
    if (is_new(session) && !is_available(session, job) && is_expected_back(known))
      awaited.insert(session);
  }
  if (good + awaited.size() < needed && trackers_.all().size() > trackers_.pool().size()) {
    for (const auto& [session, tracker] : trackers_.all()) {
      if (is_new(session) && was_lost_recently(tracker, job)) awaited.insert(session);
    }
  }
  if (good + awaited.size() >= needed) return TrackersLeft::some;
  return good + excluded >= needed ? TrackersLeft::only_excluded : TrackersLeft::none;
}

bool Health::has_untried_tracker(const Job& job) const {
  return trackers_.any_available(job.lane->shape, [&](const Tracker& tracker) {
    const TrackerHistory* known = history(job.id(), tracker.session());
    return known == nullptr || (!known->last_ran && !known->is_doubted());
  });
}

/// Also drops the histories of tasktrackers that are gone for good.
Health::Evidence Health::gather_evidence(const Job& job) {
  Evidence evidence;
  JobHealth& health = healths_.at(job.id());
  std::erase_if(health.trackers, [this](const auto& entry) {
    return trackers_.find(entry.first) == nullptr && !is_expected_back(entry.second);
  });
  for (auto& [session, history] : health.trackers) {
    const bool counts = is_available(session, job) || is_expected_back(history);
    if (history.launches > 0 && history.is_doubted() &&
        outlives_failures(trackers_.at(session), job, history)) {
      health.note_good_run(history);
    }
    const bool cannot_start = history.record.cannot_start;
    evidence.cannot_start += cannot_start ? 1 : 0;
    evidence.doing_better += counts && does_better(history) ? 1 : 0;
    evidence.ran_well |= counts && history.record.ran_well && !cannot_start;
    evidence.ran |= history.last_ran.has_value();
    evidence.may_be_starting |= (cannot_start ? history.live_probes.size() : history.launches) > 0;
  }
  const std::size_t failing = std::ranges::count_if(
      health.trackers, [](const auto& entry) { return entry.second.keeps_failing(); });
  evidence.awaits_untried_tracker =
      failing > 0 && failing < trackers_to_blame_job && !evidence.ran_well &&
      job.numbering.size() > tasks_of_small_job && has_untried_tracker(job);
  return evidence;
}

/// Lets the tasks that wait for a tasktracker that they have not tried, or for one with enough
/// memory, go to what there is. Returns whether any do.
bool Health::ease_restrictions(const Job& job) {
  std::vector<std::pair<TaskIndex, Restriction>> eased;
  for (const auto& [restriction, indices] : job.open().restricted) {
    const bool needs_only_memory = restriction.outgrown > 0 && restriction.not_on.empty();
    if (!restriction.could_not_start && !needs_only_memory) continue;
    const TrackersLeft left = trackers_left(job, restriction.outgrown, restriction.not_on);
    Restriction milder = restriction;
    milder.despite_exclusion = left == TrackersLeft::only_excluded;
    if (left == TrackersLeft::none && restriction.could_not_start)
      milder = {.risk = restriction.risk, .outgrown = restriction.outgrown};
    if (milder == restriction) continue;
    for (const TaskIndex index : indices) eased.emplace_back(index, milder);
  }
  for (auto& [index, restriction] : eased)
    jobs_.restrict(job, *job.find(index), std::move(restriction));
  return !eased.empty();
}

bool Health::review(const Job& job) {
  JobHealth& health = healths_.at(job.id());
  const Evidence evidence = gather_evidence(job);
  health.starts_nowhere = evidence.cannot_start > 0 && !evidence.may_be_starting &&
                          ((evidence.cannot_start >= most_trackers_for_job && !evidence.ran) ||
                           trackers_left(job, 0, {}) == TrackersLeft::none);

  bool changed = std::exchange(health.review_due, false);
  bool troubled = false;
  for (auto& [session, history] : health.trackers) {
    const bool excluded =
        history.record.cannot_start ? !health.starts_nowhere : evidence.should_exclude(history);
    changed |= std::exchange(history.excluded, excluded) != excluded;
    troubled |= history.is_doubted();
    if (!excluded) continue;
    changed |= schedule_probe(history, context_.now.instant);
    // Not while the job may yet turn out to fail everywhere.
    if (history.record.pauses < (evidence.ran_well ? 1U : 2U) ||
        std::exchange(history.logged, true))
      continue;
    context_.settings.log(Severity::warning,
                          fmt::format("tasktracker {} {}: {}", history.record.name,
                                      history.describe_exclusion(job.id()), history.record.cause));
  }
  changed |= ease_restrictions(job);
  jobs_.set_histories(job, histories_to_store(health));

  const auto could_not_start = [](const auto& entry) { return entry.first.could_not_start; };
  if (troubled || std::ranges::any_of(job.open().restricted, could_not_start)) {
    troubled_.insert(job.id());
  } else {
    troubled_.erase(job.id());
  }
  return changed;
}

void Health::review_troubled_jobs() {
  for (auto next = troubled_.begin(); next != troubled_.end();) {
    const Job& job = jobs_.at(*next++);
    if (review(job)) jobs_.revisit(job);
  }
}

}  // namespace muster::jobtracker
