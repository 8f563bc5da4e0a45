#include "jobtracker/core/users/user_table.h"

#include <utility>

namespace muster::jobtracker {

std::set<std::string> UserTable::replace(const std::vector<UserStatus>& users) {
  auto before = std::exchange(users_, {});
  std::set<std::string> changed;
  for (const UserStatus& user : users) {
    users_.emplace(user.name, user);
    const auto old = before.extract(user.name);
    if (old.empty() || old.mapped() != user) changed.insert(user.name);
  }
  for (const auto& [name, gone] : before) changed.insert(name);
  return changed;
}

JobOwner UserTable::owner_of(const std::string& name) const {
  const auto found = users_.find(name);
  if (found == users_.end()) return {.name = name, .admin = false};
  return {name, found->second.role == Role::admin, found->second.os_user};
}

UserLimits UserTable::limits_of(const std::string& name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? UserLimits{} : found->second.limits;
}

}  // namespace muster::jobtracker
