#include "tasktracker/daemon/allotment.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string_view>

#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/process/cpu_binding.h"
#include "tasktracker/tenants/gpu_devices.h"

namespace muster::tasktracker {
namespace {

/// None for "max", "-1" and "0", each of which means "no limit" somewhere.
using Limit = std::optional<std::uint64_t>;

Limit read_limit(std::istream&& text) {
  std::int64_t number = 0;
  return text >> number && number > 0 ? Limit{number} : std::nullopt;
}

template <class Number>
void lower_to(Number& value, Limit limit) {
  if (limit && *limit < value) value = static_cast<Number>(*limit);
}

/// A part of a CPU counts as one, or a container with half a CPU could run nothing.
Limit cpus_of_quota(Limit quota, Limit period) {
  return quota && period ? Limit{(*quota + *period - 1) / *period} : std::nullopt;
}

void apply_cgroup(const std::filesystem::path& group, Allotment& allotment) {
  const auto in = [&group](const char* name) { return read_limit(std::ifstream{group / name}); };
  lower_to(allotment.memory, in("memory.max"));
  lower_to(allotment.memory, in("memory.limit_in_bytes"));
  lower_to(allotment.cpus, cpus_of_quota(in("cpu.cfs_quota_us"), in("cpu.cfs_period_us")));
  std::ifstream quota_and_period{group / "cpu.max"};
  if (std::uint64_t quota = 0; quota_and_period >> quota) {
    lower_to(allotment.cpus, cpus_of_quota(quota, read_limit(std::move(quota_and_period))));
  }
}

/// Each line is ID:CONTROLLERS:PATH. Every ancestor's limit holds too, and in a container the root
/// of the mount may be the only one that exists.
void apply_cgroups(const std::filesystem::path& root, Allotment& allotment) {
  std::ifstream lines{root / "proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    apply_cgroup(group, allotment);
    for (const auto& name : std::filesystem::path{path}.relative_path()) {
      apply_cgroup(group /= name, allotment);
    }
  }
}

void apply_slurm(const Environment& env, Allotment& allotment) {
  const auto in = [&env](const char* name) {
    const auto found = env.find(name);
    return found == env.end() ? std::nullopt : read_limit(std::istringstream{found->second});
  };
  // A batch script has all that was granted on its node. One of srun's tasks has only its share.
  Limit cpus = in("SLURM_CPUS_ON_NODE");
  if (const Limit share = in("SLURM_CPUS_PER_TASK");
      share && (!cpus || env.contains("SLURM_STEP_ID"))) {
    cpus = share;
  }
  lower_to(allotment.cpus, cpus);
  if (const Limit mebibytes = in("SLURM_MEM_PER_NODE")) {
    lower_to(allotment.memory, *mebibytes << 20);
  } else if (const Limit per_gpu = in("SLURM_MEM_PER_GPU")) {
    const std::uint64_t gpus = in("SLURM_GPUS_ON_NODE").value_or(allotment.gpus.size());
    lower_to(allotment.memory, *per_gpu * std::max<std::uint64_t>(gpus, 1) << 20);
  } else if (const Limit each = in("SLURM_MEM_PER_CPU")) {
    lower_to(allotment.memory, *each * cpus.value_or(allotment.cpus) << 20);
  }
}

bool is_number(std::string_view text) { return !text.empty() && is_all_digits(text); }

/// CUDA stops at the first entry that names no device, such as "-1" or Slurm's "NoDevFiles".
std::vector<std::string> visible_gpus(const std::string& list) {
  std::vector<std::string> gpus;
  std::istringstream entries{list};
  for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
    entry.erase(entry.find_last_not_of(' ') + 1);
    if (!is_number(entry) && !entry.starts_with("GPU-") && !entry.starts_with("MIG-")) break;
    if (std::ranges::find(gpus, entry) == gpus.end()) gpus.push_back(entry);
  }
  return gpus;
}

/// CUDA numbers the devices that it may open from 0, whatever their numbers in /dev.
std::vector<std::string> installed_gpus(const std::filesystem::path& root) {
  constexpr std::string_view prefix = "nvidia";
  std::vector<std::string> gpus;
  std::error_code error;
  for (const auto& device : std::filesystem::directory_iterator{root / "dev", error}) {
    const std::string name = device.path().filename();
    if (name.starts_with(prefix) && is_number(name.substr(prefix.size())) &&
        ::access(device.path().c_str(), R_OK | W_OK) == 0) {
      gpus.push_back(std::to_string(gpus.size()));
    }
  }
  return gpus;
}

/// Unless it is told the vendor, Slurm puts the same list into the variables of all. The drivers'
/// devices then decide.
void find_gpus(const HostEnvironment& host, Allotment& allotment) {
  const Environment& env = host.env;
  const auto listed = [&env](const char* name) {
    return visible_gpus(env.contains(name) ? env.at(name) : "");
  };
  const std::vector<std::string> installed = installed_gpus(host.root);
  const std::vector<std::string> cuda = listed(cuda_variable);
  std::vector<std::string> rocr = listed(rocr_variable);
  if (installed.empty() && !env.contains(rocr_variable)) {
    for (std::size_t left = count_amd_gpus(host.root); left > 0; --left)
      rocr.push_back(std::to_string(rocr.size()));
    // An empty list of the variables that pick from these hides them all.
    for (const char* name : {hip_variable, cuda_variable}) {
      if (env.contains(name) && listed(name).empty()) rocr.clear();
    }
  }
  std::error_code absent;
  const bool is_amd = installed.empty() && (cuda.empty() || exists(host.root / "dev/kfd", absent));
  if (rocr.empty() || (env.contains(cuda_variable) && !is_amd)) {
    allotment.gpus = env.contains(cuda_variable) ? cuda : installed;
    return;
  }

  allotment.gpu_variable = rocr_variable;
  const std::vector<std::string> picks = env.contains(hip_variable) ? listed(hip_variable) : cuda;
  for (std::size_t place = 0; place < rocr.size(); ++place) {
    if (picks.empty() || picks == rocr || std::ranges::count(picks, std::to_string(place)) > 0) {
      allotment.gpus.push_back(rocr[place]);
    }
  }
}

}  // namespace

HostEnvironment HostEnvironment::of_this_process() {
  return {.cpus = static_cast<std::uint32_t>(std::max<std::size_t>(allowed_cpus().size(), 1)),
          .memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize(),
          .env = own_environment()};
}

Allotment find_allotment(const HostEnvironment& host) {
  Allotment allotment{.cpus = host.cpus, .memory = host.memory};
  apply_cgroups(host.root, allotment);
  find_gpus(host, allotment);
  apply_slurm(host.env, allotment);
  return allotment;
}

}  // namespace muster::tasktracker
