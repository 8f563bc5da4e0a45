#include "ipc/server/listener.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <system_error>

#include <unistd.h>

#include "ipc/base/time.h"

namespace muster::ipc {
namespace {

/// The first Reader's connections get a turn after this many.
constexpr int accepts_per_turn = 64;
constexpr auto accept_pause = std::chrono::milliseconds(20);
constexpr auto time_between_warnings = std::chrono::minutes(1);

/// Of a name's addresses, takes the first that this machine has, and IPv4 before IPv6.
Descriptor listen_on_host(const Address& address) {
  auto candidates = resolve(address);
  std::ranges::stable_partition(candidates,
                                [](const auto& ip) { return ip.get()->sa_family == AF_INET; });
  for (std::size_t index = 0;; ++index) {
    try {
      return listen_tcp(candidates[index]);
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::address_in_use || index + 1 == candidates.size()) throw;
    }
  }
}

Descriptor listen_in_range(Address address, std::uint16_t last_port) {
  for (;; ++address.port) {
    try {
      return listen_on_host(address);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::address_in_use || address.port >= last_port) throw;
    }
  }
}

}  // namespace

Address Listener::bind(const detail::ServerSettings::Socket& wanted) {
  const Address& address = wanted.address;
  try {
    Descriptor socket =
        address.is_unix() ? listen_unix(address.path) : listen_in_range(address, wanted.last_port);
    Address bound = address.is_unix() ? address : bound_address(socket.get());
    const auto port = std::make_shared<Port>();
    port->socket.emplace(reactor(), std::move(socket));
    port->path = address.path;
    port->any_uid = address.any_uid;
    if (address.any_uid) std::filesystem::permissions(address.path, std::filesystem::perms::all);
    ports_.push_back(port);
    return bound;
  } catch (const std::runtime_error& error) {
    const std::string range =
        wanted.last_port > address.port ? '-' + std::to_string(wanted.last_port) : "";
    std::throw_with_nested(
        ListenError("cannot listen on " + address.to_string() + range + ": " + error.what()));
  }
}

void Listener::start() {
  reactor().post([this] {
    for (const auto& port : ports_) await_client(port);
  });
}

void Listener::stop() {
  reactor().post_and_wait([this] {
    for (const auto& port : std::exchange(ports_, {})) {
      if (!port->path.empty()) ::unlink(port->path.c_str());
      port->socket.reset();
    }
  });
}

std::size_t Listener::open_connections() const {
  std::size_t count = 0;
  for (const auto& reader : readers_) count += reader->open_connections();
  return count;
}

void Listener::await_client(const std::shared_ptr<Port>& port) {
  if (!port->socket) return;
  port->socket->await_readable([this, port] {
    if (port->socket) accept_from(port);
  });
}

void Listener::accept_from(const std::shared_ptr<Port>& port) {
  // Only in the first iteration is a client certainly waiting, so only then make room for one.
  for (int round = 0; round < accepts_per_turn; ++round) {
    if (open_connections() >= max_connections_) {
      if (round > 0) break;
      pause(port, "the limit of " + std::to_string(max_connections_) + " is reached");
      return;
    }
    IpAddress peer;
    Descriptor socket(
        ::accept4(port->socket->number(), peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket) {
      const int error = errno;
      if (round > 0 || error == EAGAIN || error == ECONNABORTED || error == EINTR) break;
      pause(port, std::generic_category().message(error));
      return;
    }
    readers_[accepted_++ % readers_.size()]->adopt(
        std::move(socket), port->path.empty()
                               ? peer.to_address()
                               : Address{.path = port->path, .any_uid = port->any_uid});
  }
  await_client(port);
}

void Listener::pause(const std::shared_ptr<Port>& port, const std::string& why) {
  if (Clock::now() >= next_warning_) {
    next_warning_ = time_after(time_between_warnings);
    log_.write(LogLevel::warning,
               "cannot take more connections, so idle and waiting callers take turns: " + why);
  }
  for (const auto& reader : readers_) reader->make_room();
  reactor().schedule(time_after(accept_pause), [this, port] { await_client(port); });
}

}  // namespace muster::ipc
