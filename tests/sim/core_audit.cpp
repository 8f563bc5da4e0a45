#include "tests/sim/core_audit.h"

#include <algorithm>

#include "jobtracker/core/operations/modules.h"
#include "jobtracker/core/schedule/job_lanes.h"
#include "tests/sim/world.h"

namespace muster::sim {
namespace {

using jobtracker::Job;
using jobtracker::Modules;
using jobtracker::Tracker;

constexpr std::string_view accounts_add_up = "the accounts add up";

void audit_tracker(const Tracker& tracker) {
  if (tracker.record().lost) {
    return require(tracker.attempts.empty(), accounts_add_up, "{} is lost", tracker.name());
  }
  ResourceLedger all = tracker.free;
  std::uint64_t running = 0;
  std::uint64_t suspects = 0;
  std::uint64_t slots = tracker.spares.size();
  for (const auto& [launch, attempt] : tracker.attempts) {
    if (!tracker.spares.contains(launch) && !attempt.room_is_free) {
      all.give_back(tracker.need_of(attempt.lane->shape), {}, attempt.shared_units);
    }
    slots += attempt.room_is_free ? 1 : 0;
    suspects += attempt.risk == jobtracker::CrashRisk::suspect ? 1 : 0;
    running += attempt.started && !attempt.room_is_free ? 1 : 0;
  }
  for (const auto& [lane, count] : tracker.slots) slots += count;
  const Resources& capacity = tracker.record().info.capacity;
  require(all.fits(capacity) && ResourceLedger(capacity).fits(all.available()) &&
              running == tracker.running && suspects == tracker.suspects &&
              slots == tracker.attempts.size(),
          accounts_add_up, "not those of {}", tracker.name());
}

std::uint64_t launches_of(const Job& job) { return job.ended() ? 0 : job.open().launches; }

void audit_job(const Modules& core, const Job& job) {
  std::uint64_t launches = 0;
  std::int64_t cpus = 0;
  for (const auto& [index, task] : job.tasks()) {
    for (const jobtracker::AttemptRecord& attempt : task.record().attempts) {
      if (!attempt.live()) continue;
      launches += attempt.room_is_free ? 0 : 1;
      const auto add_cpus_on = [&](SessionId session) {
        const Tracker& tracker = core.trackers.at(session);
        cpus += tracker.need_of(tracker.attempts.at(attempt.launch).lane->shape).cpus;
      };
      if (!attempt.room_is_free) add_cpus_on(attempt.session);
      for (const jobtracker::NodeRecord& node : attempt.other_nodes) {
        if (!node.result) add_cpus_on(node.session);
      }
    }
  }
  const jobtracker::JobQueue& queue = core.scheduler.queue();
  require(launches == launches_of(job) && cpus == queue.cpus_held(job.id()), accounts_add_up,
          "not those of job {}", raw(job.id()));
  require(!job.is_processed() || queue.has(job.id()) == job.runnable(), accounts_add_up,
          "job {} is in line and cannot run, or the reverse", raw(job.id()));
  require(!job.is_saved() || !job.ended() || !core.waiters.any_for(job.id()),
          "every call is answered", "not a wait for job {}", raw(job.id()));
}

/// Room may be kept for a job that does not fit yet. With no such job, none may be left unused.
void audit_idleness(const Modules& core, const Tracker& tracker) {
  JobId fitting{};
  const std::uint64_t offered = tracker.record().info.capacity.memory;
  for (const auto& [id, job] : core.jobs.all()) {
    for (const auto& lane : ready_lanes(core.jobs, job)) {
      if (!tracker.accepts(lane->shape, core.now.instant)) continue;
      if (!tracker.free.fits(tracker.need_of(lane->shape)) || lane->shape.nodes > 0) return;
      if (core.users.limits_of(lane->user) != UserLimits{}) continue;
      // The larger one that it waits for may just have run short of time, which wakes nobody.
      if (lane->shape.time_limit && lane->shape.memory_wanted > offered) continue;
      if (core.scheduler.task_for(job, *lane, tracker)) fitting = std::max(fitting, id);
    }
  }
  require(fitting == JobId{}, "no room is left unused", "job {} fits on {}", raw(fitting),
          tracker.name());
}

/// A task that has nodes, and that nothing else competes with, starts once enough have room.
void audit_idle_nodes(const Modules& core) {
  const std::vector<const jobtracker::LaneQueue*> lanes = core.scheduler.queue().lanes();
  if (lanes.size() != 1) return;
  const jobtracker::Lane& lane = *lanes.front()->lane;
  const Job& job = lanes.front()->first();
  if (lane.shape.nodes == 0 || core.users.limits_of(lane.user) != UserLimits{} ||
      !job.open().restricted.empty()) {
    return;
  }
  const auto with_room = std::ranges::count_if(core.trackers.all(), [&](const auto& entry) {
    const Tracker& tracker = entry.second;
    return tracker.accepts(lane.shape, core.now.instant) &&
           tracker.free.fits(tracker.need_of(lane.shape)) &&
           core.scheduler.task_for(job, lane, tracker);
  });
  require(with_room < lane.shape.nodes, "no room is left unused", "job {} has its nodes",
          raw(job.id()));
}

/// The running totals are what counting afresh gives.
void audit_tally(const Modules& core) {
  std::uint64_t cpus = 0;
  std::uint64_t in_use = 0;
  for (const auto& [session, tracker] : core.trackers.all()) {
    if (!tracker.record().lost) cpus += tracker.record().info.capacity.cpus;
    for (const auto& [lane, count] : tracker.slots)
      in_use += tracker.need_of(lane->shape).cpus * count;
  }
  require(cpus == core.trackers.pool().cpus() && in_use == core.trackers.cpus_in_use(),
          accounts_add_up, "not the cluster's CPUs");

  std::uint64_t open = 0;
  std::uint64_t ready = 0;
  for (const auto& [id, job] : core.jobs.all()) {
    const jobtracker::Demand share = core.tally.share_of(id);
    require(!job.is_processed() || share == jobtracker::demand_of(job), accounts_add_up,
            "the tally of job {} is stale", raw(id));
    open += share.tasks_pending + share.tasks_running;
    ready += share.tasks_ready;
  }
  const ClusterMetrics& all = core.tally.totals();
  require(open == all.tasks_pending + all.tasks_running && ready == all.tasks_ready,
          accounts_add_up, "not the cluster's tasks");
}

void audit_limits(const Modules& core) {
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> held;
  for (const auto& [id, job] : core.jobs.all()) held[job.lane->user];
  for (const auto& [session, tracker] : core.trackers.all()) {
    for (const auto& [launch, attempt] : tracker.attempts) {
      if (attempt.room_is_free) continue;
      const Resources need = tracker.need_of(attempt.lane->shape);
      auto& [cpus, gpus] = held[attempt.lane->user];
      cpus += need.cpus;
      gpus += jobtracker::gpus_in(need);
    }
  }
  for (const auto& [user, counts] : held) {
    const auto [cpus, gpus] = counts;
    const UserLimits limits = core.users.limits_of(user);
    require(cpus == core.usage.of(user).cpus && gpus == core.usage.of(user).gpus, accounts_add_up,
            "not those of {}", user);
    require(cpus <= limits.max_cpus.value_or(cpus) &&
                gpus <= limits.max_gpus.value_or(gpus) * whole_unit,
            "users stay within their limits", "{} holds {} CPUs and {} GPUs", user, cpus,
            units_of(gpus));
  }
}

}  // namespace

void audit_core(const jobtracker::Core& whole) {
  const Modules& core = whole.modules();
  const auto is_processed = [](const auto& entry) { return entry.second.is_processed(); };
  const bool placed =
      !core.scheduler.is_due() && std::ranges::all_of(core.jobs.all(), is_processed);
  std::uint64_t held = 0;
  for (const auto& [session, tracker] : core.trackers.all()) {
    audit_tracker(tracker);
    held += std::ranges::count_if(tracker.attempts, [](const auto& entry) {
      return !entry.second.room_is_free && entry.second.rank == 0;
    });
    if (placed && !tracker.stops_at) audit_idleness(core, tracker);
  }
  std::uint64_t launches = 0;
  for (const auto& [id, job] : core.jobs.all()) {
    audit_job(core, job);
    launches += launches_of(job);
  }
  require(held == launches, accounts_add_up, "tasktrackers hold {} launches, and jobs {}", held,
          launches);
  if (placed) audit_idle_nodes(core);
  audit_tally(core);
  audit_limits(core);
}

void audit_idle_core(const jobtracker::Core& whole) {
  const Modules& core = whole.modules();
  const auto holds_nothing = [](const auto& entry) {
    const Tracker& tracker = entry.second;
    return tracker.attempts.empty() && (!tracker.link || tracker.link->unapplied.empty());
  };
  require(core.jobs.all().empty() && core.scheduler.speculating_jobs().empty() &&
              core.health.troubled_jobs().empty() && core.scheduler.queue().knows_no_job() &&
              core.scheduler.queue().lanes().empty() &&
              std::ranges::all_of(core.trackers.all(), holds_nothing),
          "nothing is left behind", "the jobtracker has {} jobs in memory, or traces of some",
          core.jobs.all().size());
}

}  // namespace muster::sim
