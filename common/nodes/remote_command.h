/// This program as the stand-in for a command on another node of its task, as ssh would be.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/ids.h>

namespace muster {

/// The command gets this process's streams, signals and folder, and the changes that were made to
/// its variables. Exits with the command's status; with 127 if that cannot start, and with 255 if
/// the node is out of reach. Throws UsageError for an unknown node. No thread may be running yet.
/// For `linger`, see StartProcessRequest.
[[noreturn]] void run_on_node(std::string_view node, std::vector<std::string> argv,
                              bool passes_stdin, std::optional<Duration> linger = {});

}  // namespace muster
