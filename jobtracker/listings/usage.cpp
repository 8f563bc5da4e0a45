#include <algorithm>
#include <chrono>

#include "jobtracker/listings/listings.h"

namespace muster::jobtracker {

UsageReply usage_since(StoreReader& store, std::vector<UserUsage> totals, Timestamp since) {
  const auto subtract = [](double& hours, double seconds) {
    hours = std::max(hours - seconds / 3600, 0.0);
  };
  for (UserUsage& user : totals) {
    const HeldTime before = store.held_until(user.user, since);
    subtract(user.cpu_hours, before.cpu_seconds);
    subtract(user.gpu_hours, before.gpu_seconds);
  }
  return {std::chrono::floor<std::chrono::hours>(since), std::move(totals)};
}

}  // namespace muster::jobtracker
