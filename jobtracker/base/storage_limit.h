/// The one rule by which a submit or an upload is refused for a user's --max-stored. For any
/// thread.
#pragma once

#include <cstdint>
#include <string>

#include <muster/common/user_messages.h>

#include "common/text/units.h"
#include "jobtracker/base/request.h"

namespace muster::jobtracker {

/// Throws Refusal unless `user`, who stores `stored` bytes, may store `more`.
inline void require_storage(const std::string& user, const UserLimits& limits, std::uint64_t stored,
                            std::uint64_t more) {
  const auto& most = limits.max_stored;
  if (!most || (stored <= *most && more <= *most - stored)) return;
  throw Refusal(
      errors::conflict,
      fmt::format("{}'s jobs store {}{}, and the user's --max-stored is {}; free some with "
                  "`jobclient forget` (see `jobclient list --stored`), or ask an admin for more",
                  user, format_size(stored),
                  more > 0 ? ", this needs " + format_size(more) + " more" : "",
                  format_size(*most)));
}

}  // namespace muster::jobtracker
