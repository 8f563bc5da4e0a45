#include "tasktracker/process/peer_address.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include <netdb.h>
#include <sys/socket.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {
namespace {

struct Route {
  std::string from;
  std::string to;

  bool is_loopback() const { return from.starts_with("127.") || from == "::1"; }
  bool stays_on_machine() const { return is_loopback() || from == to; }
};

std::string numeric_host(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

/// One for each IP address of the host. Connecting a UDP socket picks its source, and sends
/// nothing.
std::vector<Route> routes_to(const ipc::Address& address) {
  const addrinfo hints{.ai_socktype = SOCK_DGRAM};
  addrinfo* first = nullptr;
  if (address.is_unix() || ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(),
                                         &hints, &first) != 0) {
    return {};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, ::freeaddrinfo};
  std::vector<Route> routes;
  for (const addrinfo* peer = first; peer != nullptr; peer = peer->ai_next) {
    const Descriptor probe{::socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    sockaddr_storage storage{};
    auto* own = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    if (::connect(probe.get(), peer->ai_addr, peer->ai_addrlen) == 0 &&
        ::getsockname(probe.get(), own, &size) == 0) {
      routes.push_back({numeric_host(own, size), numeric_host(peer->ai_addr, peer->ai_addrlen)});
    }
  }
  return routes;
}

}  // namespace

std::vector<ipc::Address> default_peer_addresses(const ipc::Address& dialled,
                                                 const std::vector<ipc::Address>& listed) {
  std::vector<ipc::Address> addresses;
  const auto add = [&addresses](const Route& route) {
    const auto address = ipc::Address::tcp(route.from, 0);
    // A link-local address names an interface of this machine, which means nothing on another.
    if (route.is_loopback() || route.from.find('%') != std::string::npos) return;
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  };
  for (const Route& route : routes_to(dialled)) {
    if (!route.stays_on_machine()) add(route);
  }
  if (!addresses.empty()) return addresses;
  for (const ipc::Address& address : listed) {
    for (const Route& route : routes_to(address)) {
      if (route.stays_on_machine()) add(route);
    }
  }
  if (addresses.empty()) addresses.push_back(ipc::Address::tcp("127.0.0.1", 0));
  return addresses;
}

}  // namespace muster::tasktracker
