// The sessions of a machine's tasktracker.
#include "tests/sim/machine.h"

namespace muster::sim {

using namespace std::chrono_literals;

Machine::Machine(World& world, HeadNode& head, const std::deque<Machine>& all, Witness& witness,
                 Fates fates, tasktracker::CoreOptions its_options)
    : options(std::move(its_options)),
      world_(world),
      head_(head),
      all_(all),
      witness_(witness),
      fates_(std::move(fates)),
      peer_(head.network.add_peer(options.info.host)),
      clock_offset_(world.random.up_to(1000h)) {
  world_.after(world_.random.spread(1ms, 2s), [this] { boot(); });
}

std::vector<const Run*> Machine::running() const {
  std::vector<const Run*> runs;
  for (const auto& [id, slot] : slots_) {
    if (!slot.run->end) runs.push_back(slot.run.get());
  }
  return runs;
}

void Machine::boot() {
  if (!restarts) return;
  world_.trace(name(), "starts its tasktracker, with {} CPUs", options.info.capacity.cpus);
  options.seed = world_.random.any();
  core_ = std::make_unique<tasktracker::Core>(options, now());
  has_time_limit_ = options.time_limit.has_value();
  advance();
}

void Machine::shut_down() {
  witness_.on_session_over(core_->session(), core_->has_left());
  if (core_->connected()) hang_up(core_->session(), link_);
  // The work folder, which names the last session, is sometimes gone too.
  if (core_->has_left() || world_.random.percent(20)) options.previous_session = {};
  for (auto& [id, slot] : std::exchange(slots_, {})) {
    if (slot.run->end) continue;
    slot.run->end = AttemptState::lost;
    witness_.on_end(*slot.run);
  }
  map_output_.clear();
  ++peer_.process.life;
  ++tasks_.life;
  peer_.process.paused_until = {};
  core_.reset();
  alarm_.reset();
  world_.after(world_.random.spread(10ms, 40s), [this] { boot(); });
}

void Machine::crash() {
  if (core_) shut_down();
}

void Machine::stop() {
  if (!core_) return;
  world_.within(peer_.process, [this] {
    core_->stop(tasktracker::StopReason::signal, now());
    advance();
  });
}

void Machine::pause(Duration length) {
  if (core_ && peer_.process.paused_until <= world_.now()) {
    peer_.process.paused_until = world_.now() + length;
  }
}

void Machine::advance_soon() {
  if (std::exchange(advance_due_, true)) return;
  world_.after(world_.random.up_to(50us), peer_.process, [this] { advance(); });
}

void Machine::advance() {
  advance_due_ = false;
  tasktracker::Effects effects = core_->advance(now());
  for (const JobId job : effects.release) discard_map_output(job);
  for (tasktracker::StartAttempt& order : effects.starts) start_attempt(std::move(order));
  for (tasktracker::QueueAttempt& order : effects.queued)
    slots_.at(order.behind).queue.push_back(std::move(order.start));
  for (const tasktracker::AttemptId id : effects.closed_queues) drop_queue_after(id, 100us);
  for (const tasktracker::MeetNodes& order : effects.meetings) meet(order);
  for (const tasktracker::AdjustAttempt& order : effects.adjustments) adjust_attempt(order);
  for (const tasktracker::StopAttempt& order : effects.stops) stop_attempt(order);
  for (const tasktracker::AttemptId id : effects.commits) rename(slots_.at(id));
  for (const tasktracker::AttemptId id : effects.forget) {
    require(slots_.at(id).run->end.has_value(), "no process outlives its attempt",
            "{} forgets one that runs", name());
    slots_.erase(id);
  }
  if (core_->stop_reason()) {
    for (auto& [id, slot] : slots_) slot.run->machine_stopped = true;
  }
  if (effects.registration) send(std::move(*effects.registration));
  for (Heartbeat& heartbeat : effects.heartbeats) send(std::move(heartbeat));
  check_accounts();

  if (effects.exit) {
    require(running().empty(), "no process outlives its tasktracker", "on {}", name());
    world_.trace(name(), "exits, {} the jobtracker's leave",
                 core_->has_left() ? "with" : "without");
    world_.count(Feature::idle_timeout, core_->stop_reason() == tasktracker::StopReason::idle);
    return shut_down();
  }
  if (!effects.deadline) return;
  const Instant due = *effects.deadline - clock_offset_;
  if (alarm_ && alarm_->first <= due) return;
  if (alarm_) world_.cancel(*alarm_);
  alarm_ = world_.after(due - world_.now(), peer_.process, [this] {
    alarm_.reset();
    advance();
  });
}

// An ended attempt may still be in the core's ledger, since its event takes a moment.
void Machine::check_accounts() const {
  ResourceLedger unused(options.info.capacity);
  for (const Run* run : running())
    unused.take(run->order.launch.need(*run->order.program), run->order.launch.shared_units);
  require(unused.fits(core_->available()), "the accounts add up",
          "{} counts as free what its processes use", name());
  require(!slots_.empty() || core_->available() == options.info.capacity, "the accounts add up",
          "{} runs nothing, and not all is free", name());
}

}  // namespace muster::sim
