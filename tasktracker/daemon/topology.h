/// Reads the machine's cores and NUMA nodes by hwloc. Blocking.
#pragma once

#include <map>
#include <string>

#include "tasktracker/core/cpu_picker.h"

namespace muster::tasktracker {

/// Of the CPUs that are `allowed`. `gpus` has the PCI address of each unit. It has no CPU if hwloc
/// fails.
Topology read_topology(const CpuList& allowed, const std::map<std::string, std::string>& gpus);

}  // namespace muster::tasktracker
