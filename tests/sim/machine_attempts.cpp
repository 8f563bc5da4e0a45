// A machine's processes, each of which acts out its Fate.
#include <algorithm>

#include <boost/describe/enum_to_string.hpp>

#include "tests/sim/machine.h"

namespace muster::sim {

using namespace std::chrono_literals;

void Machine::start_attempt(tasktracker::StartAttempt order) {
  const Launch& launch = order.launch;
  world_.trace(name(), "STARTS #{}: task {}.{}, attempt {}", raw(launch.id), raw(launch.job),
               launch.task, launch.attempt);
  Fate fate = fates_(*this, order);
  if (const auto limit = order.program->time_limit; limit && fate.length > *limit) {
    world_.count(Feature::time_limit);
    fate.length = *limit;
    fate.end = AttemptState::failed;
  }
  std::string output = fmt::format("{}/{}", raw(launch.id), raw(order.store));
  output.resize(launch.rank > 0U ? 0 : fate.output_bytes, '.');

  if (order.has_queue) drop_queue_after(order.id, 10ms);
  Slot& slot = slots_[order.id];
  slot.fate = fate;
  slot.run = std::make_shared<Run>(Run{std::move(order), world_.now(), std::move(output)});
  slot.run->machine_has_time_limit = has_time_limit_;
  slot.run->fault = fate.fault;
  slot.run->starts_nowhere = fate.starts_nowhere;
  if (slot.run->writes_file()) slot.run->output.clear();
  slot.run->flooded = fate.floods && slot.run->output.size() > max_inline_output;
  witness_.on_start(*this, slot.run);
  if (fate.fault != FaultOf::task) return end_attempt_after(slot, fate.length, fate.end);

  for (const LaunchId stale : slot.run->order.launch.superseded) {
    removed_drafts_.emplace(slot.run->order.store, stale);
  }
  slot.run->order.launch.rank ? prepare_node(slot) : act_out(slot);
}

void Machine::drop_queue_after(tasktracker::AttemptId id, Duration delay) {
  world_.after(delay, peer_.process, [this, id] {
    if (slots_.contains(id)) slots_.at(id).queue.clear();
    core_->on_queue_dropped(id, now());
    advance_soon();
  });
}

/// After a success, the runner starts the first of the queue.
void Machine::report_end(const Run& run, tasktracker::AttemptEnd end) {
  std::vector<tasktracker::StartAttempt> queue = std::exchange(slots_.at(run.order.id).queue, {});
  end.next_starts = !queue.empty() && run.end == AttemptState::succeeded;
  core_->on_attempt_ended(run.order.id, end, now());
  if (!end.next_starts) return;
  world_.count(Feature::queued_at_runner);
  const tasktracker::AttemptId next = queue.front().id;
  queue.front().has_queue = true;
  start_attempt(std::move(queue.front()));
  slots_.at(next).queue.assign(queue.begin() + 1, queue.end());
}

void Machine::act_out(Slot& slot) {
  const Fate& fate = slot.fate;
  slot.began = world_.now();
  slot.run->requeued = fate.requeues;
  if (fate.kills_tasktracker) {
    world_.after(world_.random.up_to(fate.length), tasks_, [this, run = slot.run] {
      if (run->end) return;
      world_.trace(name(), "FAULT #{} kills its tasktracker", raw(run->order.launch.id));
      world_.count(Fault::task_killed_tasktracker);
      witness_.on_killing_tasktracker(*run);
      crash();
    });
  }
  for (std::int64_t count = 1; count <= fate.counts; ++count) {
    world_.after(fate.length * count / (fate.counts + 1), tasks_,
                 [this, run = slot.run, count] { report_progress(*run, count); });
  }
  use_memory(slot);
  if (slot.run->is_map()) map_output_.try_emplace(slot.run->order.launch.job);
  if (slot.run->is_reduce()) {
    world_.after(world_.random.up_to(fate.length), tasks_, [this, run = slot.run] {
      if (!run->end) shuffle(slots_.at(run->order.id));
    });
  }
  end_attempt_after(slot, fate.length, slot.fate.end);
}

/// An attempt that needs more than its limit fails. Any other reports what it uses.
void Machine::use_memory(Slot& slot) {
  const tasktracker::StartAttempt& order = slot.run->order;
  const std::uint64_t limit = order.launch.memory_limit(*order.program);
  slot.run->past_memory_limit = limit > 0 && slot.fate.memory > limit;
  if (slot.run->past_memory_limit) {
    slot.fate.end = AttemptState::failed;
    slot.fate.memory = limit + 1;
  } else if (slot.fate.memory > 0) {
    world_.after(slot.fate.length / 2, peer_.process,
                 [this, id = order.id, bytes = slot.fate.memory] {
                   core_->on_memory_used(id, bytes);
                   advance_soon();
                 });
  }
}

std::shared_ptr<const Run> Machine::make_endless(tasktracker::AttemptId id) {
  Slot& slot = slots_.at(id);
  if (slot.stopped || !slot.began) return nullptr;
  world_.cancel(slot.end);
  end_attempt_after(slot, 24h, slot.fate.end);
  return slot.run;
}

void Machine::report_progress(Run& run, std::int64_t count) {
  if (run.end) return;
  run.progress.counters["records"] = count;
  world_.after({}, peer_.process, [this, id = run.order.id, progress = run.progress] {
    core_->on_progress(id, progress);
    advance_soon();
  });
}

/// A limit only ever ends an attempt sooner than its fate would.
void Machine::adjust_attempt(const tasktracker::AdjustAttempt& order) {
  Slot& slot = slots_.at(order.id);
  const Duration limit = order.adjustment.time_limit.value_or(Duration{});
  world_.count(Holding::signal, !order.adjustment.signal.empty());
  if (limit == Duration{} || !slot.began || slot.run->end || *slot.began + limit >= slot.end.first)
    return;
  world_.count(Holding::changed_time_limit);
  world_.cancel(slot.end);
  end_attempt_after(slot, std::max(*slot.began + limit - world_.now(), Duration{}),
                    AttemptState::failed);
}

void Machine::stop_attempt(const tasktracker::StopAttempt& order) {
  if (!slots_.contains(order.id)) return;  // It is queued.
  Slot& slot = slots_.at(order.id);
  slot.stopped = true;
  const Duration delay =
      slot.fate.ignores_sigterm ? order.grace : std::min<Duration>(order.grace, 1ms);
  if (slot.run->end || slot.end.first <= world_.now() + delay) return;
  world_.cancel(slot.end);
  end_attempt_after(slot, delay, AttemptState::killed);
}

void Machine::end_attempt_after(Slot& slot, Duration delay, AttemptState state) {
  slot.end = world_.after(delay, tasks_, [this, &slot, state] { end_attempt(slot, state); });
}

void Machine::end_attempt(Slot& slot, AttemptState state) {
  const std::shared_ptr<Run> run = slot.run;
  world_.trace(name(), "ENDS #{}: {}", raw(run->order.launch.id),
               boost::describe::enum_to_string(state, "?"));
  world_.count(Fault::runner_crashed, state == AttemptState::lost);
  run->end = state;
  witness_.on_end(*run);

  tasktracker::AttemptEnd end{.result = {.state = state, .cpu_time = world_.now() - run->started}};
  if (state != AttemptState::lost) {
    end.result.out.size = run->output.size();
    end.uploading = run->output.size() > max_inline_output;
    if (!end.uploading) end.result.out.data = run->output;
    end.staged = run->writes_file() && run->has_begun() && run->fault == FaultOf::task &&
                 (state == AttemptState::succeeded || !run->is_reduce());
  }
  end.result.used_memory = end.result.peak_memory = slot.fate.memory;
  end.result.past_memory_limit = run->past_memory_limit && state == AttemptState::failed;
  end.result.missing = run->missing;
  end.result.requeued = run->requeued;
  end.result.command_started = run->fault == FaultOf::task && run->has_begun();
  if (state == AttemptState::failed) end.result.fault = run->fault;
  world_.after({}, peer_.process, [this, run, end = std::move(end)]() mutable {
    if (run->is_map() && run->end == AttemptState::succeeded) keep_output(run);
    end.result.served_at = run->served_at;
    report_end(*run, end);
    if (end.uploading) upload(run);
    advance_soon();
  });
}

void Machine::rename(const Slot& slot) {
  slot.run->rename_failed = slot.fate.rename_fails;
  if (const auto length = std::exchange(freeze_before_rename_, std::nullopt)) {
    world_.trace(name(), "FAULT freezes before a rename ({} ms)", *length / 1ms);
    world_.count(Fault::frozen_before_rename);
    pause(*length);
  }
  world_.after(world_.random.spread(100us, 100ms), peer_.process, [this, run = slot.run] {
    const bool removed = std::ranges::any_of(all_, [&run](const Machine& machine) {
      return machine.removed_drafts_.contains({run->order.store, run->order.launch.id});
    });
    world_.trace(name(), "{} the file of #{}", removed ? "MISSES" : "RENAMES",
                 raw(run->order.launch.id));
    world_.count(Fault::stale_rename, removed);
    world_.count(Fault::rename_failed, run->rename_failed);
    run->rename_failed |= removed;
    if (!run->rename_failed) witness_.on_rename(*run);
    core_->on_committed(run->order.id, run->rename_failed ? "no space left" : "", now());
    advance_soon();
  });
}

}  // namespace muster::sim
