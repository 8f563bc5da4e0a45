/// Makes one connection to an Address, trying each IP address that its name has. It lives on the
/// Client's reactor, and its ClientConnection owns it.
#pragma once

#include <functional>
#include <variant>

#include "ipc/base/failure.h"
#include "ipc/transport/reactor.h"

namespace muster::ipc {

class Dialer final : public std::enable_shared_from_this<Dialer> {
 public:
  using Outcome = std::variant<Descriptor, Failure>;

  /// `done` is called at most once, and may be before dial() returns.
  Dialer(const std::shared_ptr<Reactor>& reactor, Duration timeout_for_each,
         std::function<void(Outcome)> done);

  void dial(const Address& address);
  void dial(std::vector<IpAddress> candidates);
  void abort();

 private:
  void dial_unix(const Address& address);
  void resolve_in_background(const Address& address);
  void try_next();
  void end_attempt(bool timed_out);
  void finish(Outcome outcome);

  Reactor& reactor_;
  const std::weak_ptr<Reactor> reactor_if_alive_;
  const Duration timeout_for_each_;
  std::function<void(Outcome)> done_;
  std::vector<IpAddress> candidates_;
  std::size_t tried_ = 0;
  std::string last_error_;
  std::optional<WatchedSocket> socket_;
  TimerId timer_;
};

}  // namespace muster::ipc
