/// The core's modules, wired together. Each owns its state and sees only those above it here; an
/// operation may use them all. The Core owns this.
#pragma once

#include "jobtracker/core/core.h"
#include "jobtracker/core/operations/uploads.h"
#include "jobtracker/core/operations/waiters.h"
#include "jobtracker/core/rules/dependencies.h"
#include "jobtracker/core/rules/grants.h"
#include "jobtracker/core/rules/keepers.h"
#include "jobtracker/core/rules/line_feeds.h"
#include "jobtracker/core/rules/memory_claims.h"
#include "jobtracker/core/rules/stages.h"
#include "jobtracker/core/schedule/scheduler.h"
#include "jobtracker/core/schedule/tally.h"

namespace muster::jobtracker {

struct Modules : Context {
  const StoreId store;
  bool disk_full = false;

  TrackerTable trackers{*this, scheduler};
  JobTable jobs{*this,
                trackers,
                {&usage, &stages, &keepers, &dependencies, &health, &streaks, &grants, &memory,
                 &growth, &feeds, &scheduler, &tally, &waiters}};

  Stages stages{*this, jobs};
  Keepers keepers{trackers, jobs};
  Dependencies dependencies{jobs};
  Health health{*this, trackers, jobs};
  FailureStreaks streaks{*this, trackers, jobs};
  Grants grants{*this, jobs};
  MemoryClaims memory{*this, trackers, jobs};
  UsageTable usage{*this, trackers, jobs};
  Quotas quotas{*this, trackers, usage};
  Growth growth{*this, trackers, jobs, usage, quotas};
  LineFeeds feeds{*this, jobs, growth, disk_full};

  Scheduler scheduler{*this, trackers, jobs, health, streaks, quotas};
  Tally tally;

  Uploads uploads{*this, quotas};
  Waiters waiters{*this};
};

/// The job, if `user` may change it. Throws Refusal.
const Job& job_to_steer(const Modules& core, const User& user, JobId id);
/// That task, or else all of the job. Throws Refusal.
IndexSet::Interval tasks_named(const Job& job, std::optional<TaskNumber> task);

/// `stored` is what the store had of the job in the round that has just ended, if anything. Throws
/// Refusal if the job must stay.
void forget_job(Modules& core, const User& user, JobId id, const StoredJob* stored);
/// From now on, forgets the jobs that are older than the settings allow.
void expire_jobs_later(Modules& core);

/// Its attempts are lost, and their tasks run elsewhere.
void lose_tracker(Modules& core, const Tracker& tracker, const std::string& cause);

/// Throws Refusal if there is none of that name.
const Tracker& existing_tracker(const Modules& core, const std::string& name);

}  // namespace muster::jobtracker
