/// How an admin gives out keys and takes them back. A change is durable before it is answered, and
/// by then a key that it revokes has lost its connections, its waiting calls and its token.
#pragma once

#include <muster/common/empty.h>
#include <muster/common/user_messages.h>
#include <muster/ipc/protocol.h>

namespace muster {

struct UserManagementProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"UserManagementProtocol", 1};

  virtual ListUsersReply get_users(Empty request) = 0;
  /// A proxy may repeat these two, which is safe only with a request id: always send one.
  virtual ipc::Future<NewKeyReply> add_user(AddUserRequest request) = 0;
  virtual ipc::Future<NewKeyReply> replace_key(ReplaceKeyRequest request) = 0;
  /// The user's jobs stay, and go on.
  virtual ipc::Future<RemoveUserReply> remove_user(RemoveUserRequest request) = 0;
  /// Tasks that have been launched go on as they are.
  virtual ipc::Future<Empty> set_user(SetUserRequest request) = 0;

  using Self = UserManagementProtocol;
  using Idempotent = ipc::Methods<&Self::get_users, &Self::add_user, &Self::replace_key,
                                  &Self::remove_user, &Self::set_user>;
};
BOOST_DESCRIBE_STRUCT(UserManagementProtocol, (ipc::VersionedProtocol),
                      (get_users, add_user, replace_key, remove_user, set_user))

}  // namespace muster
