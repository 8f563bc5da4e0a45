/// Asks the kernel, through sock_diag, which OS user is at the other end of a TCP connection on
/// loopback. For one thread at a time. The HttpServer owns it.
#pragma once

#include <cstdint>
#include <optional>

#include <sys/types.h>

#include "common/os/file_io.h"

namespace muster::jobtracker::web {

class PeerUids {
 public:
  PeerUids();

  /// The owner of the peer's socket. None if the peer has closed it, or the kernel does not say.
  /// Does not block.
  std::optional<uid_t> of(int socket);

 private:
  Descriptor netlink_;
  std::uint32_t sequence_ = 0;
};

}  // namespace muster::jobtracker::web
