/// Blocking messages on a Unix socket, each with at most one descriptor. They are framed as a
/// Channel's are, so a Channel can receive them. For one thread at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/os/file_io.h"

namespace muster::tasktracker {

struct Packet {
  std::string bytes;
  Descriptor file;
};

struct SocketPair {
  Descriptor ours;
  Descriptor theirs;
};

/// Throws std::system_error.
SocketPair make_socket_pair();

/// False if the peer is gone.
bool send_packet(int socket, std::string_view bytes, const Descriptor& file = {});
/// Nothing if the peer is gone, or announces more than 64 MiB.
std::optional<Packet> receive_packet(int socket);

}  // namespace muster::tasktracker
