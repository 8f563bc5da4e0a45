#include "tasktracker/attempts/node_address.h"

#include <fmt/core.h>

#include "tasktracker/process/peer_address.h"

namespace muster::tasktracker {

NodeAddress::NodeAddress(const std::optional<ipc::Address>& listen,
                         const std::vector<ipc::Address>& advertise)
    : listen_(listen ? listen->host : ""),
      advertised_(advertise.empty() ? "" : advertise.front().host) {
  if (advertised_.empty() && listen_ != "0.0.0.0" && listen_ != "::") advertised_ = listen_;
}

void NodeAddress::on_registered(ipc::Address dialled, std::vector<ipc::Address> listed) {
  dialled_ = std::move(dialled);
  listed_ = std::move(listed);
  found_.clear();
}

void NodeAddress::fill_in(NodeSetup& node) {
  if (found_.empty()) found_ = default_peer_addresses(dialled_, listed_).front().host;
  std::string own = found_;
  // On a cluster of one machine, each node still gets a host of its own.
  constexpr std::uint32_t hosts_of_a_byte = 254;
  if (own == "127.0.0.1")
    own = fmt::format("127.0.{}.{}", node.rank / hosts_of_a_byte, node.rank % hosts_of_a_byte + 1);
  node.listen = listen_.empty() ? own : listen_;
  node.host = advertised_.empty() ? own : advertised_;
}

}  // namespace muster::tasktracker
