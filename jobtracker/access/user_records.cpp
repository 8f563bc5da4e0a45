#include "jobtracker/access/user_records.h"

#include <algorithm>

#include <boost/describe/enum_to_string.hpp>

#include "common/cluster/access_file.h"
#include "common/os/random.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "jobtracker/access/roles.h"
#include "jobtracker/base/request.h"

namespace muster::jobtracker {
namespace {

bool has_key_from(const UserRecord& user, const std::string& request_id) {
  return !request_id.empty() && user.key_request == request_id;
}

UserRecord& user_named(ClusterRecord& cluster, const std::string& name) {
  const auto user = std::ranges::find(cluster.users, name, &UserRecord::name);
  if (user != cluster.users.end()) return *user;
  throw Refusal(errors::not_found,
                fmt::format("there is no user {}; see `jobclient admin list-users`", quote(name)));
}

void require_jobs(Role role, std::string_view option) {
  if (role == Role::user || role == Role::admin) return;
  throw Refusal(errors::invalid_request,
                fmt::format("--{}: the role {} submits no jobs, so leave the option out", option,
                            boost::describe::enum_to_string(role, "")));
}

/// Whether the account exists is for each tasktracker to find out.
void check_os_user(const ClusterRecord& cluster, const std::string& account, Role role) {
  if (account.empty()) return;
  require_jobs(role, "os-user");
  if (account == "root" || account == "0") {
    throw Refusal(errors::invalid_request,
                  "--os-user: tasks never run as root; name an ordinary account");
  }
  if (account == cluster.owner && role != Role::admin) {
    throw Refusal(
        errors::invalid_request,
        fmt::format("--os-user: {} holds the cluster's keys, so only an admin may have it",
                    quote(account)));
  }
  if (!is_user_name(account) || account.find_first_not_of("0123456789") == std::string::npos) {
    throw Refusal(errors::invalid_request,
                  fmt::format("--os-user: {} cannot be an account's name; give the name that "
                              "`id -un` prints for the account",
                              quote(account)));
  }
}

void set_limit(std::optional<std::uint64_t>& limit, std::optional<std::int64_t> wanted, Role role,
               std::string_view option) {
  if (!wanted) return;
  if (*wanted == SetUserRequest::no_limit) return limit.reset();
  require_jobs(role, option);
  if (*wanted < 0 || static_cast<std::uint64_t>(*wanted) > limits::resource_amount) {
    throw Refusal(errors::invalid_request,
                  fmt::format("--{}: a limit is from 0 to {}, or {} for none", option,
                              limits::resource_amount, SetUserRequest::no_limit));
  }
  limit = static_cast<std::uint64_t>(*wanted);
}

}  // namespace

void check_request_id(const std::string& id) {
  if (id.size() <= limits::name_bytes) return;
  throw Refusal(errors::invalid_request,
                fmt::format("a request id has at most {} bytes", limits::name_bytes));
}

bool is_user_name(std::string_view name) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.@-";
  return !name.empty() && name.size() <= longest_user_name && name.find_first_of(".@-") != 0 &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

const UserRecord& add_user(ClusterRecord& cluster, const AddUserRequest& request) {
  check_request_id(request.request_id);
  if (!is_user_name(request.name)) {
    throw Refusal(errors::invalid_request,
                  fmt::format("{} cannot be a user's name; use 1 to {} ASCII letters, digits and "
                              "._@-, and start with a letter, a digit or _",
                              quote(request.name), longest_user_name));
  }
  // The decoder accepts unknown enum values, since a newer peer may have more of them.
  if (boost::describe::enum_to_string(request.role, nullptr) == nullptr) {
    throw Refusal(
        errors::invalid_request,
        fmt::format("{} is not a role; {}", static_cast<int>(request.role), list_of_roles));
  }
  check_os_user(cluster, request.os_user, request.role);
  const auto existing = std::ranges::find(cluster.users, lower_case(request.name),
                                          [](const auto& user) { return lower_case(user.name); });
  if (existing != cluster.users.end()) {
    if (has_key_from(*existing, request.request_id)) return *existing;
    throw Refusal(errors::conflict,
                  fmt::format("there is a user {0} already; `jobclient admin replace-key {0}` "
                              "gives them a new key",
                              existing->name));
  }
  if (cluster.users.size() >= most_users) {
    throw Refusal(errors::conflict,
                  fmt::format("a cluster has at most {} users; remove one first", most_users));
  }
  return cluster.users.emplace_back(UserRecord{request.name, request.role, random_bytes(key_bytes),
                                               request.request_id, request.os_user});
}

const UserRecord& replace_key(ClusterRecord& cluster, const ReplaceKeyRequest& request) {
  check_request_id(request.request_id);
  UserRecord& user = user_named(cluster, request.name);
  if (!has_key_from(user, request.request_id)) {
    user.key = random_bytes(key_bytes);
    user.key_request = request.request_id;
  }
  return user;
}

void set_user(ClusterRecord& cluster, const SetUserRequest& request) {
  UserRecord& user = user_named(cluster, request.name);
  if (request.os_user) check_os_user(cluster, *request.os_user, user.role);
  UserLimits wanted = user.limits;
  set_limit(wanted.max_cpus, request.max_cpus, user.role, "max-cpus");
  set_limit(wanted.max_gpus, request.max_gpus, user.role, "max-gpus");
  set_limit(wanted.max_stored, request.max_stored, user.role, "max-stored");
  user.limits = wanted;
  user.os_user = request.os_user.value_or(user.os_user);
}

bool remove_user(ClusterRecord& cluster, const std::string& name) {
  if (name == cluster.owner || name == tracker_user) {
    throw Refusal(errors::conflict,
                  fmt::format("{0} is {1}, and cannot be removed; `jobclient admin replace-key "
                              "{0}` ends the present key",
                              name, name == tracker_user ? "built in" : "the cluster's owner"));
  }
  return std::erase_if(cluster.users, [&](const auto& user) { return user.name == name; }) > 0;
}

}  // namespace muster::jobtracker
