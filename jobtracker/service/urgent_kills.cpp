#include "jobtracker/service/urgent_kills.h"

namespace muster::jobtracker {

void UrgentKills::note(const Core& core, const User& user, const KillJobRequest& request) {
  // Only what the core has accepted: a job that is not in memory has ended.
  if (request.only_waiting || request.requeue || !core.accepts_kill(user, request)) return;
  requests_[{request.job, request.task}] = {user, request.grace};
  is_current_ = false;
}

std::vector<Kill> UrgentKills::for_tracker(const User& caller, SessionId session) const {
  std::vector<Kill> kills;
  if (const auto found = graces_.find(session);
      found != graces_.end() && registrants_.at(session).is(caller)) {
    for (const auto& [launch, grace] : found->second) kills.push_back({launch, grace});
  }
  return kills;
}

void UrgentKills::collect(const Core& core) {
  if (std::exchange(is_current_, true)) return;
  for (const auto& [session, kills] : core.ordered_kills()) {
    for (const auto& [launch, grace] : kills) graces_[session][launch] = grace;
    registrants_[session] = core.registrant_of(session);
  }
}

void UrgentKills::hand_over(Core& core) {
  graces_.clear();
  registrants_.clear();
  is_current_ = false;
  for (const auto& [target, order] : std::exchange(requests_, {})) {
    core.kill_job(order.first, {target.first, target.second, order.second}, [](const auto&) {});
  }
}

}  // namespace muster::jobtracker
