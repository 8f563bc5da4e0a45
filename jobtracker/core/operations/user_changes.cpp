// An admin has added, changed or removed a user. That can change whether and where her tasks run.
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {

void Core::set_users(const std::vector<UserStatus>& users) {
  Modules& core = *modules_;
  const std::set<std::string> changed = core.users.replace(users);
  if (changed.empty()) return;
  for (const auto& [id, job] : core.jobs.all()) {
    if (!job.ended() && changed.contains(job.definition->user)) core.jobs.revisit(job);
  }
  for (const auto& [session, tracker] : core.trackers.all()) core.trackers.changed(tracker);
}

}  // namespace muster::jobtracker
