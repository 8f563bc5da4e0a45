#include "jobtracker/core/schedule/tally.h"

#include <algorithm>
#include <utility>

#include "jobtracker/core/schedule/job_lanes.h"

namespace muster::jobtracker {

Demand demand_of(const Job& job) {
  const JobRecord& record = job.record();
  const std::uint64_t ready = count_ready_tasks(job);
  return {.jobs_pending = record.state == State::pending ? 1U : 0U,
          .jobs_running = record.state == State::running ? 1U : 0U,
          .tasks_running = record.counts.running,
          .tasks_pending = record.counts.pending,
          .tasks_ready = ready,
          .cpus_wanted = ready * record.options.resources.cpus * job.lane->shape.trackers()};
}

void Tally::on_changed(const Job& job) {
  const Demand now = demand_of(job);
  const Demand before = std::exchange(shares_[job.id()], now);
  totals_.jobs_pending += now.jobs_pending - before.jobs_pending;
  totals_.jobs_running += now.jobs_running - before.jobs_running;
  totals_.tasks_running += now.tasks_running - before.tasks_running;
  totals_.tasks_pending += now.tasks_pending - before.tasks_pending;
  totals_.tasks_ready += now.tasks_ready - before.tasks_ready;
  totals_.cpus_wanted += now.cpus_wanted - before.cpus_wanted;
}

void Tally::on_attempt_removed(const LiveAttempt& attempt) {
  if (attempt.rank() > 0) return;
  const AttemptState outcome = attempt.record().result.state;
  AttemptCounts& counts = totals_.attempts;
  counts.succeeded += outcome == AttemptState::succeeded ? 1 : 0;
  counts.failed += outcome == AttemptState::failed ? 1 : 0;
  counts.killed += outcome == AttemptState::killed ? 1 : 0;
  counts.lost += outcome == AttemptState::lost ? 1 : 0;
  counts.returned += outcome == AttemptState::returned ? 1 : 0;
}

}  // namespace muster::jobtracker
