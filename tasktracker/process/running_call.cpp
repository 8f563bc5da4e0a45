// The part of a RunningAttempt that is particular to a call. It is over when its worker has
// replied. Any other end takes the worker with it, and then it ends as a command does.
#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/process/process_tree.h"
#include "tasktracker/process/running_attempt.h"

namespace muster::tasktracker {
namespace {

/// A call's time limit counts from when its worker is ready. For that it has at least this long.
constexpr Duration least_time_to_start = std::chrono::minutes{10};
constexpr Duration worker_measure_period = std::chrono::milliseconds{20};

std::string_view last_line(std::string_view text) {
  text = trim(text);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

void RunningAttempt::start_call(const TaskSetup& task, Instant now) {
  Worker& worker = worker_.value();
  call_result_.emplace(Stream::collected, file_prefix_);
  output_.swap_pipes(worker.pipes());
  leader_ = worker.process();
  if (!worker.is_ready()) time_limit_.start(now, least_time_to_start);
  worker.send(task);
}

void RunningAttempt::on_worker_readable(Instant now) {
  try {
    while (!reply_) {
      std::optional<CallReply> reply = worker_.value().receive(call_result_.value());
      if (!reply) return;
      on_reply(std::move(*reply), now);
    }
  } catch (const std::exception& error) {
    fail(error);
    worker_.value().hang_up();
  }
}

void RunningAttempt::on_reply(CallReply reply, Instant now) {
  if (reply.outcome == CallOutcome::ready) {
    return time_limit_.start(now);
  }
  reply_ = std::move(reply);
  call_result_.value().close();
  measure_worker(now);
  if (kill_at_ || reply_->outcome == CallOutcome::cannot_serve) {
    kill_at_ = now;
    worker_.value().hang_up();
  } else {
    over_ = true;
  }
}

void RunningAttempt::measure_worker(Instant now) {
  Worker::Memory& memory = worker_.value().memory;
  if (now - memory.measured >= worker_measure_period) {
    memory_.sample(now);
    memory = {now, resident_memory(with_descendants(children_of(::getpid()))),
              take_peak_memory(worker_.value().process())};
    if (memory_.exceeded()) end(Ending::memory_limit, {}, now);
  }
  result_.peak_memory = memory.peak;
}

void RunningAttempt::conclude_call() {
  Worker& worker = worker_.value();
  const bool was_ready = worker.is_ready();
  if (leader_ != 0 && !kill_at_) {
    result_.cpu_time += worker.take_cpu_time();
    output_.swap_pipes(worker.pipes());
  } else {
    result_.cpu_time = std::max(result_.cpu_time - worker.cpu_time_taken(), Duration{});
    worker_.reset();
  }

  if (!reply_ || ending_ != Ending::by_itself) {
    call_result_.value().drop_spool();
    call_result_.emplace(Stream::collected, file_prefix_);
  }
  if (ending_ != Ending::by_itself) return;
  if (reply_) {
    result_.exit_code = reply_->outcome == CallOutcome::returned ? 0 : 1;
    result_.signal.reset();
    result_.error = std::move(reply_->error);
    result_.command_started = reply_->outcome <= CallOutcome::raised;
    if (reply_->outcome == CallOutcome::cannot_start) result_.fault = FaultOf::machine_for_task;
    if (reply_->outcome == CallOutcome::cannot_serve) result_.fault = FaultOf::machine_for_job;
  } else if (!was_ready && result_.signal != "SIGKILL" && result_.signal != "SIGTERM") {
    ending_ = Ending::worker_exited;
    result_.error =
        fmt::format("its worker ended before it was ready: {}",
                    result_.signal.value_or(printable(last_line(output_.stderr_tail()))));
    result_.command_started = false;
    result_.fault = FaultOf::machine_for_job;
  } else if (result_.exit_code == 0) {
    ending_ = Ending::worker_exited;
    result_.error = "its worker exited in the middle of the call";
  }
}

}  // namespace muster::tasktracker
