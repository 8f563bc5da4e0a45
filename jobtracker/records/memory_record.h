/// What a job has shown of its tasks' memory, and what they claim because of it. As with records.h,
/// these bytes outlive the release that wrote them. core/rules/memory_claims.h fills them in.
#pragma once

#include <algorithm>
#include <cstdint>

#include <muster/common/job_spec.h>

#include "common/protocol/heartbeat.h"
#include "common/protocol/limits.h"

namespace muster::jobtracker {

struct MemoryRecord {
  std::uint64_t peak = 0;      ///< The most that one of its attempts has used.
  std::uint64_t recent = 0;    ///< Rises to a higher peak at once, and sinks slowly to lower ones.
  std::uint64_t estimate = 0;  ///< `recent` with a margin. It changes seldom.
  bool learnt = false;         ///< A task of this job, or of one of its name, has succeeded.
  std::uint64_t reruns = 0;

  bool operator==(const MemoryRecord&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(peak) & BOOST_NVP(recent) & BOOST_NVP(estimate) & BOOST_NVP(learnt) &
        BOOST_NVP(reruns);
  }
};

inline bool has_memory_limit(const JobOptions& options) {
  return options.auto_memory || options.resources.memory > 0;
}

inline bool memory_grows(const JobOptions& options) {
  return options.auto_memory || options.max_memory > options.resources.memory;
}

/// For a job whose memory grows.
inline std::uint64_t top_memory(const JobOptions& options) {
  return options.auto_memory ? limits::resource_amount : options.max_memory;
}

/// What a task claims that has not passed a limit yet.
inline std::uint64_t first_memory_claim(const JobOptions& options, const MemoryRecord& memory) {
  if (options.auto_memory) return std::max(memory.estimate, small_memory);
  if (options.resources.memory > 0 || options.nodes > 0) return options.resources.memory;
  return memory.estimate > small_memory ? memory.estimate : 0;
}

}  // namespace muster::jobtracker
