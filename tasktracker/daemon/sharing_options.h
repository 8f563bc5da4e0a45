/// The flags that say how the tasks of users who are not admins run, and the set-up that follows
/// from them. For `main`, before it starts a thread.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "common/cluster/cluster_location.h"
#include "common/daemon/daemon.h"
#include "common/protocol/sharing.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/tenants/spawner_link.h"

namespace muster::tasktracker {

struct SharingOptions {
  struct Share {
    std::filesystem::path path;  ///< Absolute, and it exists.
    bool writable = false;
  };

  std::vector<Share> shares;
  bool share_network = false;
  bool trust_users = false;
  std::string only_user;
  std::vector<std::string> allowed_accounts;
  std::string run_as;
};

void add_sharing_options(CommandLine& line, SharingOptions& flags);

struct SharingSetup {
  Sharing sharing;
  ConfinedView view;
  std::filesystem::path users_folder;
  std::string admins_account;            ///< Empty if their jobs have the daemon's rights.
  std::unique_ptr<SpawnerLink> spawner;  ///< Null if every task has the daemon's rights.
};

/// Starts the spawner, turns this process into the account of `--run-as`, and tries out whether the
/// machine can confine. Throws UsageError for flags that do not go together.
SharingSetup set_up_sharing(const SharingOptions& flags, Daemon& daemon,
                            const ClusterFlags& cluster, const std::filesystem::path& work_dir);

}  // namespace muster::tasktracker
