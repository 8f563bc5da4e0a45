/// The cluster's users, their keys, and which methods each may call. lead() owns it. Any thread may
/// use it: the server's Readers do on every call.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include <muster/common/user_messages.h>

#include "jobtracker/access/call_policy.h"
#include "jobtracker/base/request.h"
#include "jobtracker/records/cluster_record.h"

namespace muster::jobtracker {

/// A new identity, and keys for the owner, who is this process's user, and for the tasktrackers.
ClusterRecord new_cluster();

class Users {
 public:
  explicit Users(const ClusterRecord& cluster) { load(cluster); }

  /// Replaces all users. For change_cluster().
  void load(const ClusterRecord& cluster);
  void set_policy(CallPolicy policy);
  std::string policy_text() const;

  std::vector<UserStatus> list() const;
  std::optional<std::string> key_of(std::string_view name) const;
  /// Throws ipc::AccessDenied if there is no such user.
  UserLimits limits_of(std::string_view name) const;
  /// An ipc::Authorizer. Both the role and the policy must allow the call; else it throws
  /// ipc::AccessDenied, which says which did not.
  bool authorize(std::string_view name, std::string_view protocol, std::string_view method) const;

  /// The user's HTTP token. It is derived from the key, so it is not stored and is revoked with the
  /// key. Throws ipc::AccessDenied if there is no such user.
  std::string token_of(std::string_view name, std::optional<uid_t> uid = std::nullopt) const;
  std::optional<std::string> user_of_token(std::string_view token) const;
  /// For a token that was good since the jobtracker started: why it no longer is. Else empty.
  std::string why_token_ended(std::string_view token) const;

  /// Her OS account or, if she has been given none, her name.
  std::string account_of(std::string_view name) const;

  /// The caller of the current method. Throws ipc::AccessDenied if that user has just been removed.
  User caller() const;
  /// The same for a tasktracker's calls. One that finds the cluster by its folder is the owner on
  /// the socket and the user `tasktracker` over TCP, so the owner goes by that name here.
  User calling_tracker() const;

 private:
  const UserRecord& existing(std::string_view name) const;

  mutable std::shared_mutex mutex_;
  std::string owner_;
  CallPolicy policy_;
  std::map<std::string, UserRecord, std::less<>> users_;
  std::map<std::string, std::string> names_by_selector_;  ///< See http_token.h.
  std::deque<UserRecord> with_ended_keys_;                ///< The latest few.
};

}  // namespace muster::jobtracker
