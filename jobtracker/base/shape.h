/// What a task asks of a machine. The core places tasks by it, and the allocator plans with it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <muster/common/job_spec.h>

#include "common/protocol/sharing.h"

namespace muster::jobtracker {

/// All that decides where a task can run.
struct Shape {
  Resources need;
  std::map<std::string, std::string> labels;
  std::optional<Duration> time_limit;
  std::uint32_t feature_level = 0;
  bool all_cpus = false;  ///< Then `need.cpus` is only the minimum.
  JobOwner owner;
  /// A task takes this much memory, or all of a tasktracker that has less. Then `need.memory` is
  /// only the minimum, so a guess never leaves a task without a tasktracker.
  std::uint64_t memory_wanted = 0;
  bool memory_by_cpus = false;  ///< It takes at least the same share of the memory as of the CPUs.
  std::vector<std::string> folders;  ///< It may be confined only where it sees these.
  std::uint32_t nodes = 0;           ///< These four as in JobOptions.
  bool pin = false;
  std::vector<std::string> on;
  std::vector<std::string> not_on;
  std::optional<Duration> warning_lead;

  /// How many tasktrackers a task takes.
  std::uint32_t trackers() const { return std::max(nodes, 1U); }
  /// A spare takes over whichever room comes free, so nobody could choose its units or its nodes.
  bool may_have_spares() const { return nodes == 0 && need.shares.empty(); }
  bool names_trackers() const { return !on.empty() || !not_on.empty(); }
  bool may_go_to(const std::string& name, const std::string& host) const {
    const auto names_it = [&](const std::string& given) { return given == name || given == host; };
    return (on.empty() || std::ranges::any_of(on, names_it)) &&
           std::ranges::none_of(not_on, names_it);
  }
  /// What a tasktracker must have left of its own time. A task that is warned gets at least as long
  /// before the warning as after it.
  std::optional<Duration> time_needed() const {
    return time_limit || !warning_lead ? time_limit : 2 * *warning_lead;
  }
  /// Each node of a task listens at its machine's address.
  bool has_network_on(const Sharing& sharing) const {
    return nodes == 0 || sharing.network || isolation_of(owner, sharing) != Isolation::confined;
  }

  bool sees_folders_on(const Sharing& sharing) const {
    const auto is_seen = [&sharing](const std::string& folder) {
      return std::ranges::any_of(sharing.folders, [&folder](const std::string& shared) {
        return folder.starts_with(shared) && (folder == shared || folder[shared.size()] == '/');
      });
    };
    return folders.empty() || isolation_of(owner, sharing) != Isolation::confined ||
           std::ranges::all_of(folders, is_seen);
  }

  /// What a task takes of a tasktracker that offers `capacity`.
  Resources need_on(const Resources& capacity) const {
    const std::uint32_t cpus = all_cpus ? capacity.cpus : need.cpus;
    const std::uint64_t share =
        memory_by_cpus ? capacity.memory / std::max(capacity.cpus, 1U) * cpus : 0;
    const std::uint64_t memory = std::min(std::max(memory_wanted, share), capacity.memory);
    return {cpus, std::max(need.memory, memory), need.named, need.shares};
  }

  auto key() const {
    return std::tie(need.cpus, need.memory, need.named, labels, time_limit, feature_level, all_cpus,
                    owner.name, owner.admin, owner.os_user, memory_wanted, memory_by_cpus, folders,
                    need.shares, nodes, pin, on, not_on, warning_lead);
  }
  bool operator<(const Shape& other) const { return key() < other.key(); }
};

struct WaitingTasks {
  Shape shape;
  double count = 0;  ///< A task counts once for each of its nodes.
};
/// The tasks that wait only for room.
using Backlog = std::vector<WaitingTasks>;

/// What the allocator tells the core of the tasktrackers that it starts, for tasks of one shape.
struct Supply {
  bool expected = false;  ///< A tasktracker that suits them is likely to come.
  std::string news;       ///< Empty if none are started on demand.
};

}  // namespace muster::jobtracker
