/// Counts calls by how long they took, as MethodMetrics::latencies describes. Each Route has one.
/// Any thread may use it, and none waits.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <vector>

namespace muster::ipc {

class LatencyHistogram {
 public:
  void add(std::chrono::nanoseconds latency) {
    // The square has twice as many bits, which gives two buckets to each doubling.
    const double microseconds =
        std::min(std::chrono::duration<double, std::micro>(latency).count(), longest_microseconds);
    const auto square = static_cast<std::uint64_t>(microseconds * microseconds);
    counts_.at(std::bit_width(square >> 1)).fetch_add(1, std::memory_order_relaxed);
  }

  std::vector<std::uint64_t> counts() const {
    std::vector<std::uint64_t> counts(counts_.begin(), counts_.end());
    while (!counts.empty() && counts.back() == 0) counts.pop_back();
    return counts;
  }

 private:
  static constexpr double longest_microseconds = 1e9;

  std::array<std::atomic<std::uint64_t>, 60> counts_{};
};

}  // namespace muster::ipc
