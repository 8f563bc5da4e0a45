#include "common/os/host.h"

#include <array>
#include <cstdlib>
#include <memory>

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/utsname.h>

#include "common/os/file_io.h"

namespace muster {
namespace {

/// Each with the name of its interface.
std::vector<std::pair<std::string, std::string>> interface_addresses(bool with_ipv6) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw_errno("list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);

  std::vector<std::pair<std::string, std::string>> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
      continue;
    const int family = entry->ifa_addr->sa_family;
    if (family != AF_INET && (family != AF_INET6 || !with_ipv6)) continue;
    std::array<char, NI_MAXHOST> text{};
    const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    if (::getnameinfo(entry->ifa_addr, size, text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) != 0)
      continue;
    // A link-local address names an interface of this machine, which means nothing on another.
    if (std::string_view(text.data()).find('%') == std::string_view::npos)
      addresses.emplace_back(text.data(), entry->ifa_name);
  }
  return addresses;
}

}  // namespace

std::vector<ipc::Address> reachable_addresses(const std::string& host, const ipc::Address& bound) {
  const bool ipv6 = bound.host == "::";
  if (!ipv6 && bound.host != "0.0.0.0") return {ipc::Address::tcp(host, bound.port)};

  std::vector addresses{ipc::Address::tcp(host_name(), bound.port)};
  for (auto& [address, interface] : interface_addresses(ipv6)) {
    addresses.push_back(ipc::Address::tcp(std::move(address), bound.port));
  }
  addresses.push_back(ipc::Address::tcp(ipv6 ? "::1" : "127.0.0.1", bound.port));
  return addresses;
}

std::string interface_of(const std::string& address) {
  for (const auto& [own, interface] : interface_addresses(true)) {
    if (own == address) return interface;
  }
  return {};
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string host_name() {
  utsname machine{};
  if (::uname(&machine) != 0) throw_errno("get the host name");
  return machine.nodename;
}

std::string boot_id() {
  const std::string line = read_file("/proc/sys/kernel/random/boot_id");
  return line.substr(0, line.find('\n'));
}

}  // namespace muster
