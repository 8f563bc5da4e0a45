/// Facts about this process and the machine that it runs on. For any thread.
#pragma once

#include <string>
#include <vector>

#include <muster/ipc/address.h>

namespace muster {

/// Empty if it is not set.
std::string environment_variable(const char* name);

std::string host_name();

/// The name of the network interface that has this address. Empty if none has, or loopback.
std::string interface_of(const std::string& address);

/// Random, and new each time that the kernel starts.
std::string boot_id();

/// Where others can reach a server that was asked to listen on `host`, and is bound to `bound`.
/// A wildcard gives the machine's name, then its addresses, with loopback last.
std::vector<ipc::Address> reachable_addresses(const std::string& host, const ipc::Address& bound);

}  // namespace muster
