/// Which files in /dev a confined task needs for the GPUs that it holds. Blocking, for any thread.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace muster::tasktracker {

struct GpuGrant {
  std::vector<std::string> devices;
  /// The units as the task must name them, since a driver numbers only the cards that it can open.
  std::vector<std::string> names;
};

/// `units` are as `gpu_variable` names them. If the machine has no card at all, nothing is granted
/// and the names stay. `root` has dev, proc and sys. Throws UsageError for a MIG instance or an
/// unknown unit.
GpuGrant grant_gpus(const std::vector<std::string>& units, const std::string& gpu_variable,
                    const std::filesystem::path& root = "/");

}  // namespace muster::tasktracker
