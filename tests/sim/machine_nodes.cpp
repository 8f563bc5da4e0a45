// A machine as one node of a task. The first acts out its Fate once the nodes have met. The others
// stay until they are stopped, unless their own Fate breaks them.
#include "tests/sim/machine.h"

namespace muster::sim {

using namespace std::chrono_literals;

void Machine::prepare_node(Slot& slot) {
  end_attempt_after(slot, 24h, AttemptState::failed);
  world_.after(slot.fate.preparation, peer_.process, [this, run = slot.run] {
    if (run->end) return;
    const NodeContact contact{.host = name(), .key = std::to_string(raw(run->order.launch.id))};
    core_->on_node_ready(run->order.id, contact, now());
    advance_soon();
  });
}

void Machine::meet(const tasktracker::MeetNodes& order) {
  Slot& slot = slots_.at(order.id);
  if (slot.run->end || slot.stopped) return;
  world_.trace(name(), "MEETS the other nodes of #{}", raw(slot.run->order.launch.id));
  witness_.on_meeting(*slot.run, order.nodes);
  slot.run->has_met = true;
  if (slot.run->rank() > 0 && slot.fate.end == AttemptState::succeeded) return;
  world_.cancel(slot.end);
  slot.run->rank() == 0 ? act_out(slot) : end_attempt_after(slot, slot.fate.length, slot.fate.end);
}

}  // namespace muster::sim
