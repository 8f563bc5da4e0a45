#include "jobtracker/core/rules/quotas.h"

#include <algorithm>
#include <limits>

#include "common/text/text.h"
#include "jobtracker/base/storage_limit.h"

namespace muster::jobtracker {
namespace {

/// How many more tasks that need `each` stay within the limit.
std::uint64_t count_within(std::optional<std::uint64_t> limit, std::uint64_t held,
                           std::uint64_t each) {
  if (!limit || each == 0) return std::numeric_limits<std::uint64_t>::max();
  return (*limit - std::min(*limit, held)) / each;
}

/// The same for GPUs, which are held in parts.
std::uint64_t count_within_gpus(std::optional<std::uint64_t> limit, std::uint64_t held,
                                const Shape& shape) {
  if (limit > std::numeric_limits<std::uint64_t>::max() / whole_unit) limit.reset();
  if (limit) *limit *= whole_unit;
  return count_within(limit, held, gpus_in(shape.need) * shape.trackers());
}

std::string gpus_of(const Shape& shape) {
  const std::uint64_t parts = gpus_in(shape.need) * shape.trackers();
  return fmt::format("{} {}", units_of(parts), parts > whole_unit ? "GPUs" : "GPU");
}

}  // namespace

std::uint64_t Quotas::fewest_cpus(const Shape& shape) const {
  if (!shape.all_cpus) return std::uint64_t{shape.need.cpus} * shape.trackers();
  std::optional<std::uint32_t> fewest;
  for (const auto& [key, kind] : trackers_.pool().kinds()) {
    const auto cpus = static_cast<std::uint32_t>(kind.capacity.cpus());
    if (kind.suits(shape)) fewest = std::min(fewest.value_or(cpus), cpus);
  }
  return std::uint64_t{fewest.value_or(shape.need.cpus)} * shape.trackers();
}

Quotas::Limit Quotas::reached(const Lane& lane) const {
  const UserLimits limits = context_.users.limits_of(lane.user);
  if (limits == UserLimits{}) return Limit::none;
  const UsageTable::Entry& usage = usage_.of(lane.user);
  if (limits.max_stored && usage.record.stored_bytes > *limits.max_stored) return Limit::stored;
  if (count_within_gpus(limits.max_gpus, usage.gpus, lane.shape) == 0) return Limit::gpus;
  if (count_within(limits.max_cpus, usage.cpus, fewest_cpus(lane.shape)) == 0) return Limit::cpus;
  return Limit::none;
}

bool Quotas::allows(const Lane& lane, const Tracker& tracker) const {
  return !lane.shape.all_cpus ||
         count_within(context_.users.limits_of(lane.user).max_cpus, usage_.of(lane.user).cpus,
                      std::uint64_t{tracker.need_of(lane.shape).cpus} * lane.shape.trackers()) > 0;
}

std::uint64_t Quotas::tasks_allowed(const Lane& lane) const {
  if (reached(lane) != Limit::none) return 0;
  const UserLimits limits = context_.users.limits_of(lane.user);
  const UsageTable::Entry& usage = usage_.of(lane.user);
  return std::min(count_within_gpus(limits.max_gpus, usage.gpus, lane.shape),
                  count_within(limits.max_cpus, usage.cpus, fewest_cpus(lane.shape)));
}

std::string Quotas::why_too_large(const Lane& lane) const {
  const UserLimits limits = context_.users.limits_of(lane.user);
  const auto words = [&](const std::string& need, std::string_view option, std::uint64_t limit) {
    return fmt::format("it asks for {}, and {}'s {} is {}; ask for less, or ask an admin for more",
                       need, lane.user, option, limit);
  };
  if (count_within_gpus(limits.max_gpus, 0, lane.shape) == 0) {
    return words(gpus_of(lane.shape), "--max-gpus", *limits.max_gpus);
  }
  const std::uint64_t cpus = fewest_cpus(lane.shape);
  if (count_within(limits.max_cpus, 0, cpus) > 0) return {};
  return words(lane.shape.all_cpus ? fmt::format("all CPUs of a tasktracker (at least {})", cpus)
                                   : plural(cpus, "CPU"),
               "--max-cpus", *limits.max_cpus);
}

std::string Quotas::why_reached(const Lane& lane) const {
  if (std::string reason = why_too_large(lane); !reason.empty()) return reason;
  const UserLimits limits = context_.users.limits_of(lane.user);
  const UsageTable::Entry& usage = usage_.of(lane.user);
  switch (reached(lane)) {
    case Limit::stored:
      return fmt::format(
          "{}'s jobs store {}, and the user's --max-stored is {}; it waits until `jobclient "
          "forget` has freed some, or an admin allows more",
          lane.user, format_size(usage.record.stored_bytes), format_size(*limits.max_stored));
    case Limit::gpus:
      return fmt::format("it waits for {}; {}'s tasks hold {}, and the user's --max-gpus is {}",
                         gpus_of(lane.shape), lane.user, units_of(usage.gpus), *limits.max_gpus);
    case Limit::cpus:
      return fmt::format("it waits for {}; {}'s tasks hold {}, and the user's --max-cpus is {}",
                         plural(fewest_cpus(lane.shape), "CPU"), lane.user, usage.cpus,
                         *limits.max_cpus);
    case Limit::none:
      break;
  }
  return {};
}

void Quotas::require_storage(const std::string& user, std::uint64_t bytes) const {
  jobtracker::require_storage(user, context_.users.limits_of(user),
                              usage_.of(user).record.stored_bytes, bytes);
}

}  // namespace muster::jobtracker
