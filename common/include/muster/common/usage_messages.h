/// What each user has held and stores: the request and the reply of get_usage().
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/user_messages.h>
#include <muster/ipc/fields.h>

namespace muster {

struct UsageRequest {
  std::optional<Duration> since;  ///< How far to look back. None: to the cluster's beginning.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(since);
  }
};

struct UserUsage {
  std::string user;
  double cpu_hours = 0;  ///< CPUs that her attempts held, times how long. Running ones count too.
  double gpu_hours = 0;
  std::uint64_t stored_bytes = 0;  ///< Now, whatever the period.
  UserLimits limits;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(user) & BOOST_NVP(cpu_hours) & BOOST_NVP(gpu_hours) & BOOST_NVP(stored_bytes) &
        BOOST_NVP(limits);
  }
};

struct UsageReply {
  std::optional<Timestamp> since;  ///< Where the period begins: always at a full hour.
  std::vector<UserUsage> users;    ///< All who have ever used anything, in order of name.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(since) & BOOST_NVP(users);
  }
};

}  // namespace muster
