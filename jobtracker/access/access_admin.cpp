#include "jobtracker/access/access_admin.h"

#include <muster/common/transfer_protocol.h>

#include "common/cluster/access_file.h"
#include "common/protocol/inter_tracker_protocol.h"
#include "common/protocol/output_read_protocol.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobtracker/access/audit.h"
#include "jobtracker/access/cluster_change.h"
#include "jobtracker/access/user_records.h"
#include "jobtracker/base/log.h"
#include "jobtracker/base/remote_errors.h"

namespace muster::jobtracker {

AccessAdmin::AccessAdmin(ipc::RpcService& service, StoreThread& store, Users& users,
                         PolicyFile policy_file, std::function<void()> on_users_changed)
    : Endpoint(service, "access"),
      store_(store),
      users_(users),
      policy_file_(std::move(policy_file)),
      on_users_changed_(std::move(on_users_changed)) {
  users_.set_policy(policy_file_.read());
}

void AccessAdmin::serve(ipc::Server& server, AccessFiles& files) {
  server_ = &server;
  files_ = &files;
  load_policy();
  start().get();
}

// Users.

ListUsersReply AccessAdmin::get_users(Empty /*request*/) { return {users_.list()}; }

ipc::Future<NewKeyReply> AccessAdmin::add_user(AddUserRequest request) {
  return audited<NewKeyReply>(users_, action_of(request), [&](const User& /*caller*/) {
    return give_key(request, jobtracker::add_user);
  });
}

ipc::Future<NewKeyReply> AccessAdmin::replace_key(ReplaceKeyRequest request) {
  const std::string action = "replace-key " + quote(request.name);
  return audited<NewKeyReply>(users_, action, [&](const User& caller) {
    if (caller.name == request.name && !ipc::current_call().caller.address.is_unix()) {
      throw ipc::RemoteError(errors::conflict,
                             "a key cannot replace itself, since a lost answer would lock you out; "
                             "ask another admin, or use --dir on the jobtracker's machine");
    }
    return give_key(request, jobtracker::replace_key);
  });
}

ipc::Future<RemoveUserReply> AccessAdmin::remove_user(RemoveUserRequest request) {
  const std::string action = "remove-user " + quote(request.name);
  return audited<RemoveUserReply>(users_, action, [&](const User& caller) {
    RemoveUserReply reply;
    change_user(request.name, [&](ClusterRecord& cluster) {
      if (caller.name == request.name && caller.name != cluster.owner) {
        throw Refusal(errors::conflict, "you cannot remove yourself; ask another admin");
      }
      reply.existed = jobtracker::remove_user(cluster, request.name);
    });
    return reply;
  });
}

ipc::Future<Empty> AccessAdmin::set_user(SetUserRequest request) {
  return audited<Empty>(users_, action_of(request), [&](const User& /*caller*/) {
    change_user(request.name,
                [&](ClusterRecord& cluster) { jobtracker::set_user(cluster, request); });
    return Empty{};
  });
}

/// `change` is a function of user_records.h, which returns the user with the new key.
template <class Request, class Change>
NewKeyReply AccessAdmin::give_key(const Request& request, Change change) {
  if (!files_->has_addresses()) {
    throw ipc::RemoteError(errors::conflict,
                           "the jobtracker runs with `--listen off`, so a key would be of no use");
  }
  UserRecord user;
  const ClusterRecord cluster =
      change_user(request.name, [&](ClusterRecord& record) { user = change(record, request); });
  if (request.name == cluster.owner || request.name == tracker_user) files_->rewrite();
  return {format_access_file(files_->file_of(user)), user.role};
}

ClusterRecord AccessAdmin::change_user(const std::string& name,
                                       std::function<void(ClusterRecord&)> change) {
  const auto old_key = users_.key_of(name);
  ClusterRecord cluster =
      for_caller([&] { return change_cluster(store_, users_, std::move(change)).get(); });
  if (old_key && users_.key_of(name) != old_key) {
    if (name == ipc::current_call().caller.identity) {
      run_async([this, name] { server_->disconnect(name); });  // After the reply is sent.
    } else {
      server_->disconnect(name);
    }
  }
  on_users_changed_();
  return cluster;
}

// The policy.

ipc::Future<RefreshPolicyReply> AccessAdmin::refresh_policy(Empty /*request*/) {
  return audited<RefreshPolicyReply>(users_, "refresh-policy", [this](const User& /*caller*/) {
    try {
      return load_policy();
    } catch (const UsageError& error) {
      throw ipc::RemoteError(errors::invalid_request,
                             fmt::format("the old policy stays: {}", error.what()));
    }
  });
}

RefreshPolicyReply AccessAdmin::load_policy() {
  CallPolicy policy = policy_file_.read();
  std::vector<std::string> served;
  for (const auto& protocol : server_->protocols().protocols) served.push_back(protocol.name);
  policy.check_protocols(served);

  std::vector<std::string> names;
  for (const UserStatus& user : users_.list()) names.push_back(user.name);
  RefreshPolicyReply reply{.file = policy_file_.path(),
                           .protocols = static_cast<std::uint32_t>(policy.protocols()),
                           .warnings = policy.check_users(names)};
  // An admin who restricts TransferProtocol to its readers easily forgets the tasktrackers.
  for (const std::string_view protocol :
       {InterTrackerProtocol::id.name, OutputReadProtocol::id.name, TransferProtocol::id.name}) {
    if (policy.allows(tracker_user, Role::tasktracker, protocol)) continue;
    reply.warnings.push_back(
        fmt::format("{}: tasktrackers need {}, and those with tracker-access.json may not call it; "
                    "add \"role:tasktracker\"",
                    reply.file, protocol));
  }
  users_.set_policy(std::move(policy));
  for (const std::string& warning : reply.warnings) log(Severity::warning, warning);
  return reply;
}

}  // namespace muster::jobtracker
