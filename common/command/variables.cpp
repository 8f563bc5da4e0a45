#include "common/command/variables.h"

#include <algorithm>

namespace muster {
namespace {

/// Such as SLURM_JWT, which belongs to a person though it has a machine's prefix.
bool is_credential(std::string_view name) {
  constexpr std::array words{"JWT", "TOKEN", "SECRET", "PASSWORD", "KEY"};
  return std::ranges::any_of(words, [name](auto word) { return name.find(word) != name.npos; });
}

}  // namespace

bool matches_any(std::string_view name, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [name](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

bool describes_gpus(std::string_view name) {
  return matches_any(name, {cuda_variable, cuda_order_variable, rocr_variable, hip_variable,
                            "NVIDIA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"});
}

bool describes_machine(std::string_view name) {
  if (describes_gpus(name)) return true;
  return matches_any(name, {"HOSTNAME", "HOST", "TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR",
                            "SLURM_*", "SLURMD_*", "PBS_*", "LSB_*", "KUBERNETES_*"}) &&
         !is_credential(name);
}

bool chooses_gpus(const std::vector<std::string>& entries) {
  return std::ranges::any_of(entries, [](const std::string& entry) {
    return matches_any(variable_name(entry), {cuda_variable, rocr_variable, hip_variable}) &&
           !entry.ends_with('=');
  });
}

bool describes_task(std::string_view name) {
  return matches_any(
      name, {"PWD", "MUSTER_JOB", "MUSTER_TASK", "MUSTER_ATTEMPT", "MUSTER_ITEM", "MUSTER_TRACKER",
             "MUSTER_CPUS", "MUSTER_MEMORY", "MUSTER_RESOURCE_*", "MUSTER_LABEL_*",
             "MUSTER_VALUE_*", "MUSTER_UMBILICAL*", "MUSTER_GPU_SHARE", "MUSTER_PINNED_CPUS",
             "MUSTER_NODES", "MUSTER_NODE_*", "MUSTER_HEAD_*", "MUSTER_PARENTS*", script_variable});
}

bool describes_nodes(std::string_view name) {
  return matches_any(
      name, {"OMPI_MCA_plm*", "OMPI_MCA_ras", "OMPI_MCA_orte_*", "PRTE_MCA_plm*", "PRTE_MCA_ras",
             "PRTE_MCA_prte_default_hostfile", "HYDRA_RMK", "HYDRA_LAUNCHER*", "HYDRA_HOST_FILE",
             "HYDRA_ENV", "MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK", "NODE_RANK", "PET_*",
             "GLOO_SOCKET_IFNAME"});
}

}  // namespace muster
