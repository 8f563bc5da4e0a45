#include "common/os/signals.h"

#include <csignal>
#include <cstring>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {

std::string signal_name(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name ? fmt::format("SIG{}", name) : fmt::format("SIGRTMIN{:+}", signal - SIGRTMIN);
}

int parse_signal(std::string_view text) {
  const std::string given = lower_case(text);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (::sigabbrev_np(signal) == nullptr && signal < SIGRTMIN) continue;
    const std::string name = lower_case(signal_name(signal));
    if (given == name || "sig" + given == name || given == std::to_string(signal)) return signal;
  }
  throw UsageError(quote(text) + " is not a signal; write it like USR1, TERM or 10");
}

}  // namespace muster
