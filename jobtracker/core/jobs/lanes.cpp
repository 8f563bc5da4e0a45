// The lanes of a job. Its tasks differ only in their memory, so it has one for each claim.
#include <algorithm>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {
namespace {

/// The first at which a tasktracker takes a memory limit, and a share's unit, from each launch.
constexpr std::uint32_t feature_level_of_launch_claims = 2;

}  // namespace

std::shared_ptr<const Lane> JobTable::shared_lane(const Job& job, Shape shape) const {
  if (lanes_.size() > 2 * lanes_after_sweep_) {
    std::erase_if(lanes_, [](const auto& entry) { return entry.second.expired(); });
    lanes_after_sweep_ = lanes_.size();
  }
  std::weak_ptr<const Lane>& known = lanes_[{job.definition->user, shape}];
  std::shared_ptr<const Lane> lane = known.lock();
  if (!lane)
    known = lane = std::make_shared<const Lane>(Lane{job.definition->user, std::move(shape)});
  return lane;
}

void JobTable::choose_lane(Job& job) {
  const JobOptions& options = job.options();
  const bool needs_more = memory_grows(options) || !options.resources.shares.empty();
  const std::uint32_t feature_level =
      std::max(job.definition->feature_level, needs_more ? feature_level_of_launch_claims : 0);
  job.claim_lane = job.lane = shared_lane(
      job, {.need = options.resources,
            .labels = options.require,
            .time_limit = options.time_limit,
            .feature_level = feature_level,
            .all_cpus = options.all_cpus,
            .owner = context_.users.owner_of(job.definition->user),
            .folders = job.definition->folders,
            .nodes = options.nodes,
            .pin = options.pin,
            .on = options.on,
            .not_on = options.not_on,
            .warning_lead = options.warning ? std::optional(options.warning->lead) : std::nullopt});

  const std::uint64_t claim = first_memory_claim(options, job.record().memory);
  if (claim == options.resources.memory) return;
  Shape shape = job.lane->shape;
  shape.memory_wanted = claim;
  shape.memory_by_cpus = options.auto_memory && !job.record().memory.learnt;
  job.claim_lane = shared_lane(job, std::move(shape));
}

// `retry --memory` may have changed the options since the task passed that limit.
std::shared_ptr<const Lane> JobTable::lane_of(const Job& job, std::uint64_t outgrown) const {
  const JobOptions& options = job.options();
  if (outgrown == 0 || outgrown < options.resources.memory || !memory_grows(options))
    return job.claim_lane;
  Shape shape = job.claim_lane->shape;
  shape.need.memory = std::min(outgrown + 1, top_memory(options));
  shape.memory_wanted = std::min(std::max(2 * outgrown, shape.memory_wanted), top_memory(options));
  return shared_lane(job, std::move(shape));
}

std::shared_ptr<const Lane> JobTable::lane_claiming(const Job& job, const Tracker& tracker,
                                                    LaunchId launch, std::uint64_t memory) const {
  for (const auto& [up_to, resources, all_cpus] : job.record().earlier_needs) {
    if (launch > up_to) continue;
    Shape shape = job.lane->shape;
    shape.need = resources;
    shape.need.memory = memory;
    shape.all_cpus = all_cpus;
    return shared_lane(job, std::move(shape));
  }
  if (memory == 0) return job.lane;
  if (tracker.need_of(job.claim_lane->shape).memory == memory) return job.claim_lane;
  Shape shape = job.lane->shape;
  shape.need.memory = memory;
  return shared_lane(job, std::move(shape));
}

/// Before its needs change. A restart must count what the live attempts really hold.
void JobTable::keep_earlier_needs(Job& job) const {
  std::set<LaunchId> live;
  for (const auto& [index, task] : job.tasks()) {
    for (const AttemptRecord& attempt : task.record().attempts) {
      if (attempt.live()) live.insert(attempt.launch);
    }
  }
  std::vector<EarlierNeeds> all = std::exchange(job.edit().earlier_needs, {});
  all.push_back({LaunchId{context_.journal.issued().launch}, job.options().resources,
                 job.options().all_cpus});
  for (EarlierNeeds& needs : all) {
    if (live.empty() || *live.begin() > needs.up_to) continue;
    live.erase(live.begin(), live.upper_bound(needs.up_to));
    job.edit().earlier_needs.push_back(std::move(needs));
  }
}

void JobTable::set_memory(const Job& job, const MemoryRecord& memory) {
  const MemoryRecord before = job.record().memory;
  if (memory == before) return;
  own(job).edit().memory = memory;
  if (memory.estimate != before.estimate || memory.learnt != before.learnt) choose_lane(own(job));
}

void JobTable::set_claim(const LiveAttempt& attempt, std::uint64_t memory) {
  own(attempt.job).edit(attempt.task, attempt.launch).memory = memory;
  trackers_.move_attempt(attempt.tracker, attempt.launch,
                         lane_claiming(attempt.job, attempt.tracker, attempt.launch, memory));
}

}  // namespace muster::jobtracker
