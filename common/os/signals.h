/// Signals by their names. Pure functions.
#pragma once

#include <string>
#include <string_view>

namespace muster {

/// "SIGSEGV".
std::string signal_name(int signal);

/// Of `USR1` or `SIGUSR1`, in any letter case, or `10`. Throws UsageError.
int parse_signal(std::string_view text);

}  // namespace muster
