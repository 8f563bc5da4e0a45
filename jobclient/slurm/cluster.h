/// The cluster in Slurm's words: a node is a tasktracker, and a partition is a value of the label
/// `partition`. For the main thread; each command owns one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <muster/client/job_client.h>

namespace muster::slurm {

inline constexpr const char* partition_label = "partition";
/// Of all machines.
inline constexpr const char* default_partition = "all";

class Cluster {
 public:
  /// `connect` is called when a client is first needed. A cluster that `is_yet_to_start` has no
  /// nodes.
  explicit Cluster(std::function<JobClient&()> connect, bool is_yet_to_start = false)
      : connect_(std::move(connect)) {
    if (is_yet_to_start) nodes_.emplace();
  }

  JobClient& client() { return connect_(); }
  const std::vector<TrackerStatus>& nodes();
  /// The default one first.
  std::vector<std::string> partitions();

  /// Slurm's users go by their logins, so the caller's login stands for her user in Muster.
  std::string user_named(const std::string& login_or_user);
  std::string login_of(const std::string& user);
  const std::string& own_user() { return client().get_cluster_status().user; }

 private:
  const std::string& own_login();

  std::function<JobClient&()> connect_;
  std::optional<std::vector<TrackerStatus>> nodes_;
  std::string login_;
};

std::string partition_of(const JobOptions& job);
bool is_in_partition(const TrackerStatus& node, const std::string& partition);

}  // namespace muster::slurm
