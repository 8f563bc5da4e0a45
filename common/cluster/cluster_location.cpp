#include "common/cluster/cluster_location.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "common/cluster/access_file.h"
#include "common/cluster/cluster_dir.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

ipc::Address address_to_dial(std::string_view text, std::string_view origin) {
  try {
    auto address = parse_host_and_port(text);
    if (address.port == 0) throw UsageError(quote(text) + " has no port; write HOST:PORT");
    return address;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(origin), error.what()));
  }
}

ClusterLocation locate_by_file(const std::filesystem::path& path, const std::string& address) {
  ipc::Target target;
  if (!address.empty()) target.addresses = {address_to_dial(address, "--address")};
  auto access = read_access_file(path);
  target.credentials = {std::move(access.user), std::move(access.key)};
  if (!address.empty()) return {std::move(target), "at " + printable(address), access.failover};

  for (const auto& text : access.addresses) {
    target.addresses.push_back(address_to_dial(text, path.native()));
  }
  return {
      std::move(target),
      printable(fmt::format("at {} (from {})", fmt::join(access.addresses, " or "), path.native())),
      access.failover};
}

bool is_loopback(const ipc::Address& address) {
  return address.host.starts_with("127.") || address.host == "::1" || address.host == "localhost";
}

/// `addresses` are those of the folder's access file.
std::string advice_for_other_host(const std::filesystem::path& dir,
                                  const std::vector<ipc::Address>& addresses) {
  std::string host;
  try {
    // A jobtracker that lives keeps touching its note.
    auto newest = std::filesystem::file_time_type::min();
    for (const HostNote& note : host_notes(dir)) {
      const auto touched = last_write_time(note.path);
      if (touched < newest) continue;
      newest = touched;
      host = note.host;
    }
  } catch (const std::filesystem::filesystem_error&) {
    return "";  // There is no folder yet, or a jobtracker is just stopping.
  }
  if (host.empty() || host == host_name()) return "";
  return fmt::format(
      "It was started on the machine {}{}. If it has crashed, a new jobtracker can take its place",
      printable(host),
      std::ranges::all_of(addresses, is_loopback)
          ? ", and listens only there: work on that machine, or restart it there with `--listen "
            "0.0.0.0`"
          : ": check that its `--listen` address can be reached from here");
}

}  // namespace

std::filesystem::path named_access_file(const ClusterFlags& flags) {
  if (!flags.access.empty() || !flags.dir.empty()) return flags.access;
  return environment_variable("MUSTER_ACCESS");
}

ClusterLocation locate_cluster(const ClusterFlags& flags, ClusterRole role) {
  if (const auto named = named_access_file(flags); !named.empty()) {
    return locate_by_file(named, flags.address);
  }
  const auto dir = cluster_dir(flags.dir);
  const auto file = dir / (role == ClusterRole::client ? owner_access_name : tracker_access_name);
  if (!flags.address.empty()) return locate_by_file(file, flags.address);

  ClusterLocation location;
  if (std::error_code missing; exists(file, missing)) location = locate_by_file(file, {});
  location.advice = advice_for_other_host(dir, location.target.addresses);
  // Where leaders change, the name is a link to the present one's socket. By following it here, a
  // caller gets a new address for a new leader, and not the connection that it has to the old one.
  std::error_code no_link;
  const auto linked = read_symlink(dir / socket_name, no_link);
  location.failover |= !no_link;
  auto& addresses = location.target.addresses;
  addresses.insert(addresses.begin(),
                   ipc::Address::unix_socket(dir / (no_link ? socket_name : linked)));
  location.description = "in " + printable(dir.native());
  return location;
}

ipc::Address parse_host_and_port(std::string_view text) {
  // The resolver would read 8021 as the host 0.0.31.85.
  if (!text.empty() && is_all_digits(text)) {
    throw UsageError(fmt::format("{} has no host; write HOST:{}", quote(text), text));
  }
  try {
    auto address = ipc::Address::parse(text);
    if (address.is_unix()) throw UsageError(quote(text) + " is not a TCP address; write HOST:PORT");
    return address;
  } catch (const std::invalid_argument& error) {
    throw UsageError(printable(error.what()));
  }
}

}  // namespace muster
