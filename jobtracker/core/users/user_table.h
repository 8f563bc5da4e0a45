/// What the core knows of each user: role, OS account and limits. It is a copy, which
/// Core::set_users() replaces whenever an admin changes a user. The Context owns it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <muster/common/user_messages.h>

#include "common/protocol/sharing.h"

namespace muster::jobtracker {

class UserTable {
 public:
  /// Returns the names of those who are new, changed or gone.
  std::set<std::string> replace(const std::vector<UserStatus>& users);

  /// One who is unknown, or has been removed, is not an admin and has no account.
  JobOwner owner_of(const std::string& name) const;
  /// One who is unknown has none.
  UserLimits limits_of(const std::string& name) const;

 private:
  std::map<std::string, UserStatus> users_;
};

}  // namespace muster::jobtracker
