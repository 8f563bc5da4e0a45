/// Adds, changes and removes users in a ClusterRecord, on any thread. A function that throws
/// Refusal has changed nothing.
#pragma once

#include <cstddef>
#include <string_view>

#include <muster/common/user_messages.h>

#include "jobtracker/records/cluster_record.h"

namespace muster::jobtracker {

inline constexpr std::size_t most_users = 10'000;
inline constexpr std::size_t longest_user_name = 64;

/// For the id that makes a request idempotent.
void check_request_id(const std::string& id);

/// ASCII letters, digits and `._@-`, of which only a letter, a digit or `_` may come first.
bool is_user_name(std::string_view name);

const UserRecord& add_user(ClusterRecord& cluster, const AddUserRequest& request);
const UserRecord& replace_key(ClusterRecord& cluster, const ReplaceKeyRequest& request);
void set_user(ClusterRecord& cluster, const SetUserRequest& request);
/// Returns whether the user existed.
bool remove_user(ClusterRecord& cluster, const std::string& name);

}  // namespace muster::jobtracker
