#include "jobtracker/core/rules/keepers.h"

namespace muster::jobtracker {

void Keepers::add(const Tracker& tracker, JobId id) {
  const Job* job = jobs_.find(id);
  if (job != nullptr && !job->ended()) {
    keepers_[id].insert(tracker.session());
  } else {
    trackers_.actions_for(tracker)->release.push_back(id);
  }
}

void Keepers::on_attempt_added(const LiveAttempt& attempt) {
  const ArraySpec& array = attempt.job.definition->array;
  if ((array.reducers > 0 || array.calls) && attempt.tracker.link)
    add(attempt.tracker, attempt.job.id());
}

void Keepers::on_ended(const Job& job) {
  const auto entry = keepers_.extract(job.id());
  if (!entry) return;
  for (const SessionId session : entry.mapped()) {
    const Tracker* tracker = trackers_.find(session);
    if (tracker != nullptr && tracker->link)
      trackers_.actions_for(*tracker)->release.push_back(job.id());
  }
}

}  // namespace muster::jobtracker
