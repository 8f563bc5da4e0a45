#include "tasktracker/attempts/warm_workers.h"

#include <algorithm>

namespace muster::tasktracker {
namespace {

/// A task with no claim may need any amount, so other jobs' workers then keep only this part.
constexpr std::uint64_t part_of_free_memory_kept = 4;

/// The parts of each unit that the idle workers which stay may be using.
using UnitLoads = std::map<std::pair<std::string, std::string>, std::uint32_t>;

/// Adds the worker's parts, unless one of its units has no room for them.
bool add_if_room(UnitLoads& loads, const WarmWorker& worker, const ResourceLedger& ledger) {
  const auto& shares = worker.job->resources.shares;
  UnitLoads raised;
  for (const auto& [resource, units] : worker.units) {
    const std::uint32_t parts =
        shares.contains(resource) ? parts_of(shares.at(resource)) : whole_unit;
    for (const std::string& unit : units) {
      const std::uint32_t load = raised[{resource, unit}] = loads[{resource, unit}] + parts;
      if (load + ledger.load_of(resource, unit) > whole_unit) return false;
    }
  }
  for (const auto& [unit, load] : raised) loads[unit] = load;
  return true;
}

}  // namespace

std::optional<SandboxPlan> WarmWorker::plan_files(const Item& call) {
  if (call_files == call.files) return std::nullopt;
  SandboxPlan plan{.file_prefix = file_prefix, .access = FileAccess{tenant}, .lasting = true};
  if (!call_files) plan.links = job->program.files;
  const std::vector<ShippedFile> before =
      std::exchange(call_files, call.files).value_or(std::vector<ShippedFile>{});
  for (const ShippedFile& file : before) {
    if (std::ranges::count(call.files, file) == 0) plan.stale.push_back(file.name);
  }
  for (const ShippedFile& file : call.files) {
    if (std::ranges::count(before, file) == 0) plan.links.push_back(file);
  }
  return plan;
}

template <class Predicate>
std::vector<WarmWorker> IdleWorkers::take_if(Predicate goes) {
  std::vector<WarmWorker> taken;
  for (auto worker = idle_.begin(); worker != idle_.end();) {
    if (goes(*worker)) {
      taken.push_back(std::move(*worker));
      worker = idle_.erase(worker);
    } else {
      ++worker;
    }
  }
  return taken;
}

std::optional<WarmWorker> IdleWorkers::take_for(const StartAttempt& call) {
  const auto found = std::ranges::find_if(idle_, [&call](const WarmWorker& worker) {
    return worker.job->job == call.launch.job && worker.units == call.units &&
           worker.cpus == call.cpus && worker.job->resources == call.program->resources &&
           worker.job->owner == call.program->owner;
  });
  if (found == idle_.end()) return std::nullopt;
  WarmWorker worker = std::move(*found);
  idle_.erase(found);
  return worker;
}

std::vector<WarmWorker> IdleWorkers::take_all_of(JobId job) {
  return take_if([job](const WarmWorker& worker) { return worker.job->job == job; });
}

std::vector<WarmWorker> IdleWorkers::take_in_the_way_of(const StartAttempt& start, bool is_cold,
                                                        const ResourceLedger& ledger) {
  const Resources free = ledger.available();
  const bool is_unknown = is_cold && start.launch.need(*start.program).memory == 0;
  std::uint64_t for_others = is_unknown ? free.memory / part_of_free_memory_kept : free.memory;
  ResourceLedger left{free};
  UnitLoads loads;
  return take_if([&](const WarmWorker& worker) {
    const Resources held{.cpus = 0, .memory = worker.memory, .named = worker.job->resources.named};
    const std::uint64_t foreign = worker.job->job == start.launch.job ? 0 : worker.memory;
    if (!left.fits(held) || foreign > for_others || !add_if_room(loads, worker, ledger))
      return true;
    left.take(held);
    for_others -= foreign;
    return false;
  });
}

}  // namespace muster::tasktracker
