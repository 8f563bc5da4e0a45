#include "common/job/resource_ledger.h"

#include <algorithm>
#include <utility>

namespace muster {
namespace {

std::uint64_t not_negative(std::int64_t amount) { return std::max<std::int64_t>(amount, 0); }

}  // namespace

std::uint32_t parts_of(double share) {
  constexpr double rounding_error = 1e-6;
  return static_cast<std::uint32_t>(share * whole_unit + rounding_error);
}

ResourceLedger::ResourceLedger(const Resources& capacity, Units units)
    : cpus_(capacity.cpus),
      memory_(static_cast<std::int64_t>(capacity.memory)),
      named_(capacity.named.begin(), capacity.named.end()),
      units_(std::move(units)) {}

void ResourceLedger::add(const Resources& resources, std::int64_t times) {
  cpus_ += times * resources.cpus;
  memory_ += times * static_cast<std::int64_t>(resources.memory);
  for (const auto& [name, count] : resources.named) {
    if (count > 0) named_[name] += times * static_cast<std::int64_t>(count);
  }
}

std::uint64_t ResourceLedger::count_free(const std::string& resource) const {
  const auto found = named_.find(resource);
  return found == named_.end() ? 0 : not_negative(found->second);
}

const ResourceLedger::Shared& ResourceLedger::shared(const std::string& resource) const {
  static const Shared none;
  const auto found = shared_.find(resource);
  return found == shared_.end() ? none : found->second;
}

std::uint32_t ResourceLedger::room_on(const std::string& resource, std::uint32_t number) const {
  const auto unit = shared(resource).find(number);
  if (unit == shared(resource).end()) return count_free(resource) > 0 ? whole_unit : 0;
  return whole_unit - std::min(unit->second.load, whole_unit);
}

std::uint32_t ResourceLedger::choose_unit(const std::string& resource, std::uint32_t parts) const {
  std::uint32_t unused = 0;
  std::uint32_t fullest = 0;
  std::uint32_t its_load = 0;
  for (const auto& [number, unit] : shared(resource)) {
    if (number == unused) ++unused;
    if (unit.load + parts > whole_unit || unit.load <= its_load) continue;
    fullest = number;
    its_load = unit.load;
  }
  return its_load > 0 ? fullest : unused;
}

SharedUnits ResourceLedger::choose_units(const Resources& need) const {
  SharedUnits where;
  for (const auto& [name, share] : need.shares) where.push_back(choose_unit(name, parts_of(share)));
  return where;
}

bool ResourceLedger::joins_shared_units(const Resources& need) const {
  return std::ranges::all_of(need.shares, [this](const auto& share) {
    return shared(share.first).contains(choose_unit(share.first, parts_of(share.second)));
  });
}

std::uint32_t ResourceLedger::most_shared_room() const {
  std::uint32_t most = 0;
  for (const auto& [resource, units] : shared_) {
    for (const auto& [number, unit] : units) most = std::max(most, room_on(resource, number));
  }
  return most;
}

std::uint32_t ResourceLedger::load_of(const std::string& resource, const std::string& unit) const {
  for (const auto& [number, one] : shared(resource)) {
    if (std::ranges::count(one.name, unit) > 0) return one.load;
  }
  return taken_.contains(resource) && taken_.at(resource).contains(unit) ? whole_unit : 0;
}

Shortage ResourceLedger::shortage(const Resources& need, const SharedUnits& where) const {
  for (std::size_t place = 0; const auto& [name, share] : need.shares) {
    const std::uint32_t parts = parts_of(share);
    if (room_on(name, where.empty() ? choose_unit(name, parts) : where.at(place++)) >= parts)
      continue;
    std::uint32_t most = 0;
    for (const auto& [number, unit] : shared(name)) most = std::max(most, room_on(name, number));
    return {Shortage::share, parts, most, &name};
  }
  for (const auto& [name, count] : need.named) {
    if (count_free(name) < count) return {Shortage::named, count, count_free(name), &name};
  }
  if (not_negative(memory_) < need.memory)
    return {Shortage::memory, need.memory, not_negative(memory_)};
  return cpus_ < need.cpus ? Shortage{Shortage::cpus, need.cpus, not_negative(cpus_)} : Shortage{};
}

std::uint64_t ResourceLedger::slots(const Resources& need) const {
  if (!fits(need)) return 0;
  std::uint64_t most = not_negative(cpus_) / std::max(need.cpus, 1U);
  if (need.memory > 0) most = std::min(most, not_negative(memory_) / need.memory);
  for (const auto& [name, count] : need.named) {
    if (count > 0) most = std::min(most, count_free(name) / count);
  }
  for (const auto& [name, share] : need.shares) {
    std::uint64_t shares = std::min(count_free(name), most) * (whole_unit / parts_of(share));
    for (const auto& [number, unit] : shared(name))
      shares += room_on(name, number) / parts_of(share);
    most = std::min(most, shares);
  }
  return most;
}

std::vector<std::string> ResourceLedger::pick_names(const std::string& resource,
                                                    std::uint64_t count) {
  std::vector<std::string> picked;
  if (!units_.contains(resource)) return picked;
  for (const std::string& unit : units_.at(resource)) {
    if (picked.size() == count) break;
    if (taken_[resource].insert(unit).second) picked.push_back(unit);
  }
  return picked;
}

const ResourceLedger::SharedUnit& ResourceLedger::add_share(const std::string& resource,
                                                            std::uint32_t number,
                                                            std::uint32_t parts) {
  const auto [unit, is_new] = shared_[resource].try_emplace(number);
  if (is_new) {
    --named_[resource];
    unit->second.name = pick_names(resource, 1);
  }
  unit->second.load += parts;
  return unit->second;
}

Units ResourceLedger::take(const Resources& need, const SharedUnits& where) {
  add(need, -1);
  Units picked;
  for (const auto& [name, count] : need.named) {
    if (count > 0 && units_.contains(name)) picked[name] = pick_names(name, count);
  }
  for (std::size_t place = 0; const auto& [name, share] : need.shares) {
    const std::uint32_t parts = parts_of(share);
    const std::uint32_t number = where.empty() ? choose_unit(name, parts) : where.at(place++);
    const SharedUnit& unit = add_share(name, number, parts);
    if (units_.contains(name)) picked[name] = unit.name;
  }
  return picked;
}

void ResourceLedger::give_back(const Resources& need, const Units& taken,
                               const SharedUnits& where) {
  add(need, 1);
  for (const auto& [name, units] : taken) {
    if (need.shares.contains(name)) continue;
    for (const std::string& unit : units) taken_[name].erase(unit);
  }
  for (std::size_t place = 0; const auto& [name, share] : need.shares) {
    const std::uint32_t number = where.at(place++);
    SharedUnit& unit = shared_.at(name).at(number);
    unit.load -= parts_of(share);
    if (unit.load > 0) continue;
    for (const std::string& free : unit.name) taken_[name].erase(free);
    shared_.at(name).erase(number);
    ++named_[name];
  }
}

/// Returns whether any shared unit had room.
bool ResourceLedger::fill_emptiest(const std::string& resource) {
  Shared& units = shared_[resource];
  const auto emptiest =
      std::ranges::min_element(units, {}, [](const auto& entry) { return entry.second.load; });
  if (emptiest == units.end() || emptiest->second.load >= whole_unit) return false;
  emptiest->second.load = whole_unit;
  return true;
}

void ResourceLedger::keep(const Resources& need) {
  add(need, -1);
  for (const auto& [name, count] : need.named) {
    while (named_[name] < 0 && fill_emptiest(name)) ++named_[name];
  }
  for (const auto& [name, share] : need.shares) {
    const std::uint32_t parts = parts_of(share);
    const std::uint32_t number = choose_unit(name, parts);
    if (room_on(name, number) >= parts) {
      add_share(name, number, parts);
    } else {
      fill_emptiest(name);
    }
  }
}

Resources ResourceLedger::available() const {
  Resources free{static_cast<std::uint32_t>(not_negative(cpus_)), not_negative(memory_)};
  for (const auto& [name, count] : named_) free.named[name] = not_negative(count);
  return free;
}

}  // namespace muster
