// A quick call takes less time than the news of its end takes to get here and bring the next. So
// spares are queued at the runner, behind the call that runs, and each takes over its room.
//
// Only the runner knows whether a queued call has started, so none is given back from here. But the
// runner drops its queue as soon as a call takes long, and then they are spares again.
#include "tasktracker/core/core.h"

namespace muster::tasktracker {
namespace {

constexpr std::size_t longest_call_queue = 32;
constexpr Duration longest_quick_call = std::chrono::milliseconds{2};

}  // namespace

void Core::fill_queues() {
  if (!waiting_.empty() || !link_.up()) return;
  for (auto& [id, queue] : queues_) {
    const Attempt& running = attempts_.at(id);
    if (queue.calls.size() > longest_call_queue / 2 || running.interruption != Interruption::none)
      continue;
    while (queue.calls.size() < longest_call_queue && !spares_.empty()) {
      Attempt& spare = attempts_.at(*spares_.begin());
      if (spare.program != running.program || spare.need != running.need ||
          spare.launch.item.files != queue.files || waits_for_its_job(spare.launch, 1)) {
        break;
      }
      spares_.erase(spare.id);
      spare.stage = Stage::queued;
      queue.calls.push_back(spare.id);
      effects_.queued.push_back({id, order_for(spare, running)});
    }
  }
}

void Core::on_queue_dropped(AttemptId id, Instant now) {
  const auto queue = queues_.extract(id);
  if (!queue) return;
  for (const AttemptId call : queue.mapped().calls) {
    Attempt& spare = attempts_.at(call);
    spare.stage = Stage::waiting;
    spares_.insert(call);
    if (spare.interruption == Interruption::disowned) {
      erase(spare);
    } else if (spare.interruption != Interruption::none) {
      give_back(spare, now);
    }
  }
}

/// Returns whether the next call of its queue has taken it.
bool Core::pass_on_room(const Attempt& ended, bool next_starts, Instant now) {
  if (!ended.program->array.calls) return false;
  if (!next_starts) {
    on_queue_dropped(ended.id, now);
    if (now - ended.started <= longest_quick_call) {
      with_quick_calls_.insert(ended.launch.job);
    } else {
      with_quick_calls_.erase(ended.launch.job);
    }
    return false;
  }

  auto queue = queues_.extract(ended.id);
  Attempt& next = attempts_.at(queue.mapped().calls.front());
  queue.mapped().calls.pop_front();
  queue.key() = next.id;
  queues_.insert(std::move(queue));
  next.units = ended.units;
  next.cpus = ended.cpus;
  mark_running(next, now);
  if (next.interruption != Interruption::none) effects_.stops.push_back({next.id, {}});
  return true;
}

}  // namespace muster::tasktracker
