#include "tasktracker/core/cpu_picker.h"

#include <algorithm>
#include <tuple>

namespace muster::tasktracker {
namespace {

struct NumaRoom {
  std::int64_t free = 0;
  std::int64_t on_idle_cores = 0;
  bool is_near = false;
};

/// Lower is better. The tightest fit leaves the most room for a wide task, and if it fits nowhere,
/// the largest pieces spread it least.
auto rank_for(const NumaRoom& room, std::int64_t count) {
  const bool fits = room.free >= count;
  return std::tuple(!fits, !room.is_near, fits && room.on_idle_cores < count,
                    fits ? room.free : -room.free);
}

}  // namespace

CpuList CpuPicker::take(std::uint32_t count, const std::vector<std::string>& gpus) {
  std::set<std::uint32_t> busy_cores;
  std::vector<Topology::Cpu> free;
  for (const Topology::Cpu& cpu : topology_.cpus) {
    if (taken_.contains(cpu.number)) {
      busy_cores.insert(cpu.core);
    } else {
      free.push_back(cpu);
    }
  }
  if (free.size() < count) return {};

  std::map<std::uint32_t, NumaRoom> rooms;
  for (const Topology::Cpu& cpu : free) {
    ++rooms[cpu.numa_node].free;
    rooms[cpu.numa_node].on_idle_cores += busy_cores.contains(cpu.core) ? 0 : 1;
  }
  for (const std::string& gpu : gpus) {
    for (const std::uint32_t node : topology_.numa_nodes_of_gpus[gpu]) rooms[node].is_near = true;
  }
  std::ranges::sort(free, {}, [&](const Topology::Cpu& cpu) {
    return std::tuple(rank_for(rooms.at(cpu.numa_node), count), cpu.numa_node,
                      busy_cores.contains(cpu.core), cpu.core, cpu.number);
  });

  CpuList picked;
  for (std::size_t place = 0; place < count; ++place) picked.push_back(free[place].number);
  std::ranges::sort(picked);
  taken_.insert(picked.begin(), picked.end());
  return picked;
}

void CpuPicker::give_back(const CpuList& cpus) {
  for (const std::uint32_t cpu : cpus) taken_.erase(cpu);
}

}  // namespace muster::tasktracker
