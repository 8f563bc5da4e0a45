#include "jobtracker/access/admission.h"

#include <algorithm>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

#include "common/cluster/access_file.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobtracker/access/roles.h"
#include "jobtracker/access/user_records.h"

namespace muster::jobtracker {
namespace {

/// Returns whether the record has changed.
bool admit_user(ClusterRecord& cluster, const UserRecord& wanted) {
  // An HTTP token is derived from the key alone, so two users must not share a key.
  const auto holder = std::ranges::find(cluster.users, wanted.key, &UserRecord::key);
  if (holder != cluster.users.end() && holder->name != wanted.name) {
    throw UsageError(fmt::format("{} has the same key; give each user their own", holder->name));
  }
  auto user = std::ranges::find(cluster.users, wanted.name, &UserRecord::name);
  if (user == cluster.users.end()) {
    add_user(cluster, {.name = wanted.name, .role = wanted.role});
    user = std::prev(cluster.users.end());
  }
  if (user->role != wanted.role && (user->name == cluster.owner || user->name == tracker_user)) {
    throw UsageError(fmt::format("this user is built in, and its role must be {}",
                                 boost::describe::enum_to_string(user->role, "")));
  }
  if (user->role == wanted.role && user->key == wanted.key) return false;
  user->role = wanted.role;
  user->key = wanted.key;
  user->key_request.clear();
  return true;
}

}  // namespace

void read_admission(const std::string& value, std::vector<UserRecord>& admitted) {
  const std::size_t equals = value.find('=');
  const std::optional<Role> role = role_named(value.substr(0, equals));
  if (equals == std::string::npos || !role) {
    throw UsageError(fmt::format("{} is not ROLE=FILE; {}", quote(value), list_of_roles));
  }
  AccessFile access = read_access_file(value.substr(equals + 1));
  if (std::ranges::find(admitted, access.user, &UserRecord::name) != admitted.end()) {
    throw UsageError(fmt::format("two files are for the user {}; keep one", quote(access.user)));
  }
  admitted.push_back({.name = std::move(access.user), .role = *role, .key = std::move(access.key)});
}

bool admit_users(ClusterRecord& cluster, const std::vector<UserRecord>& admitted) {
  bool changed = false;
  for (const UserRecord& user : admitted) {
    try {
      if (admit_user(cluster, user)) changed = true;
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("--admit: user {}: {}", quote(user.name), error.what()));
    }
  }
  return changed;
}

}  // namespace muster::jobtracker
