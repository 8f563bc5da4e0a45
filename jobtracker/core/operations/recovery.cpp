// A core starts from the store by the same steps as live running. A new core has the state of the
// last commit, without links.
#include <algorithm>

#include "common/text/units.h"
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {
namespace {

/// What comes due by itself, with no input.
void tick(Modules& core, Duration elapsed) {
  for (const Tracker* tracker : core.trackers.advance(elapsed)) {
    lose_tracker(core, *tracker, "it was silent for " + format_duration(core.settings.expiry));
  }
  for (const Tracker* tracker : core.trackers.check_links()) core.jobs.on_out_of_touch(*tracker);
  core.health.review_troubled_jobs();
  core.streaks.review();
  for (const auto& [job, task] : core.scheduler.stragglers()) core.jobs.allow_rival(*job, *task);
  core.uploads.drop_stale(core.trackers.serving_time());
  core.feeds.advance();
  core.usage.mark_hour();
}

void tick_later(Modules& core) {
  core.timers.run_at(core.now.instant + core.settings.tick(), [&core, last = core.now.instant] {
    if (!core.disk_full) tick(core, core.now.instant - last);
    tick_later(core);
  });
}

}  // namespace

Core::Core(Settings settings, Snapshot snapshot, Now start)
    : modules_(
          new Modules{{std::move(settings), start, Journal(snapshot.issued)}, snapshot.store}) {
  Modules& core = *modules_;
  core.users.replace(snapshot.users);
  for (TrackerRecord& tracker : snapshot.trackers) core.trackers.add(std::move(tracker));
  for (const UploadRecord& upload : snapshot.uploads) core.uploads.load(upload);

  // So that they stand in line in the order in which they came.
  std::ranges::sort(snapshot.jobs, {}, [](const LoadedJob& job) { return job.record.id; });
  std::vector<std::pair<const Job*, std::vector<DependencyRecord>>> unfinished;
  for (LoadedJob& loaded : snapshot.jobs) {
    auto parents = std::move(loaded.dependencies);
    const Job& job = core.jobs.load(std::move(loaded));
    if (!job.ended()) unfinished.emplace_back(&job, std::move(parents));
  }
  for (const auto& [job, parents] : unfinished) {
    // One with no open task is about to end, perhaps because of a parent: that must not unblock it.
    if (job->open_tasks() > 0 || job->expects_more()) core.dependencies.link(*job, parents);
    core.jobs.start(*job);
    core.health.resume(*job);
  }
  core.usage.load(snapshot.usage);
  core.jobs.process_changes();
  // Only now, since a user's share is levelled with the others' as her first job enters the queue.
  for (const UsageRecord& usage : snapshot.usage) core.scheduler.restore_share(usage);
  tick_later(core);
  expire_jobs_later(core);
}

Core::~Core() = default;

}  // namespace muster::jobtracker
