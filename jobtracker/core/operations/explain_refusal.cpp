#include "jobtracker/core/operations/explain_refusal.h"

#include <fmt/core.h>

namespace muster::jobtracker {
namespace {

bool serves_another(const Sharing& sharing, const JobOwner& owner) {
  return !sharing.only_user.empty() && sharing.only_user != owner.name;
}

std::string refusal_of(const TrackerInfo& info, const Shape& shape) {
  const JobOwner& owner = shape.owner;
  const Sharing& sharing = info.sharing;
  const std::string own_tracker =
      fmt::format("{} can start a tasktracker with their own access file", owner.name);
  if (serves_another(sharing, owner))
    return fmt::format("serves only {}; {}", sharing.only_user, own_tracker);
  if (info.feature_level < current_feature_level) return upgrade_needed(info);
  if (info.reserved && shape.labels.empty() && !info.labels.empty()) {
    return fmt::format("is reserved for jobs that ask for one of its labels, as by --require {}={}",
                       info.labels.begin()->first, info.labels.begin()->second);
  }
  if (shape.pin && !info.can_pin) return "offers more CPUs than it has, so it cannot pin tasks";
  if (!shape.has_network_on(sharing)) {
    return "would confine it with no network, which --nodes needs; start it with "
           "`tasktracker --share-network`";
  }
  if (!shape.sees_folders_on(sharing)) {
    return "would confine it without its folder or Python environment; share those with "
           "`tasktracker --share`";
  }
  return fmt::format(
      "cannot confine the tasks of {0}{1}; {2}give {0} an account with `jobclient admin set-user "
      "{0} --os-user ACCOUNT`, or start it with `tasktracker --trust-users` if its users may share "
      "its account, or {3}",
      owner.name, sharing.obstacle.empty() ? "" : ", since " + sharing.obstacle,
      sharing.switches_accounts ? "" : "run it as root and ", own_tracker);
}

}  // namespace

std::string why_equipped_refuses(const TrackerPool& pool, const Shape& shape,
                                 bool also_for_one_user) {
  const Tracker* named = nullptr;
  for (const auto& [offer, kind] : pool.kinds()) {
    if (!kind.is_equipped_for(shape) || kind.suits(shape)) continue;
    const bool for_another = serves_another(offer.sharing, shape.owner);
    const auto chosen = std::ranges::find_if(
        kind.all, [&shape](const auto& entry) { return entry.second->is_chosen_by(shape); });
    if (chosen == kind.all.end()) continue;
    if (!for_another || also_for_one_user) named = chosen->second;
    if (!for_another) break;
  }
  if (named == nullptr) return {};
  return fmt::format("tasktracker {} {}", named->name(), refusal_of(named->record().info, shape));
}

std::string describe_user_tasks(const Sharing& sharing) {
  const std::string others = sharing.trusts_users ? "trusted" : sharing.confines ? "confined" : "";
  if (sharing.switches_accounts) return others.empty() ? "accounts" : "accounts," + others;
  return others.empty() ? "none" : others;
}

std::string upgrade_needed(const TrackerInfo& info) {
  return fmt::format("needs an upgrade from {} to {}, and gets no new job until then", info.version,
                     version());
}

std::string cannot_confine(const Sharing& sharing) {
  if (sharing.confines || sharing.trusts_users || sharing.obstacle.empty()) return {};
  return fmt::format("cannot confine tasks, since {}, so it runs only those of admins{}",
                     sharing.obstacle,
                     sharing.switches_accounts ? " and of users with an OS account" : "");
}

}  // namespace muster::jobtracker
