/// How a job's or a step's processes, which Slurm calls tasks, lie on its nodes. A value.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace muster::slurm {

inline std::uint32_t divide_up(std::uint64_t total, std::uint64_t parts) {
  return static_cast<std::uint32_t>((total + parts - 1) / parts);
}

/// The tasks are spread evenly, and neighbours share a node.
struct Layout {
  std::uint32_t nodes = 1;
  std::uint32_t tasks = 1;
  std::uint32_t cpus_per_task = 1;

  std::uint32_t tasks_on(std::uint32_t node) const {
    return tasks / nodes + (node < tasks % nodes ? 1 : 0);
  }

  /// As in SLURM_TASKS_PER_NODE: `2(x3),1`.
  std::string tasks_per_node_text() const {
    const auto run = [](std::uint32_t count, std::uint32_t times) {
      return std::to_string(count) + (times > 1 ? "(x" + std::to_string(times) + ")" : "");
    };
    const std::uint32_t fuller = tasks % nodes;
    return (fuller > 0 ? run(tasks_on(0), fuller) + ',' : "") + run(tasks / nodes, nodes - fuller);
  }
};

}  // namespace muster::slurm
