/// Accepts a Server's connections, and hands them to its Readers in turn. The Server owns it. It
/// has too little to do for a thread of its own, and lives on the first Reader's.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "ipc/server/reader.h"

namespace muster::ipc {

class Listener {
 public:
  Listener(const std::vector<std::unique_ptr<Reader>>& readers, std::size_t max_connections,
           const Log& log)
      : readers_(readers), max_connections_(max_connections), log_(log) {}

  /// Binds, and returns the address that it got. Throws ListenError, with its cause nested.
  Address bind(const detail::ServerSettings::Socket& wanted);
  void start();
  /// Closes the sockets, and removes the files of those that have one.
  void stop();

  std::size_t open_connections() const;
  std::uint64_t accepted_connections() const { return accepted_; }

 private:
  struct Port {
    std::optional<WatchedSocket> socket;  ///< Nothing once it is closed.
    std::string path;                     ///< Of a Unix socket.
    bool any_uid = false;
  };

  Reactor& reactor() const { return readers_.front()->reactor(); }
  void await_client(const std::shared_ptr<Port>& port);
  void accept_from(const std::shared_ptr<Port>& port);
  /// Leaves newcomers in the kernel's backlog for a moment, while other connections make way.
  void pause(const std::shared_ptr<Port>& port, const std::string& why);

  const std::vector<std::unique_ptr<Reader>>& readers_;
  const std::size_t max_connections_;
  const Log& log_;
  std::vector<std::shared_ptr<Port>> ports_;
  std::atomic<std::uint64_t> accepted_ = 0;
  Clock::time_point next_warning_;
};

}  // namespace muster::ipc
