/// What the store keeps of each user's use of the cluster. It outlasts her jobs. As with records.h,
/// these bytes outlive the release that wrote them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <muster/common/ids.h>
#include <muster/ipc/fields.h>

namespace muster::jobtracker {

/// What attempts held, times how long they ran.
struct HeldTime {
  double cpu_seconds = 0;
  double gpu_seconds = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(cpu_seconds) & BOOST_NVP(gpu_seconds);
  }
};

struct UsageRecord {
  std::string user;
  std::uint64_t stored_bytes = 0;  ///< The sum over her jobs.
  HeldTime ended;                  ///< By all her attempts that have ended.
  /// Set while she has had attempts that no UsageMark covers: when the first of them ran.
  std::optional<Timestamp> unmarked_since;
  double fair_share = 0;  ///< Her CPU seconds as the JobQueue counted them at `saved`.
  Timestamp saved;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(user) & BOOST_NVP(stored_bytes) & BOOST_NVP(ended) & BOOST_NVP(unmarked_since) &
        BOOST_NVP(fair_share) & BOOST_NVP(saved);
  }
};

/// All that a user had held up to a full hour. She has one for each hour in which she had attempts,
/// and her use in a period is the difference between two totals.
struct UsageMark {
  std::string user;
  Timestamp time;
  HeldTime total;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(user) & BOOST_NVP(time) & BOOST_NVP(total);
  }
};

}  // namespace muster::jobtracker
