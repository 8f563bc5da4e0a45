/// Where a server listens: a TCP host and port, or a Unix socket. A plain value.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace muster::ipc {

struct Address {
  /// A name, or an IPv4 or IPv6 address with no brackets.
  std::string host;
  std::uint16_t port = 0;
  /// Of a Unix socket; else empty. Its folder may be as deep as the file system allows.
  std::string path;
  /// Of a Unix socket, at both ends: the other may have any uid. A caller of another uid has no
  /// identity, so its calls must carry their own proof.
  bool any_uid = false;

  static Address tcp(std::string host, std::uint16_t port) { return {std::move(host), port, {}}; }
  static Address unix_socket(std::string path) { return {{}, 0, std::move(path)}; }

  /// Reads `HOST:PORT`, `[IPV6]:PORT` or `unix:PATH`. A bare host gets `default_port`.
  /// Throws std::invalid_argument, which says what is wrong.
  static Address parse(std::string_view text, std::uint16_t default_port = 0);

  bool is_unix() const { return !path.empty(); }
  /// The form that parse() reads.
  std::string to_string() const;

  friend auto operator<=>(const Address&, const Address&) = default;
};

}  // namespace muster::ipc
