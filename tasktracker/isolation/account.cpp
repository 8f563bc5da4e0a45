#include "tasktracker/isolation/account.h"

#include <algorithm>
#include <climits>
#include <stdexcept>

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/text/text.h"

namespace muster::tasktracker {
namespace {

constexpr uid_t first_ordinary_uid = 1000;
constexpr uid_t nobody_id = 65534;

}  // namespace

bool is_persons_uid(uid_t uid) { return uid >= first_ordinary_uid && uid != nobody_id; }

Account find_account(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) {
    throw std::runtime_error(fmt::format("this machine has no account {}", muster::quote(name)));
  }
  Account account{name, entry->pw_uid, entry->pw_gid, entry->pw_dir, entry->pw_shell};
  int count = NGROUPS_MAX;
  account.groups.resize(count);
  ::getgrouplist(name.c_str(), account.gid, account.groups.data(), &count);
  account.groups.resize(std::min(count, NGROUPS_MAX));
  return account;
}

Account allowed_account(const std::string& name, const std::vector<std::string>& allowed) {
  Account account = find_account(name);
  if (account.uid == 0) {
    throw std::runtime_error(
        fmt::format("the account {} is root, which no user's task runs as", muster::quote(name)));
  }
  if (allowed.empty() ? is_persons_uid(account.uid) : std::ranges::count(allowed, name) > 0)
    return account;
  throw std::runtime_error(
      fmt::format("this tasktracker runs no tasks as {}{}; its operator can add --allow-account",
                  muster::quote(name), allowed.empty() ? ", which is a system account" : ""));
}

Account nobody() { return {.name = "nobody", .uid = nobody_id, .gid = nobody_id}; }

void become(const Account& account) {
  if (::setgroups(account.groups.size(), account.groups.data()) != 0 ||
      ::setresgid(account.gid, account.gid, account.gid) != 0 ||
      ::setresuid(account.uid, account.uid, account.uid) != 0) {
    throw_errno("switch to the account", account.name);
  }
}

}  // namespace muster::tasktracker
