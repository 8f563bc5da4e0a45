#include "tasktracker/daemon/topology.h"

#include <algorithm>
#include <memory>

#include <hwloc.h>

namespace muster::tasktracker {
namespace {

/// With memory of several kinds, several nodes have the same CPUs, and the first stands for all.
std::uint32_t numa_node_of(hwloc_topology_t machine, hwloc_obj_t cpu) {
  hwloc_obj_t node =
      hwloc_get_next_obj_covering_cpuset_by_type(machine, cpu->cpuset, HWLOC_OBJ_NUMANODE, nullptr);
  return node == nullptr ? 0 : node->logical_index;
}

}  // namespace

Topology read_topology(const CpuList& allowed, const std::map<std::string, std::string>& gpus) {
  hwloc_topology_t machine = nullptr;
  if (hwloc_topology_init(&machine) != 0) return {};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner{machine,
                                                                          hwloc_topology_destroy};
  hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (!gpus.empty()) {
    hwloc_topology_set_type_filter(machine, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  if (hwloc_topology_load(machine) != 0) return {};

  Topology topology;
  for (hwloc_obj_t cpu = nullptr;
       (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu)) != nullptr;) {
    if (!std::ranges::binary_search(allowed, cpu->os_index)) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, cpu);
    const std::uint32_t node = numa_node_of(machine, cpu);
    topology.cpus.push_back({cpu->os_index, (core == nullptr ? cpu : core)->logical_index, node});

    for (const auto& [unit, address] : gpus) {
      hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(machine, address.c_str());
      if (card != nullptr &&
          hwloc_bitmap_isset(hwloc_get_non_io_ancestor_obj(machine, card)->cpuset, cpu->os_index) !=
              0) {
        topology.numa_nodes_of_gpus[unit].insert(node);
      }
    }
  }
  return topology;
}

}  // namespace muster::tasktracker
