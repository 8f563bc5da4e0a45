/// What is free of one machine's CPUs, memory and named resources. A value: the jobtracker has one
/// for each tasktracker, a tasktracker has its own, and the allocator plans with them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <muster/common/job_spec.h>

#include "common/protocol/resource_units.h"

namespace muster {

/// Shares are counted in parts, of which a unit has so many. Three thirds fit.
inline constexpr std::uint32_t whole_unit = 10'000;
std::uint32_t parts_of(double share);
inline double units_of(std::uint64_t parts) { return static_cast<double>(parts) / whole_unit; }

/// The scarcest resource that is missing, with what is needed and what is free of it.
struct Shortage {
  enum Kind : std::uint8_t { none, cpus, memory, named, share };  ///< Scarcer kinds come later.

  Kind kind = none;
  std::uint64_t needed = 0;  ///< For a share, these two are parts of one unit.
  std::uint64_t free = 0;
  const std::string* name = nullptr;  ///< Of a named resource. It points into the need.
};

/// Where a method is given no SharedUnits, it chooses them.
class ResourceLedger {
 public:
  /// A resource of `units` has as many names as `capacity` has of it; any other is a bare count.
  explicit ResourceLedger(const Resources& capacity = {.cpus = 0}, Units units = {});

  Shortage shortage(const Resources& need, const SharedUnits& where = {}) const;
  bool fits(const Resources& need, const SharedUnits& where = {}) const {
    return shortage(need, where).kind == Shortage::none;
  }
  /// How many tasks with that need would fit at once.
  std::uint64_t slots(const Resources& need) const;

  /// For each share the fullest shared unit that has room, so that whole ones stay free; else a new
  /// one.
  SharedUnits choose_units(const Resources& need) const;
  /// Whether each share has room on a unit that is shared already.
  bool joins_shared_units(const Resources& need) const;
  /// The most parts that are free on any unit that is shared.
  std::uint32_t most_shared_room() const;
  /// The parts that are held of the unit of that name.
  std::uint32_t load_of(const std::string& resource, const std::string& unit) const;

  /// Picks the first free units, in the order in which they were declared. A need that does not fit
  /// overdraws the ledger, as when a tasktracker starts a task before the last one's end is heard.
  Units take(const Resources& need, const SharedUnits& where = {});
  void give_back(const Resources& need, const Units& taken = {}, const SharedUnits& where = {});
  /// As take(), for a task that waits. Where it lacks units, it gets what is free of the emptiest
  /// shared ones, so that they drain. It cannot be given back.
  void keep(const Resources& need);

  /// These two are negative while it is overdrawn.
  std::int64_t cpus() const { return cpus_; }
  std::int64_t memory() const { return memory_; }
  /// What is overdrawn shows as zero, and a unit that is shared as not free.
  Resources available() const;

 private:
  struct SharedUnit {
    std::uint32_t load = 0;
    std::vector<std::string> name;  ///< Empty for a bare count.
  };
  using Shared = std::map<std::uint32_t, SharedUnit>;

  void add(const Resources& resources, std::int64_t times);
  std::uint64_t count_free(const std::string& resource) const;
  std::vector<std::string> pick_names(const std::string& resource, std::uint64_t count);
  const Shared& shared(const std::string& resource) const;
  std::uint32_t choose_unit(const std::string& resource, std::uint32_t parts) const;
  std::uint32_t room_on(const std::string& resource, std::uint32_t number) const;
  const SharedUnit& add_share(const std::string& resource, std::uint32_t number,
                              std::uint32_t parts);
  bool fill_emptiest(const std::string& resource);

  std::int64_t cpus_ = 0;
  std::int64_t memory_ = 0;
  std::map<std::string, std::int64_t> named_;
  Units units_;
  std::map<std::string, std::set<std::string>> taken_;
  std::map<std::string, Shared> shared_;  ///< Each of these counts as taken.
};

}  // namespace muster
