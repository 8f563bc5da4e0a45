#include "tasktracker/process/cpu_binding.h"

#include <array>

#include <sched.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {
namespace {

using CpuMask = std::array<cpu_set_t, 8>;  // One holds 1,024 CPUs; the kernel supports 8,192.

bool bind_to(const std::vector<std::uint32_t>& cpus) {
  CpuMask mask{};
  for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return ::sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

}  // namespace

std::vector<std::uint32_t> allowed_cpus() {
  CpuMask mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  std::vector<std::uint32_t> cpus;
  for (std::uint32_t cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

CpuBinding::CpuBinding(const std::vector<std::uint32_t>& cpus) {
  if (!bind_to(cpus)) throw_errno("pin the task to its CPUs");
}

CpuBinding::~CpuBinding() { bind_to(before_); }

}  // namespace muster::tasktracker
