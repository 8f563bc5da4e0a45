#include "tasktracker/tenants/tenants.h"

#include <algorithm>

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/isolation/users_folder.h"
#include "tasktracker/process/attempt_error.h"

namespace muster::tasktracker {

std::shared_ptr<Tenant> Tenants::of(JobOwner owner) {
  if ((owner.admin || options_.sharing.trusts_users) && owner.os_user.empty())
    owner.os_user = options_.admins_account;
  const std::optional<Isolation> isolation = isolation_of(owner, options_.sharing);
  if (isolation == Isolation::none) return nullptr;
  if (!isolation) {
    throw AttemptError(FaultOf::machine_for_job,
                       fmt::format("this tasktracker runs no tasks of {}", quote(owner.name)));
  }
  make_users_folder();
  const std::string account = isolation == Isolation::account ? owner.os_user : "";
  Entry& entry = tenants_[{generation_, owner.name, account}];
  entry.used = true;
  if (!entry.tenant) {
    entry.tenant = std::make_shared<Tenant>(
        *options_.spawner, options_.users_folder,
        SpawnRequest{
            .user = owner.name, .account = account, .tenant = ++last_tenant_, .hidden = hidden_});
  }
  return entry.tenant;
}

void Tenants::hide(const std::string& folder) {
  if (folder.empty() || std::ranges::count(hidden_, folder) > 0) return;
  hidden_.push_back(folder);
  ++generation_;
}

/// Also again, if a cleaner has been there.
void Tenants::make_users_folder() {
  ipc::Address address = ipc::Address::unix_socket(umbilical_in(options_.users_folder));
  if (umbilical_ && ::access(address.path.c_str(), F_OK) == 0) return;
  umbilical_.reset();
  options_.spawner->call({.action = SpawnAction::make_users_folder});
  address.any_uid = true;
  umbilical_ = options_.serve_umbilical(address);
  ++generation_;
  spdlog::info("users' tasks keep their files in {}", options_.users_folder.native());
}

void Tenants::drop_idle(Launcher& launcher) {
  for (auto next = tenants_.begin(); next != tenants_.end();) {
    Entry& entry = next->second;
    const bool in_use = entry.tenant.use_count() > 1;
    if (std::exchange(entry.used, in_use) || in_use) {
      ++next;
      continue;
    }
    for (const Workspace& workspace : entry.tenant->workspaces()) launcher.close(workspace);
    next = tenants_.erase(next);
  }
}

}  // namespace muster::tasktracker
