#include "jobtracker/web/peer_uid.h"

#include <cstring>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace muster::jobtracker::web {
namespace {

template <class Body>
struct NetlinkMessage {
  nlmsghdr header;
  Body body;
};

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

std::optional<SocketAddress> address_by(int (*get_name)(int, sockaddr*, socklen_t*), int socket) {
  SocketAddress address{};
  socklen_t size = sizeof address;
  if (get_name(socket, &address.any, &size) != 0) return std::nullopt;
  return address;
}

void copy_endpoint(const SocketAddress& address, __be32* ip, __be16& port) {
  if (address.any.sa_family == AF_INET) {
    std::memcpy(ip, &address.v4.sin_addr, sizeof address.v4.sin_addr);
    port = address.v4.sin_port;
  } else {
    std::memcpy(ip, &address.v6.sin6_addr, sizeof address.v6.sin6_addr);
    port = address.v6.sin6_port;
  }
}

}  // namespace

PeerUids::PeerUids()
    : netlink_(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG)) {
}

std::optional<uid_t> PeerUids::of(int socket) {
  const auto ours = address_by(::getsockname, socket);
  const auto theirs = address_by(::getpeername, socket);
  if (!ours || !theirs) return std::nullopt;

  NetlinkMessage<inet_diag_req_v2> query{};
  query.header.nlmsg_len = sizeof query;
  query.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  query.header.nlmsg_flags = NLM_F_REQUEST;
  query.header.nlmsg_seq = ++sequence_;
  query.body.sdiag_family = static_cast<__u8>(theirs->any.sa_family);
  query.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = query.body.id;
  copy_endpoint(*theirs, id.idiag_src, id.idiag_sport);
  copy_endpoint(*ours, id.idiag_dst, id.idiag_dport);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  if (::send(netlink_.get(), &query, sizeof query, 0) < 0) return std::nullopt;

  // The kernel has answered by now. The attributes that follow the message are dropped.
  NetlinkMessage<inet_diag_msg> reply{};
  do {
    if (::recv(netlink_.get(), &reply, sizeof reply, 0) < 0) return std::nullopt;
  } while (reply.header.nlmsg_seq != sequence_);
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return std::nullopt;

  // A closed socket has no inode, and may show as root's. If the peer has reset the connection, the
  // kernel may have found another's socket: a listener on the peer's port, or a new connection.
  if (reply.body.idiag_inode == 0 || reply.body.idiag_state == TCP_LISTEN ||
      !address_by(::getpeername, socket)) {
    return std::nullopt;
  }
  return reply.body.idiag_uid;
}

}  // namespace muster::jobtracker::web
