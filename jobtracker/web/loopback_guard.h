/// The rules for plain HTTP on loopback. There a client cannot tell who answers: while the
/// jobtracker is down, another OS user can take the port, collect tokens, and serve a browser a
/// script. So a token alone is not enough. For any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <sys/types.h>

#include "jobtracker/web/http_message.h"

namespace muster::jobtracker::web {

/// Why a request may not use `token`, which is a valid one of `head.user`, and what to do about it.
/// `account` is that user's OS account.
std::optional<std::string> why_refused_on_loopback(const Request& head, std::string_view token,
                                                   const std::string& account);

/// The uid of an account's name or number. Throws an errors::invalid_request if there is none.
uid_t uid_of_os_user(const std::string& os_user);

}  // namespace muster::jobtracker::web
