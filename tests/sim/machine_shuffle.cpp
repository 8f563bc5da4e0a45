// Map output, which stays on the machine that made it, and the reduces that come for it.
#include <algorithm>

#include "tests/sim/machine.h"

namespace muster::sim {

bool Machine::reaches(const Machine& other) const {
  const auto is_cut_off = [this](const Peer& peer) {
    return world_.now() < std::max(peer.outward.cut_until, peer.inward.cut_until);
  };
  return &other == this || (!is_cut_off(peer_) && !is_cut_off(other.peer_) &&
                            other.peer_.process.paused_until <= world_.now());
}

void Machine::keep_output(const std::shared_ptr<Run>& map) {
  if (!core_->keeps_from(map->order.id)) return;
  map->served_at = {address()};
  map_output_[map->order.launch.job][map->order.launch.id] = map;
}

void Machine::fetch(Run& reduce, const MapSource& source) {
  const Machine& holder = *std::ranges::find(all_, source.addresses.at(0), &Machine::address);
  const auto kept = holder.map_output_.find(reduce.order.launch.job);
  for (const MapOutput output : source.outputs) {
    const bool there = kept != holder.map_output_.end() && kept->second.contains(output.launch);
    if (there && reaches(holder)) {
      reduce.fetched.push_back(kept->second.at(output.launch));
      continue;
    }
    world_.count(there ? Fault::unreachable_map_output : Fault::lost_map_output);
    world_.trace(name(), "#{} MISSES #{}, which is {}", raw(reduce.order.launch.id),
                 raw(output.launch), there ? "out of reach" : "gone");
    reduce.missing.push_back(output);
  }
}

void Machine::shuffle(Slot& slot) {
  for (const MapSource& source : slot.run->order.launch.sources) fetch(*slot.run, source);
  if (slot.run->missing.empty()) return;
  world_.cancel(slot.end);
  end_attempt(slot, AttemptState::returned);
}

void Machine::discard_map_output(JobId job) {
  world_.trace(name(), "RELEASES the map output of job {}", raw(job));
  const auto kept = map_output_.extract(job);
  if (!kept) return;
  for (const auto& [launch, map] : kept.mapped()) witness_.on_release(*map);
}

}  // namespace muster::sim
