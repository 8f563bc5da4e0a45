/// A tasktracker in the words that sinfo and scontrol have for a node. Pure functions.
#pragma once

#include <string>

#include <fmt/format.h>

#include <muster/common/job_status.h>

#include "jobclient/slurm/options.h"

namespace muster::slurm {

struct NodeState {
  std::string_view name;
  std::string_view code;
};

inline NodeState state_of_node(const TrackerStatus& node) {
  if (node.state == TrackerState::lost) return {"down", "down"};
  if (node.state != TrackerState::active)
    return node.in_use.cpus > 0 ? NodeState{"draining", "drng"} : NodeState{"drained", "drain"};
  if (node.in_use.cpus == 0) return {"idle", "idle"};
  return node.in_use.cpus < node.cpus ? NodeState{"mixed", "mix"} : NodeState{"allocated", "alloc"};
}

/// `gpu:2,licence:1`, or with '=' its labels.
template <class Map>
std::string list_or_null(const Map& entries, char mark) {
  Words words;
  for (const auto& [name, value] : entries)
    words.push_back(fmt::format("{}{}{}", name, mark, value));
  return words.empty() ? "(null)" : fmt::format("{}", fmt::join(words, ","));
}

}  // namespace muster::slurm
