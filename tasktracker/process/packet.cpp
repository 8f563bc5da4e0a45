#include "tasktracker/process/packet.h"

#include <array>
#include <cstdint>
#include <cstring>

#include <sys/socket.h>

namespace muster::tasktracker {
namespace {

constexpr std::uint32_t max_packet_bytes = 64 << 20;

/// A packet's length, and room for the descriptor that travels with it.
struct PacketHeader {
  std::uint32_t length = 0;
  iovec part{&length, sizeof length};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

SocketPair make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("make a socket for a child process");
  }
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

bool send_packet(int socket, std::string_view bytes, const Descriptor& file) {
  PacketHeader header{.length = static_cast<std::uint32_t>(bytes.size())};
  if (const int number = file.get(); file) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header.message);
    rights->cmsg_len = CMSG_LEN(sizeof number);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  } else {
    header.message.msg_controllen = 0;
  }
  ssize_t count = ::sendmsg(socket, &header.message, MSG_NOSIGNAL);
  for (; count > 0 && !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(count))) {
    count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) break;
  }
  return count > 0;
}

std::optional<Packet> receive_packet(int socket) {
  PacketHeader header;
  header.message.msg_controllen = CMSG_LEN(sizeof(int));  // The padding would fit a second one.
  const ssize_t received = ::recvmsg(socket, &header.message, MSG_WAITALL | MSG_CMSG_CLOEXEC);
  if (received <= 0) return std::nullopt;
  Packet packet;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header.message)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    packet.file.reset(number);
  }
  if (received != sizeof header.length || header.length > max_packet_bytes) return std::nullopt;
  packet.bytes.resize(header.length);
  for (std::size_t done = 0; done < header.length;) {
    const ssize_t count = ::recv(socket, &packet.bytes[done], header.length - done, 0);
    if (count <= 0) return std::nullopt;
    done += static_cast<std::size_t>(count);
  }
  return packet;
}

}  // namespace muster::tasktracker
