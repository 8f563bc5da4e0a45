/// What to say to somebody who typed a command or an option that Muster does not have: its own
/// word for what another tool calls so, or the word that was misspelt. Pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jobclient/cli/command.h"

namespace muster::jobclient {

/// Both return advice such as "write --memory SIZE", or nothing.
std::string suggest_command(std::string_view typed, const std::vector<CommandGroup>& groups);
/// `typed` has its dashes, and may have a value.
std::string suggest_option(std::string_view typed, const std::vector<Option>& options);

}  // namespace muster::jobclient
