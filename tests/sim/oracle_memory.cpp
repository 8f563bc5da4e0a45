// Claims of memory stay within what the job asked for, and grow only after a limit was passed.
#include <algorithm>

#include "tests/sim/oracle.h"

namespace muster::sim {
namespace {

constexpr std::string_view memory_grows = "memory grows as the job allows";

}  // namespace

void Oracle::check_memory_claim(const MemoryStore::StoredJob& job, LaunchId id,
                                const jobtracker::TrackerRecord& tracker) {
  Ledger::Launch& launch = ledger.launches.at(id);
  const std::vector<AttemptRecord>& attempts = job.tasks.at(launch.index).attempts;
  const JobOptions& options = job.record.options;
  const std::uint64_t claim = std::ranges::find(attempts, id, &AttemptRecord::launch)->memory;
  const std::uint64_t offered = tracker.info.capacity.memory;
  const bool has_limit = options.auto_memory || options.resources.memory > 0;
  launch.memory = claim;
  launch.memory_limit = has_limit ? claim : 0;
  world_.count(Feature::auto_memory, options.auto_memory);
  world_.count(Feature::memory_estimate, !has_limit && claim > 0);
  require(claim <= offered && (claim > 0 || !has_limit), memory_grows, "#{} claims {} of {}",
          raw(id), claim, offered);
  if (!has_limit || ledger.jobs.at(launch.job).retries_asked > 0) return;

  std::uint64_t passed = 0;
  for (const AttemptRecord& attempt : attempts) {
    if (attempt.excused && attempt.result.past_memory_limit)
      passed = std::max(passed, attempt.memory);
  }
  const std::uint64_t top = std::max(options.max_memory, options.resources.memory);
  const std::uint64_t due = passed == 0 ? options.resources.memory : std::min(2 * passed, offered);
  require(claim > passed && (options.auto_memory ? claim >= due : claim == std::min(due, top)),
          memory_grows, "#{} claims {} after it passed {}", raw(id), claim, passed);
}

void Oracle::check_memory_failure(const TaskRecord& task, const AttemptRecord& attempt,
                                  const Run& run) {
  const std::uint64_t id = raw(attempt.launch);
  require(run.past_memory_limit, memory_grows, "#{} was within its limit", id);
  const Ledger::Job& facts = ledger.jobs.at(task.job);
  if (facts.retries_asked > 0) return;  // One may change what the job asks for.
  const JobOptions& options = facts.submitted->spec.options;
  const bool may_grow = options.auto_memory || attempt.memory < options.max_memory;
  world_.count(Feature::rerun_with_more_memory, attempt.excused);
  world_.count(Feature::top_of_memory, attempt.memory == options.max_memory);
  require(may_grow || !attempt.excused, memory_grows, "#{} grows past the top", id);

  if (facts.change_asked) return;  // Its machine may no longer suit the job.
  const auto& trackers = head_.store().trackers();
  const auto own = trackers.find(attempt.session);
  const bool had_more = own != trackers.end() && !own->second.lost &&
                        own->second.info.capacity.memory > attempt.memory;
  require(attempt.excused || !may_grow || !had_more, memory_grows,
          "#{} fails, and its own machine has more", id);
}

}  // namespace muster::sim
