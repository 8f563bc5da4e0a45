/// The messages of UserManagementProtocol and RefreshAuthorizationPolicyProtocol.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/job_status.h>
#include <muster/ipc/fields.h>

namespace muster {

/// What one user may hold at once. Each is unset if there is no limit.
struct UserLimits {
  std::optional<std::uint64_t> max_cpus;
  std::optional<std::uint64_t> max_gpus;
  std::optional<std::uint64_t> max_stored;  ///< Bytes on the jobtracker.

  bool operator==(const UserLimits&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(max_cpus) & BOOST_NVP(max_gpus) & BOOST_NVP(max_stored);
  }
};

struct AddUserRequest {
  std::string name;
  Role role = Role::user;
  std::string request_id;  ///< Random. A repeat with the same one gets the same key.
  std::string os_user;     ///< The account that the user's tasks run as, if any.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(role) & BOOST_NVP(request_id) & BOOST_NVP(os_user);
  }
};

/// What is unset stays as it is.
struct SetUserRequest {
  static constexpr std::int64_t no_limit = -1;

  std::string name;
  std::optional<std::string> os_user;  ///< Empty takes the account away.
  std::optional<std::int64_t> max_cpus;
  std::optional<std::int64_t> max_gpus;
  std::optional<std::int64_t> max_stored;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(os_user) & BOOST_NVP(max_cpus) & BOOST_NVP(max_gpus) &
        BOOST_NVP(max_stored);
  }
};

struct ReplaceKeyRequest {
  std::string name;
  std::string request_id;  ///< Random. A repeat with the same one gets the same key.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(request_id);
  }
};

struct NewKeyReply {
  std::string access_file;  ///< Its text, which holds the key.
  Role role = Role::user;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(access_file) & BOOST_NVP(role);
  }
};

struct RemoveUserRequest {
  std::string name;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name);
  }
};

struct RemoveUserReply {
  bool existed = false;  ///< False also for the repeat of a call whose reply was lost.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(existed);
  }
};

struct UserStatus {
  std::string name;
  Role role = Role::user;
  bool owner = false;
  std::string os_user;  ///< Empty if the user has no account.
  UserLimits limits;

  bool operator==(const UserStatus&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(role) & BOOST_NVP(owner) & BOOST_NVP(os_user) &
        BOOST_NVP(limits);
  }
};

struct ListUsersReply {
  std::vector<UserStatus> users;  ///< All of them, in order of name.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(users);
  }
};

struct RefreshPolicyReply {
  std::string file;                   ///< Its path on the jobtracker's machine.
  std::uint32_t protocols = 0;        ///< How many it restricts.
  std::vector<std::string> warnings;  ///< Of unknown names, and of barred tasktrackers.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(file) & BOOST_NVP(protocols) & BOOST_NVP(warnings);
  }
};

}  // namespace muster
