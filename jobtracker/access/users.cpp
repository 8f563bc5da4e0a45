#include "jobtracker/access/users.h"

#include <mutex>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <muster/common/job_submission_protocol.h>
#include <muster/common/refresh_authorization_policy_protocol.h>
#include <muster/ipc/call_context.h>
#include <muster/ipc/errors.h>

#include "common/cluster/access_file.h"
#include "common/os/random.h"
#include "common/text/text.h"
#include "jobtracker/access/http_token.h"
#include "jobtracker/access/roles.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t ended_keys_kept = 64;

/// The calls that every client makes as it connects.
bool is_handshake(std::string_view protocol, std::string_view method) {
  return protocol == JobSubmissionProtocol::id.name &&
         (method == ipc::version_method || method == "get_cluster_status");
}

}  // namespace

ClusterRecord new_cluster() {
  // A container may run under a uid that has no name.
  const passwd* account = ::getpwuid(::geteuid());
  std::string owner = account != nullptr ? account->pw_name : "";
  if (owner.empty() || owner == tracker_user) owner = "owner";
  return {.store = random_id<StoreId>(),
          .owner = owner,
          .users = {{owner, Role::admin, random_bytes(key_bytes)},
                    {tracker_user, Role::tasktracker, random_bytes(key_bytes)}}};
}

void Users::load(const ClusterRecord& cluster) {
  decltype(users_) users;
  decltype(names_by_selector_) names_by_selector;
  for (const UserRecord& user : cluster.users) {
    users.emplace(user.name, user);
    names_by_selector.emplace(selector_of_token(token_from_key(user.key)), user.name);
  }
  const std::unique_lock lock(mutex_);
  owner_ = cluster.owner;
  users_.swap(users);
  names_by_selector_.swap(names_by_selector);
  for (auto& [name, before] : users) {
    if (users_.contains(name) && users_.at(name).key == before.key) continue;
    if (with_ended_keys_.size() == ended_keys_kept) with_ended_keys_.pop_front();
    with_ended_keys_.push_back(std::move(before));
  }
}

void Users::set_policy(CallPolicy policy) {
  const std::unique_lock lock(mutex_);
  policy_ = std::move(policy);
}

std::string Users::policy_text() const {
  const std::shared_lock lock(mutex_);
  return policy_.text();
}

std::vector<UserStatus> Users::list() const {
  const std::shared_lock lock(mutex_);
  std::vector<UserStatus> list;
  list.reserve(users_.size());
  for (const auto& [name, user] : users_) {
    list.push_back({name, user.role, name == owner_, user.os_user, user.limits});
  }
  return list;
}

std::optional<std::string> Users::key_of(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  const auto found = users_.find(name);
  return found == users_.end() ? std::nullopt : std::optional(found->second.key);
}

UserLimits Users::limits_of(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  return existing(name).limits;
}

bool Users::authorize(std::string_view name, std::string_view protocol,
                      std::string_view method) const {
  const auto refusal = [&](std::string_view reason) {
    return ipc::AccessDenied(
        fmt::format("{} may not call {}.{}: {}", quote(name), protocol, method, reason));
  };
  const std::shared_lock lock(mutex_);
  const Role role = existing(name).role;
  if (!role_may_call(role, protocol, method)) {
    throw refusal(
        fmt::format("the role {} does not allow it", boost::describe::enum_to_string(role, "")));
  }
  if (policy_.allows(name, role, protocol) || is_handshake(protocol, method) ||
      (name == owner_ && protocol == RefreshAuthorizationPolicyProtocol::id.name)) {
    return true;
  }
  throw refusal("the policy file forbids it");
}

std::string Users::token_of(std::string_view name, std::optional<uid_t> uid) const {
  const std::shared_lock lock(mutex_);
  return token_from_key(existing(name).key, uid);
}

std::optional<std::string> Users::user_of_token(std::string_view token) const {
  const std::string selector = selector_of_token(token);
  const std::shared_lock lock(mutex_);
  const auto found = names_by_selector_.find(selector);
  if (found == names_by_selector_.end() || !is_token_of_key(token, existing(found->second).key)) {
    return std::nullopt;
  }
  return found->second;
}

std::string Users::why_token_ended(std::string_view token) const {
  const std::shared_lock lock(mutex_);
  for (const UserRecord& user : with_ended_keys_) {
    if (!is_token_of_key(token, user.key)) continue;
    return fmt::format("this token has ended, because an admin has {} {}",
                       users_.contains(user.name) ? "replaced the key of" : "removed the user",
                       quote(user.name));
  }
  return "";
}

std::string Users::account_of(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  const auto found = users_.find(name);
  const bool has_one = found != users_.end() && !found->second.os_user.empty();
  return has_one ? found->second.os_user : std::string{name};
}

User Users::caller() const {
  const std::string& name = ipc::current_call().caller.identity;
  const std::shared_lock lock(mutex_);
  return {name, existing(name).role};
}

User Users::calling_tracker() const {
  User user = caller();
  const std::shared_lock lock(mutex_);
  if (user.name == owner_) user.name = tracker_user;
  return user;
}

const UserRecord& Users::existing(std::string_view name) const {
  const auto found = users_.find(name);
  if (found == users_.end()) {
    throw ipc::AccessDenied(fmt::format("the user {} has been removed", quote(name)));
  }
  return found->second;
}

}  // namespace muster::jobtracker
