/// Serves UserManagementProtocol and RefreshAuthorizationPolicyProtocol, one change at a time, on
/// its own thread, which may block on the store and the disk. lead() owns it.
#pragma once

#include <functional>

#include <muster/common/refresh_authorization_policy_protocol.h>
#include <muster/common/user_management_protocol.h>
#include <muster/ipc/endpoint.h>
#include <muster/ipc/server.h>

#include "jobtracker/access/access_files.h"
#include "jobtracker/access/users.h"
#include "jobtracker/store/store_thread.h"

namespace muster::jobtracker {

class AccessAdmin final : public ipc::Endpoint,
                          public UserManagementProtocol,
                          public RefreshAuthorizationPolicyProtocol {
 public:
  /// Loads the policy at once, so that no call is served without it. Throws UsageError.
  /// `on_users_changed` runs on this thread, after a change is stored and before it is answered.
  AccessAdmin(ipc::RpcService& service, StoreThread& store, Users& users, PolicyFile policy_file,
              std::function<void()> on_users_changed);
  ~AccessAdmin() override { stop(); }

  /// Starts the thread, which must stop before `server` and `files` are destroyed. Throws
  /// UsageError if the policy names a protocol that is not served.
  void serve(ipc::Server& server, AccessFiles& files);

  ListUsersReply get_users(Empty request) override;
  ipc::Future<NewKeyReply> add_user(AddUserRequest request) override;
  ipc::Future<NewKeyReply> replace_key(ReplaceKeyRequest request) override;
  ipc::Future<RemoveUserReply> remove_user(RemoveUserRequest request) override;
  ipc::Future<Empty> set_user(SetUserRequest request) override;

  ipc::Future<RefreshPolicyReply> refresh_policy(Empty request) override;

 private:
  RefreshPolicyReply load_policy();
  template <class Request, class Change>
  NewKeyReply give_key(const Request& request, Change change);
  ClusterRecord change_user(const std::string& name, std::function<void(ClusterRecord&)> change);

  StoreThread& store_;
  Users& users_;
  PolicyFile policy_file_;
  std::function<void()> on_users_changed_;
  ipc::Server* server_ = nullptr;
  AccessFiles* files_ = nullptr;
};

}  // namespace muster::jobtracker
