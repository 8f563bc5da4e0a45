/// What the store keeps of the cluster itself: its identity, its users and its queues. As with
/// records.h, these bytes outlive the release that wrote them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/allocation_messages.h>
#include <muster/common/job_status.h>
#include <muster/common/user_messages.h>

namespace muster::jobtracker {

struct UserRecord {
  std::string name;
  Role role = Role::viewer;
  std::string key;
  std::string key_request;  ///< The id of the request that made the key, which may be repeated.
  std::string os_user;
  UserLimits limits;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(role) & BOOST_NVP(key) & BOOST_NVP(key_request) &
        BOOST_NVP(os_user) & BOOST_NVP(limits);
  }
};

/// A queue's allocations are not stored: they carry its tag, so the manager can always tell which
/// there are.
struct QueueRecord {
  std::uint64_t id = 0;
  QueueSpec spec;  ///< With a time limit.
  std::string request_id;
  bool removed = false;
  std::optional<Resources> offer;  ///< The most that its tasktrackers have offered.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(spec) & BOOST_NVP(request_id) & BOOST_NVP(removed) &
        BOOST_NVP(offer);
  }
};

/// What makes this cluster the same one after a restart.
struct ClusterRecord {
  StoreId store{};
  std::string owner;  ///< The user of access.json and of the Unix socket.
  std::vector<UserRecord> users;
  std::uint16_t port = 0;       ///< The last one that it listened on.
  std::uint16_t http_port = 0;  ///< Likewise.
  std::vector<QueueRecord> queues;
  std::uint64_t last_queue = 0;  ///< The last id that a queue was given.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(owner) & BOOST_NVP(users) & BOOST_NVP(port) &
        BOOST_NVP(http_port) & BOOST_NVP(queues) & BOOST_NVP(last_queue);
  }
};

}  // namespace muster::jobtracker
