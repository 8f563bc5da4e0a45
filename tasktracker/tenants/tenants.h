/// Decides with what rights a user's tasks run here, and keeps a Tenant for each user who needs
/// one. The AttemptSupervisor owns it, and it lives on the TaskTracker's main thread.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include <muster/ipc/server.h>

#include "common/protocol/sharing.h"
#include "tasktracker/tenants/tenant.h"

namespace muster::tasktracker {

class Tenants {
 public:
  struct Options {
    Sharing sharing;
    SpawnerLink* spawner = nullptr;  ///< Null if `sharing` never needs one.
    std::filesystem::path users_folder;
    std::string admins_account;  ///< If set, for those who would have root's rights.
    /// Serves the umbilical protocols at that address.
    std::function<ipc::Server(const ipc::Address&)> serve_umbilical;
  };

  explicit Tenants(Options options) : options_(std::move(options)) {}

  /// The jobtracker says that the tasktracker's key is this user's.
  void make_personal(const std::string& user) {
    options_.sharing = as_personal(std::move(options_.sharing), user);
  }

  /// Keeps a jobtracker's folder from the confined tasks that start from now on.
  void hide(const std::string& folder);

  /// Null if her tasks have the daemon's rights. Throws std::runtime_error if they do not run here.
  std::shared_ptr<Tenant> of(JobOwner owner);

  bool empty() const { return tenants_.empty(); }
  /// Drops those who have had nothing here since the call before, and ends their runners. So a
  /// user's processes do not stay for ever, and her next ones get the groups that she has by then.
  void drop_idle(Launcher& launcher);

 private:
  struct Entry {
    std::shared_ptr<Tenant> tenant;
    bool used = true;
  };
  using Key = std::tuple<std::uint64_t, std::string, std::string>;

  void make_users_folder();

  Options options_;
  std::optional<ipc::Server> umbilical_;
  std::uint64_t generation_ = 0;  ///< Rises when the tenants that there are will no longer do.
  std::vector<std::string> hidden_;
  std::uint64_t last_tenant_ = 0;
  std::map<Key, Entry> tenants_;  ///< By generation, name and account.
};

}  // namespace muster::tasktracker
