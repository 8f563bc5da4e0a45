// What the daemon, the allocator and monitoring may know of the core.
#include <algorithm>

#include "common/protocol/message_size.h"
#include "jobtracker/core/operations/explain.h"
#include "jobtracker/core/operations/explain_refusal.h"
#include "jobtracker/core/schedule/job_lanes.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t trackers_per_page = 1000;
constexpr std::size_t tasks_per_page = 1000;
constexpr std::size_t bytes_per_page = 4 << 20;
/// Past this many, a ready job counts as one task, so that a long queue costs the core no more.
constexpr std::size_t most_jobs_counted = 2000;

Resources in_use_on(const Tracker& tracker) {
  const Resources& capacity = tracker.record().info.capacity;
  Resources used{.cpus = 0};
  for (const auto& [name, count] : capacity.named) used.named[name] = 0;
  std::map<std::string, std::uint64_t> parts;
  for (const auto& [lane, count] : tracker.slots) {
    const Resources need = tracker.need_of(lane->shape);
    // A spare may start a moment before the jobtracker hears that its room is free.
    used.cpus = std::min<std::uint64_t>(used.cpus + count * need.cpus, capacity.cpus);
    used.memory = std::min(used.memory + count * need.memory, capacity.memory);
    for (const auto& [name, units] : need.named)
      used.named[name] = std::min(used.named[name] + count * units, capacity.named.at(name));
    for (const auto& [name, share] : need.shares) parts[name] += count * parts_of(share);
  }
  for (const auto& [name, sum] : parts) used.shares[name] = units_of(sum);
  return used;
}

std::vector<UnitStatus> units_on(const Tracker& tracker) {
  std::map<std::pair<std::string, std::string>, std::uint64_t> parts;
  for (const auto& [launch, attempt] : tracker.attempts) {
    if (attempt.room_is_free) continue;
    const auto& shares = attempt.lane->shape.need.shares;
    for (const auto& [resource, names] : attempt.units) {
      for (const std::string& name : names)
        parts[{resource, name}] +=
            shares.contains(resource) ? parts_of(shares.at(resource)) : whole_unit;
    }
  }
  std::vector<UnitStatus> units;
  for (const auto& [resource, names] : tracker.record().info.units) {
    for (const std::string& name : names)
      units.push_back({resource, name, std::min(units_of(parts[{resource, name}]), 1.0)});
  }
  return units;
}

TrackerStatus status_of(const Modules& core, const User& user, const Tracker& tracker) {
  const TrackerInfo& info = tracker.record().info;
  return {.name = info.name,
          .state = tracker.state(),
          .cpus = info.capacity.cpus,
          .running = tracker.running,
          .memory = info.capacity.memory,
          .resources = info.capacity.named,
          .labels = info.labels,
          .in_use = tracker.record().lost ? Resources{.cpus = 0} : in_use_on(tracker),
          .host = info.host,
          .version = info.version,
          .joined = tracker.record().joined,
          .problem = problem_of(core, user, tracker),
          .user_tasks = describe_user_tasks(info.sharing),
          .only_user = info.sharing.only_user,
          .units = units_on(tracker),
          .reserved = info.reserved,
          .can_pin = info.can_pin,
          .out_of_touch = !tracker.link && !tracker.record().lost,
          .last_heard = tracker.record().lost ? tracker.record().last_heard : tracker.heard_at,
          .lost = tracker.record().lost_at};
}

}  // namespace

StoreId Core::store() const { return modules_->store; }
Now Core::now() const { return modules_->now; }

ListTrackersReply Core::list_trackers(const User& user, const ListTrackersRequest& request) const {
  const auto& by_name = modules_->trackers.by_name();
  ListTrackersReply reply;
  auto next = by_name.lower_bound(request.from);
  for (std::size_t bytes = 0;
       next != by_name.end() && reply.trackers.size() < trackers_per_page && bytes < bytes_per_page;
       ++next) {
    reply.trackers.push_back(status_of(*modules_, user, *next->second));
    bytes += estimated_size(reply.trackers.back());
  }
  if (next != by_name.end()) reply.next = next->first;
  return reply;
}

TrackerLoad Core::tracker_load(const User& user, const TrackerTasksRequest& request) const {
  const Tracker& tracker = existing_tracker(*modules_, request.tracker);
  TrackerLoad load{
      .reply = {.tracker = status_of(*modules_, user, tracker), .held = tracker.attempts.size()}};
  const std::size_t limit = std::clamp<std::size_t>(request.limit, 1, tasks_per_page);
  for (auto next = tracker.attempts.lower_bound(LaunchId{request.from});
       next != tracker.attempts.end(); ++next) {
    const auto& [launch, attempt] = *next;
    if (!attempt.started) continue;
    if (load.attempts.size() == limit) {
      load.reply.next = raw(launch);
      break;
    }
    load.attempts.push_back({attempt.job, attempt.index, launch});
  }
  return load;
}

