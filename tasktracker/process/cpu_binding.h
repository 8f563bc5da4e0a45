/// Binds the calling thread to some CPUs for as long as it lives. The processes that the thread
/// starts meanwhile stay bound.
#pragma once

#include <cstdint>
#include <vector>

namespace muster::tasktracker {

/// The CPUs that the calling thread may run on, in ascending order.
std::vector<std::uint32_t> allowed_cpus();

class CpuBinding {
 public:
  /// Throws std::system_error.
  explicit CpuBinding(const std::vector<std::uint32_t>& cpus);
  ~CpuBinding();
  CpuBinding(const CpuBinding&) = delete;
  CpuBinding& operator=(const CpuBinding&) = delete;

 private:
  std::vector<std::uint32_t> before_ = allowed_cpus();
};

}  // namespace muster::tasktracker
