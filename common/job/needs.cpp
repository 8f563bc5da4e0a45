#include "common/job/needs.h"

#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/usage_error.h"

namespace muster {

void set_amount(Resources& need, const std::string& resource, double amount) {
  need.named.erase(resource);
  need.shares.erase(resource);
  if (amount == 0) return;
  if (amount >= limits::smallest_share && amount < 1) {
    need.shares[resource] = amount;
  } else if (amount >= 1 && amount <= limits::resource_amount && amount == std::floor(amount)) {
    need.named[resource] = static_cast<std::uint64_t>(amount);
  } else {
    throw UsageError(
        fmt::format("{} is neither a whole number nor a share of one unit, from {} to below 1",
                    amount, limits::smallest_share));
  }
}

void update_needs(JobOptions& options, const NeedsUpdate& needs) {
  Resources& resources = options.resources;
  if (needs.cpus)
    std::tie(resources.cpus, options.all_cpus) = std::pair(*needs.cpus, needs.all_cpus);
  if (needs.memory) {
    std::tie(resources.memory, options.max_memory, options.auto_memory) =
        std::tuple(*needs.memory, needs.max_memory, needs.auto_memory);
  }
  for (const auto& [name, amount] : needs.resources) set_amount(resources, name, amount);
  options.nodes = needs.nodes.value_or(options.nodes);
  options.require = needs.require.value_or(options.require);
  options.on = needs.on.value_or(options.on);
  options.not_on = needs.not_on.value_or(options.not_on);
}

}  // namespace muster
