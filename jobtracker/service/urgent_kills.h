/// Kills that are asked for while the disk is full. Such a kill may not be stored and no heartbeat
/// is taken, yet it is often what frees the disk. So this keeps them outside the core, which a
/// failed commit drops. The JobTracker owns it, on its main thread.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <muster/common/job_requests.h>

#include "jobtracker/core/core.h"

namespace muster::jobtracker {

class UrgentKills {
 public:
  /// Right after the core has been given the request.
  void note(const Core& core, const User& user, const KillJobRequest& request);
  /// Takes the launches to kill from the core, unless nothing has changed since the last time. Call
  /// it after note() and before the commit.
  void collect(const Core& core);

  std::vector<Kill> for_tracker(const User& caller, SessionId session) const;

  /// Once there is room, and before any tasktracker is heard: gives the core the requests again.
  void hand_over(Core& core);

 private:
  std::map<std::pair<JobId, std::optional<TaskNumber>>, std::pair<User, Duration>> requests_;
  std::map<SessionId, std::map<LaunchId, Duration>> graces_;
  std::map<SessionId, Registrant> registrants_;  ///< Of those in `graces_`.
  bool is_current_ = false;
};

}  // namespace muster::jobtracker
