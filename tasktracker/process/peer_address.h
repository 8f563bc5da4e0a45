/// Where other machines reach this one, for the shuffle and for a task's nodes, when --listen does
/// not say. May block to look up a name.
#pragma once

#include <vector>

#include <muster/ipc/address.h>

namespace muster::tasktracker {

/// The address from which this machine reaches the jobtracker at `dialled`. On the jobtracker's own
/// machine: those of its `listed` addresses that others could reach. Failing all that, loopback.
/// Their ports are 0. It only asks for routes, and sends nothing.
std::vector<ipc::Address> default_peer_addresses(const ipc::Address& dialled,
                                                 const std::vector<ipc::Address>& listed);

}  // namespace muster::tasktracker
