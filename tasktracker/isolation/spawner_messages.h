/// What the daemon tells its spawner. Plain values. Both are the same program, so these may change
/// freely.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <muster/ipc/fields.h>

namespace muster::tasktracker {

/// The argv[0] by which `main` knows each.
inline constexpr const char* spawner_name = "muster-spawner";
inline constexpr const char* file_helper_name = "muster-files";

enum class MountKind : std::uint8_t {
  read_only,  ///< The machine's `source`.
  writable,   ///< Likewise.
  hidden,     ///< Covers what a mount above it would show there.
  memory,     ///< A new, writable file system.
  alias,      ///< `source` of the view itself, without the mounts below it.
  link,       ///< A symbolic link to `source`.
};
BOOST_DESCRIBE_ENUM(MountKind, read_only, writable, hidden, memory, alias, link)

/// One step in building what a confined process sees.
struct Mount {
  MountKind kind = MountKind::read_only;
  std::string path;
  std::string source;

  bool operator==(const Mount&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(kind) & BOOST_NVP(path) & BOOST_NVP(source);
  }
};

/// The operator's choices. They are sent once, before the daemon gives up root or uses the network,
/// so the spawner trusts them.
struct SpawnerSettings {
  std::string users_folder;  ///< See users_folder.h.
  std::uint32_t daemon_uid = 0;
  std::vector<std::string> allowed_accounts;  ///< If empty, all ordinary ones.
  std::vector<Mount> mounts;                  ///< Those of every confined process.
  bool network = false;                       ///< Whether that has the machine's network.
  std::uint64_t descriptor_limit = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(users_folder) & BOOST_NVP(daemon_uid) & BOOST_NVP(allowed_accounts) &
        BOOST_NVP(mounts) & BOOST_NVP(network) & BOOST_NVP(descriptor_limit);
  }
};

enum class SpawnAction : std::uint8_t { make_users_folder, runner, file_helper, remove_tenant };
BOOST_DESCRIBE_ENUM(SpawnAction, make_users_folder, runner, file_helper, remove_tenant)

/// Comes with a socket, on which a HelperReply says how it went. A new process keeps that socket as
/// its stdin. The spawner does not trust a request: folders are numbers, and accounts are checked.
struct SpawnRequest {
  SpawnAction action = SpawnAction::runner;
  std::string user;          ///< Her name in the cluster.
  std::string account;       ///< If empty, the process is confined.
  std::uint64_t tenant = 0;  ///< 0 for a process that needs no folder.
  std::uint64_t workspace = 0;
  std::vector<std::string> devices;
  std::vector<std::string> hidden;  ///< Beside those of the settings.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(action) & BOOST_NVP(user) & BOOST_NVP(account) & BOOST_NVP(tenant) &
        BOOST_NVP(workspace) & BOOST_NVP(devices) & BOOST_NVP(hidden);
  }
};

}  // namespace muster::tasktracker
