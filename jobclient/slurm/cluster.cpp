#include "jobclient/slurm/cluster.h"

#include <set>

#include <pwd.h>
#include <unistd.h>

#include "common/os/host.h"

namespace muster::slurm {

const std::vector<TrackerStatus>& Cluster::nodes() {
  if (nodes_) return *nodes_;
  std::vector<TrackerStatus> all;
  for (std::optional<std::string> from = ""; from;) {
    ListTrackersReply page = client().get_trackers({*from});
    std::ranges::move(page.trackers, std::back_inserter(all));
    from = std::move(page.next);
  }
  return nodes_.emplace(std::move(all));
}

std::vector<std::string> Cluster::partitions() {
  std::set<std::string> named;
  for (const TrackerStatus& node : nodes()) {
    if (node.labels.contains(partition_label)) named.insert(node.labels.at(partition_label));
  }
  named.erase(default_partition);
  std::vector<std::string> all{default_partition};
  all.insert(all.end(), named.begin(), named.end());
  return all;
}

const std::string& Cluster::own_login() {
  if (!login_.empty()) return login_;
  const passwd* account = ::getpwuid(::geteuid());
  return login_ = account != nullptr ? account->pw_name : own_user();
}

std::string Cluster::user_named(const std::string& login_or_user) {
  const bool is_caller = login_or_user == own_login() ||
                         login_or_user == environment_variable("USER") ||
                         login_or_user == std::to_string(::geteuid());
  return is_caller ? own_user() : login_or_user;
}

std::string Cluster::login_of(const std::string& user) {
  return user == own_user() ? own_login() : user;
}

std::string partition_of(const JobOptions& job) {
  return job.require.contains(partition_label) ? job.require.at(partition_label)
                                               : default_partition;
}

bool is_in_partition(const TrackerStatus& node, const std::string& partition) {
  if (partition == default_partition) return !node.reserved;
  return node.labels.contains(partition_label) && node.labels.at(partition_label) == partition;
}

}  // namespace muster::slurm
