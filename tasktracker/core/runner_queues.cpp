// The news of a task's end takes a while to get here and bring the next, and for a quick task that
// shows. So spares are queued at the runner, behind the attempt that runs, and each takes over its
// room.
//
// Only the runner knows whether a queued attempt has started, so none is given back from here. But
// the runner drops its queue when an attempt takes long or it is asked to, and then they are spares
// again.
#include <utility>

#include "tasktracker/core/core.h"

namespace muster::tasktracker {
namespace {

/// A few milliseconds of work, in both cases.
std::size_t longest_queue(const JobProgram& job) { return job.array.calls ? 32 : 8; }

/// A command's sandbox is made in the daemon, and the spares of a job with `--creates` are checked
/// there, many at a time.
bool may_be_queued(const JobProgram& job) {
  const Program& task = job.program;
  return job.array.calls || (task.files.empty() && task.collect.empty() && !job.array.piped &&
                             !task.map_reduce && task.creates.empty());
}

}  // namespace

bool Core::open_queue(const Attempt& attempt) {
  if (!may_be_queued(*attempt.program) || attempt.launch.rank) return false;
  if (pace_of(attempt) != Pace::quick) return false;
  queues_[attempt.id].files = attempt.launch.item.files;
  return true;
}

void Core::tend_queues() {
  const bool are_in_the_way =
      std::exchange(queued_is_unwanted_, false) || !waiting_.empty() || !link_.up();
  for (auto& [id, queue] : queues_) {
    if (queue.is_closed) continue;
    if (are_in_the_way && !queue.attempts.empty()) {
      queue.is_closed = true;
      effects_.closed_queues.push_back(id);
    }
    if (!are_in_the_way) fill_queue(attempts_.at(id), queue);
  }
}

void Core::fill_queue(const Attempt& running, RunnerQueue& queue) {
  if (running.interruption != Interruption::none) return;
  const std::size_t longest = longest_queue(*running.program);
  if (queue.attempts.size() > longest / 2) return;
  while (queue.attempts.size() < longest && !spares_.empty()) {
    Attempt& spare = attempts_.at(*spares_.begin());
    if (spare.program != running.program || spare.need != running.need ||
        spare.launch.item.files != queue.files || waits_for_its_job(spare.launch, 1)) {
      break;
    }
    spares_.erase(spare.id);
    spare.stage = Stage::queued;
    queue.attempts.push_back(spare.id);
    ++queued_;
    effects_.queued.push_back({running.id, order_for(spare, running)});
  }
}

std::uint64_t Core::count_queued_without_width(JobId job) const {
  std::uint64_t count = 0;
  for (const auto& [running, queue] : queues_) {
    for (const AttemptId queued : queue.attempts) {
      const Launch& launch = attempts_.at(queued).launch;
      count += launch.job == job && launch.width == 0 ? 1 : 0;
    }
  }
  return count;
}

void Core::on_queue_dropped(AttemptId id, Instant now) {
  const auto queue = queues_.extract(id);
  if (!queue) return;
  queued_ -= queue.mapped().attempts.size();
  for (const AttemptId queued : queue.mapped().attempts) {
    Attempt& spare = attempts_.at(queued);
    spare.stage = Stage::waiting;
    spares_.insert(queued);
    if (spare.interruption == Interruption::disowned) {
      erase(spare);
    } else if (spare.interruption != Interruption::none || spare.is_recalled) {
      give_back(spare, now);
    }
  }
}

void Core::pass_on_room(const Attempt& ended, Instant now) {
  auto queue = queues_.extract(ended.id);
  Attempt& next = attempts_.at(queue.mapped().attempts.front());
  queue.mapped().attempts.pop_front();
  --queued_;
  queue.key() = next.id;
  queues_.insert(std::move(queue));
  next.units = ended.units;
  next.cpus = ended.cpus;
  mark_running(next, now);
  if (next.interruption != Interruption::none) effects_.stops.push_back({next.id, next.grace});
}

}  // namespace muster::tasktracker
