#include "jobtracker/core/schedule/scheduler.h"

#include "jobtracker/core/schedule/job_lanes.h"

namespace muster::jobtracker {

void Scheduler::restore_share(const UsageRecord& usage) {
  queue_.restore_share(usage.user, usage.fair_share, context_.now.wall - usage.saved,
                       context_.now.instant);
}

void Scheduler::on_changed(const Job& job) {
  queue_.update(job, ready_lanes(jobs_, job), context_.now.instant);
  due_ = true;  // Also if it has left the queue: room may have been kept for it.
  if (job.options().speculate && !job.ended()) speculating_.insert(job.id());
}

void Scheduler::on_attempt_added(const LiveAttempt& attempt) {
  queue_.charge(attempt.job, attempt.tracker.need_of(attempt.held().lane->shape).cpus);
  queue_.update(attempt.job, ready_lanes(jobs_, attempt.job), context_.now.instant);
}

void Scheduler::on_room_freed(const LiveAttempt& attempt) {
  const Lane& lane = *attempt.held().lane;
  queue_.charge(attempt.job, -std::int64_t{attempt.tracker.need_of(lane.shape).cpus});
}

void Scheduler::on_cpus_used(const Lane& lane, std::int64_t cpus) {
  queue_.use(lane.user, cpus, context_.now.instant);
}

void Scheduler::on_tracker_changed(const Tracker& tracker) {
  due_ = true;
  if (tracker.accepts_work() && is_changed_.insert(&tracker).second) changed_.push_back(&tracker);
  if (tracker.record().lost && is_changed_.erase(&tracker) > 0) std::erase(changed_, &tracker);
}

std::vector<const Tracker*> Scheduler::take_changed() {
  for (const Tracker* tracker : changed_) is_changed_.erase(tracker);
  return std::exchange(changed_, {});
}

bool Scheduler::round_is_full() const {
  return context_.journal.issued().launch >= pass_->last_launch ||
         trackers_.count_with_launches() >= context_.settings.trackers_per_round;
}

// A pass first goes over the lanes, and then hands out spares.
std::optional<Placement> Scheduler::next() {
  if (!pass_) {
    if (!due_) return std::nullopt;
    pass_ = {context_.journal.issued().launch + context_.settings.launches_per_round,
             take_changed()};
  }
  if (!pass_->spare_takers) {
    if (auto placement = next_task()) return placement;
    queue_.rewind();
    for (const Tracker* tracker : pass_->changed) on_tracker_changed(*tracker);
    pass_->spare_takers = take_changed();
  }
  if (auto spare = next_spare()) return spare;

  // These have room that a stuck lane did not get, and might the next time.
  for (const Tracker* tracker : pass_->recheck) on_tracker_changed(*tracker);
  due_ = round_is_full();
  pass_.reset();
  return std::nullopt;
}

}  // namespace muster::jobtracker
