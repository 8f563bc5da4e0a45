/// The machine's GPUs as its kernel shows them: where they are, and which files in /dev a confined
/// task needs for those that it holds. Blocking, for any thread.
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

/// Such as "0000:3b:00.0". Empty if it is not known.
std::string pci_address_of_gpu(const std::string& unit, const std::string& gpu_variable,
                               const std::filesystem::path& root = "/");

/// Those that this process may compute on.
std::size_t count_amd_gpus(const std::filesystem::path& root);

}  // namespace muster::tasktracker
