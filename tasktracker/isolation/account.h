/// The OS accounts that a root process may turn into. Blocking. Each function throws
/// std::runtime_error.
#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace muster::tasktracker {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string home;
  std::string shell;
  std::vector<gid_t> groups;
};

Account find_account(const std::string& name);

/// The same, if tasks may run as it: it is one of `allowed` or, if there are none, an ordinary
/// account. Never root.
Account allowed_account(const std::string& name, const std::vector<std::string>& allowed);

/// For confined tasks of a root tasktracker. It owns nothing and is in no group.
Account nobody();
/// Neither root, nor a service, nor `nobody`.
bool is_persons_uid(uid_t uid);

/// For good.
void become(const Account& account);

}  // namespace muster::tasktracker
