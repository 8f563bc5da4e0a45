/// One user whose tasks run here with other rights than the daemon's: her workspaces and her file
/// helpers. Her attempts share it with the Tenants, and her folder goes with it. Any thread may
/// call(); the rest is for the TaskTracker's main thread.
#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tasktracker/launchers/launcher.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/tenants/spawner_link.h"

namespace muster::tasktracker {

class Tenant final : public FileHelpers {
 public:
  /// `identity` is what all requests for her processes have in common.
  Tenant(SpawnerLink& spawner, std::filesystem::path users_folder, SpawnRequest identity)
      : spawner_(spawner), users_folder_(std::move(users_folder)), identity_(std::move(identity)) {}
  ~Tenant() override;
  Tenant(const Tenant&) = delete;
  Tenant& operator=(const Tenant&) = delete;

  Isolation isolation() const {
    return identity_.account.empty() ? Isolation::confined : Isolation::account;
  }

  /// One that no attempt is using, and whose runner may open these devices.
  const Workspace& take_workspace(const std::vector<std::string>& devices);
  void give_back(const Workspace& workspace) { free_[workspace.devices].push_back(&workspace); }
  const std::list<Workspace>& workspaces() const { return workspaces_; }

  /// Takes an idle helper, or starts one. A stop request kills it.
  std::string call(const HelperRequest& request, FileContext& context) override;

 private:
  SpawnRequest request_for(SpawnAction action) const;
  Descriptor take_helper();

  SpawnerLink& spawner_;
  std::filesystem::path users_folder_;
  SpawnRequest identity_;
  std::list<Workspace> workspaces_;
  std::map<std::vector<std::string>, std::vector<const Workspace*>> free_;

  std::mutex mutex_;
  std::vector<Descriptor> idle_helpers_;
};

}  // namespace muster::tasktracker
