// The AttemptSupervisor's side of core/runner_queues.cpp. A queue lies with the attempt that runs.
// It may be shorter than the Core's, and the runner's may be shorter still. The rest never starts.
#include <spdlog/spdlog.h>

#include "tasktracker/attempts/attempt_supervisor.h"

namespace muster::tasktracker {

AttemptId AttemptSupervisor::last_in_line(AttemptId running) const {
  const std::list<AttemptId>& queue = attempts_.at(running).queue;
  return queue.empty() ? running : queue.back();
}

void AttemptSupervisor::queue(const QueueAttempt& order) {
  Attempt& running = attempts_.at(order.behind);
  if (!running.takes_queue) return;
  const AttemptId id = order.start.id;
  try {
    Attempt& attempt = attempts_[id] = {.tenant = running.tenant, .workspace = running.workspace};
    TaskSetup task = build(order.start, attempt).setup;
    if (task.call) task.call->worker = running.worker.value().id;
    launcher_->queue(id, std::move(task), last_in_line(order.behind));
    running.queue.push_back(id);
  } catch (const std::exception& error) {
    spdlog::debug("cannot queue a task: {}", error.what());  // Its start reports it.
    attempts_.erase(id);
    running.takes_queue = false;
    launcher_->drop_queue(last_in_line(order.behind));
  }
}

void AttemptSupervisor::drop_queue(Attempt& running) {
  for (const AttemptId id : std::exchange(running.queue, {})) attempts_.erase(id);
  running.takes_queue = false;
}

void AttemptSupervisor::hand_over(Attempt& ended) {
  Attempt& next = attempts_.at(ended.queue.front());
  ended.queue.pop_front();
  next.queue = std::exchange(ended.queue, {});
  next.takes_queue = std::exchange(ended.takes_queue, false);
  next.worker = std::exchange(ended.worker, {});
  ended.workspace = nullptr;
}

}  // namespace muster::tasktracker