TrackerCounts Core::count_trackers() const {
  TrackerCounts counts;
  for (const auto& [session, tracker] : modules_->trackers.all()) {
    const TrackerState state = tracker.state();
    counts.active += state == TrackerState::active ? 1 : 0;
    counts.draining += state == TrackerState::draining ? 1 : 0;
    counts.suspended += state == TrackerState::suspended ? 1 : 0;
    counts.lost += state == TrackerState::lost ? 1 : 0;
  }
  return counts;
}

std::map<std::string, std::size_t> Core::count_trackers_by(const std::string& label) const {
  std::map<std::string, std::size_t> counts;
  for (const auto& [offer, kind] : modules_->trackers.pool().kinds()) {
    const auto& labels = offer.shape.labels;
    if (!offer.personal && labels.contains(label)) counts[labels.at(label)] += kind.all.size();
  }
  return counts;
}

std::optional<Duration> Core::time_left(const std::string& tracker) const {
  const Tracker* found = modules_->trackers.find(tracker);
  if (found == nullptr || !found->stops_at) return std::nullopt;
  return *found->stops_at - modules_->now.instant;
}

std::optional<Registrant> Core::registrant_of(const std::string& tracker) const {
  const Tracker* found = modules_->trackers.find(tracker);
  return found == nullptr ? std::nullopt : std::optional(found->record().registrant);
}

const Registrant& Core::registrant_of(SessionId session) const {
  return modules_->trackers.at(session).record().registrant;
}

Backlog Core::backlog() const {
  Backlog backlog;
  if (modules_->disk_full || modules_->trackers.is_stopping_all()) return backlog;
  std::size_t counted = 0;
  for (const LaneQueue* queue : modules_->scheduler.queue().lanes()) {
    auto tasks = static_cast<double>(queue->jobs.size());
    for (const auto& [rank, job] : queue->jobs) {
      if (++counted > most_jobs_counted) break;
      tasks += static_cast<double>(count_ready_in_lane(modules_->jobs, *job, *queue->lane)) - 1;
    }
    tasks = std::min(tasks, static_cast<double>(modules_->quotas.tasks_allowed(*queue->lane)));
    if (tasks > 0) backlog.push_back({queue->lane->shape, tasks * queue->lane->shape.trackers()});
  }
  return backlog;
}

std::vector<UserUsage> Core::total_usage() const {
  const Modules& core = *modules_;
  constexpr double seconds_per_hour = 3600;
  std::vector<UserUsage> users;
  for (const auto& [user, total] : core.usage.totals(core.now.wall)) {
    users.push_back({user, total.cpu_seconds / seconds_per_hour,
                     total.gpu_seconds / seconds_per_hour, core.usage.of(user).record.stored_bytes,
                     core.users.limits_of(user)});
  }
  return users;
}

bool Core::accepts_kill(const User& user, const KillJobRequest& request) const {
  const Job* job = modules_->jobs.find(request.job);
  return job != nullptr && user.controls(job->definition->user) &&
         (!request.task || job->numbering.index(*request.task));
}

std::map<SessionId, std::vector<Kill>> Core::ordered_kills() const {
  std::map<SessionId, std::vector<Kill>> kills;
  for (const auto& [session, tracker] : modules_->trackers.all()) {
    for (const auto& [launch, attempt] : tracker.attempts) {
      const auto grace = modules_->jobs.attempt(tracker, launch).record().kill_grace;
      if (grace) kills[session].push_back({launch, *grace});
    }
  }
  return kills;
}

ClusterMetrics Core::take_metrics() {
  const TrackerTable& trackers = modules_->trackers;
  ClusterMetrics metrics = modules_->tally.totals();
  modules_->tally.reset_counts();
  metrics.now = modules_->now.wall;
  metrics.cpus = trackers.pool().cpus();
  metrics.memory = trackers.pool().memory();
  // A spare may start a moment before the jobtracker hears that its room is free.
  metrics.cpus_in_use = std::min(trackers.cpus_in_use(), metrics.cpus);
  metrics.memory_in_use = std::min(trackers.memory_in_use(), metrics.memory);
  return metrics;
}

}  // namespace muster::jobtracker
