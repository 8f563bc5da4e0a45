/// From a program's flags and environment to the jobtracker that it should dial. For any thread.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <muster/ipc/target.h>

namespace muster {

/// The values of `--dir`, `--access` and `--address`; empty where the flag was not given.
struct ClusterFlags {
  std::filesystem::path dir;
  std::filesystem::path access;
  std::string address;
};

/// Picks which of the folder's two access files is used.
enum class ClusterRole { client, tasktracker };

struct ClusterLocation {
  /// Its addresses and credentials; the rest is the caller's to fill in.
  ipc::Target target;

  /// Where that came from, to follow "the jobtracker" in a message: "in /home/ana/cluster", or "at
  /// head:8021 (from access.json)".
  std::string description;

  /// Whether the addresses may be those of several jobtrackers: see jobtracker_search.h.
  bool failover = false;

  /// If the folder's jobtracker was started on another machine: sentences that name it, and say
  /// what to do if it cannot be reached. Else empty.
  std::string advice;
};

/// With an access file (`--access`, or `$MUSTER_ACCESS` unless `--dir` is given): its addresses and
/// key. Else the folder's Unix socket, then the addresses in the folder's access file, which serve
/// where the folder is shared between machines. `--address` replaces all addresses.
///
/// A folder in which no jobtracker has started yet gives the socket alone, so call this again
/// before dialling again. Throws `UsageError` for a bad file or address.
ClusterLocation locate_cluster(const ClusterFlags& flags, ClusterRole role);

/// The file of `--access`, or of `$MUSTER_ACCESS` unless `--dir` is given; else empty.
std::filesystem::path named_access_file(const ClusterFlags& flags);

/// Reads HOST[:PORT], with port 0 where there is none. Throws `UsageError`.
ipc::Address parse_host_and_port(std::string_view text);

}  // namespace muster
