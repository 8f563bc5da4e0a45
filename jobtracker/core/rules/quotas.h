/// What users' limits let them start. It has no state: it compares the UserTable with the
/// UsageTable.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "jobtracker/core/rules/usage_table.h"

namespace muster::jobtracker {

class Quotas {
 public:
  /// The limit that keeps a task from starting.
  enum class Limit : std::uint8_t { none, stored, gpus, cpus };

  Quotas(const Context& context, const TrackerTable& trackers, const UsageTable& usage)
      : context_(context), trackers_(trackers), usage_(usage) {}

  /// For one more task of the lane, on the tasktracker where it takes the least.
  Limit reached(const Lane& lane) const;
  /// For a lane that has reached no limit: with `--cpus all`, a larger tasktracker may exceed one.
  bool allows(const Lane& lane, const Tracker& tracker) const;
  /// How many more may start, at most.
  std::uint64_t tasks_allowed(const Lane& lane) const;

  /// In words, if one task alone needs more than a limit. Otherwise empty.
  std::string why_too_large(const Lane& lane) const;
  /// In words, if reached() is not `none`. Otherwise empty.
  std::string why_reached(const Lane& lane) const;

  /// Throws Refusal unless the user may store so many bytes more.
  void require_storage(const std::string& user, std::uint64_t bytes) const;

 private:
  std::uint64_t fewest_cpus(const Shape& shape) const;

  const Context& context_;
  const TrackerTable& trackers_;
  const UsageTable& usage_;
};

}  // namespace muster::jobtracker
