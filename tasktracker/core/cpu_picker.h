/// Which CPUs a pinned task gets. A value, which the Core owns.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace muster::tasktracker {

/// CPUs by the kernel's numbers.
using CpuList = std::vector<std::uint32_t>;

/// The part of the machine that the tasktracker may use.
struct Topology {
  struct Cpu {
    std::uint32_t number = 0;
    std::uint32_t core = 0;  ///< Its hardware threads are CPUs that have this in common.
    std::uint32_t numa_node = 0;
  };

  std::vector<Cpu> cpus;
  std::map<std::string, std::set<std::uint32_t>> numa_nodes_of_gpus;  ///< By the unit's name.
};

class CpuPicker {
 public:
  explicit CpuPicker(Topology topology) : topology_(std::move(topology)) {}

  /// In one NUMA node if any has so many free; then, near one of the GPUs; then, on cores that no
  /// other task has a thread of. In ascending order, and none if too few are free.
  CpuList take(std::uint32_t count, const std::vector<std::string>& gpus);
  void give_back(const CpuList& cpus);

 private:
  Topology topology_;
  std::set<std::uint32_t> taken_;
};

}  // namespace muster::tasktracker
