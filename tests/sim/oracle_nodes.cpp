// A task has all its nodes or none, and its command starts only once each of them is there.
#include <algorithm>

#include "tests/sim/oracle.h"

namespace muster::sim {
namespace {

constexpr std::string_view all_or_none = "a task has all its nodes or none";

}  // namespace

void Oracle::note_nodes(const MemoryStore::StoredJob& job, LaunchId id) {
  Ledger::Launch& launch = ledger.launches.at(id);
  const std::vector<AttemptRecord>& attempts = job.tasks.at(launch.index).attempts;
  std::set<SessionId> all{launch.session};
  for (const auto& node : std::ranges::find(attempts, id, &AttemptRecord::launch)->other_nodes) {
    const jobtracker::TrackerRecord& tracker = head_.store().trackers().at(node.session);
    require(!tracker.lost && !tracker.draining && !tracker.suspended_until,
            "a task runs where it may", "#{} goes to {}", raw(id), tracker.info.name);
    launch.other_nodes.push_back(node.session);
    all.insert(node.session);
  }
  require(all.size() == std::max(job.record.options.nodes, 1U), all_or_none, "#{} has {}", raw(id),
          all.size());
}

void Oracle::on_meeting(const Run& node, const std::vector<NodeContact>& all) {
  if (node.order.store != head_.store().id()) return;
  const LaunchId id = node.order.launch.id;
  const Ledger::Launch& launch = ledger.launches.at(id);
  world_.count(Holding::meeting, all.size() > 1);
  require(!node.has_met, "a launch starts once", "#{} meets again", raw(id));
  require(!launch.withdrawn, "no task runs again without cause",
          "#{} starts after it was taken back", raw(id));
  require(all.size() == launch.other_nodes.size() + 1, all_or_none, "#{} meets {}", raw(id),
          all.size());
  for (std::uint32_t rank = 0; rank < all.size(); ++rank) {
    const Run* other = run_of(id, rank);
    require(other != nullptr && other->fault == FaultOf::task &&
                all[rank].key == std::to_string(raw(id)),
            all_or_none, "#{} starts without its node {}", raw(id), rank);
  }
}

/// The first's, unless the record says that the attempt failed or was handed back because of
/// another.
const Run* Oracle::run_that_ended(const AttemptRecord& attempt) const {
  const AttemptState state = attempt.result.state;
  if (state != AttemptState::failed && state != AttemptState::returned)
    return run_of(attempt.launch);
  for (std::uint32_t rank = 1; const jobtracker::NodeRecord& node : attempt.other_nodes) {
    const Run* run = run_of(attempt.launch, rank++);
    require(node.result.has_value(), all_or_none, "#{} ends, and keeps {}", raw(attempt.launch),
            node.tracker);
    if (node.result->state == state && !attempt.result.requeued) return run;
  }
  return run_of(attempt.launch);
}

}  // namespace muster::sim
