// An admin has added, changed or removed a user. That can change whether and where her tasks run.
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {

void Core::set_users(const std::vector<UserStatus>& users) {
  Modules& core = *modules_;
  const std::set<std::string> changed = core.users.replace(users);
  if (changed.empty()) return;
  for (const auto& [id, job] : core.jobs.all()) {
    if (!changed.contains(job.definition->user)) continue;
    core.jobs.update_owner(job);
    core.jobs.revisit(job);
  }
  core.trackers.forget_all_programs();  // Each names its owner.
  for (const auto& [session, tracker] : core.trackers.all()) core.trackers.changed(tracker);
}

}  // namespace muster::jobtracker
