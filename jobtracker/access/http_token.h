/// How HTTP tokens are derived from a user's key. Pure functions. Tests pin both forms, because
/// people store tokens.
///
///   general:      MAC
///   for one uid:  UID.SELECTOR.MAC, where the MAC covers the uid and the selector finds the user
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <sys/types.h>

namespace muster::jobtracker {

/// No token can be computed from another.
std::string token_from_key(const std::string& key, std::optional<uid_t> uid = std::nullopt);

/// The same for all tokens of one key, and no secret. It does not show that the token is genuine.
std::string selector_of_token(std::string_view token);

/// The uid that a token claims to be for.
std::optional<uid_t> uid_of_token(std::string_view token);

/// Its timing reveals nothing about the right token.
bool is_token_of_key(std::string_view token, const std::string& key);

}  // namespace muster::jobtracker
