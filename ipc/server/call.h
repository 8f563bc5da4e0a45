/// One call on the serving side, from its arrival to its one answer. A remote and a local call
/// differ only in how the method is invoked and where the answer goes. The queue holds it, then the
/// thread that runs it, then the Future that its method returned.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include <muster/ipc/call_context.h>
#include <muster/ipc/detail/dispatch.h>

#include "ipc/base/failure.h"
#include "ipc/base/log.h"

namespace muster::ipc {

class Call : public std::enable_shared_from_this<Call> {
 public:
  /// What it asks of a CallQueue.
  struct Claim {
    std::size_t bytes = 0;
    bool reserved = false;
  };

  virtual ~Call() = default;

  /// Invokes the method on this thread, unless the call is cancelled, late or fenced off.
  void run(std::uint64_t fencing_token);
  /// The answer, for a call that is not going to run.
  void refuse(const Failure& failure) { fail(failure); }
  /// Any thread, at any time.
  void cancel();
  bool cancelled() const { return cancelled_; }
  void trace(std::string_view stage) const {
    if (log_.tracing()) log_.write(LogLevel::trace, describe() + ": " + std::string(stage));
  }

  /// Calls with the same value share one turn in a queue: a user's, or else a client's.
  std::uint64_t caller_key() const;
  const CallContext& context() const { return context_; }

  Claim claim;

 protected:
  /// The subclass keeps `log` and the context's caller alive.
  Call(const Log& log, CallContext context, Clock::time_point arrival)
      : log_(log), context_(context), arrival_(arrival) {}

  virtual detail::Answer invoke() = 0;
  /// If the answer has a Future, that has its value.
  virtual void succeed(detail::Answer answer) = 0;
  virtual void fail(const Failure& failure) = 0;
  virtual void record_times(Duration /*queued*/, Duration /*running*/) {}
  virtual std::string describe() const = 0;

 private:
  std::optional<Failure> reason_not_to_run(Clock::time_point now, std::uint64_t token) const;
  void await(detail::Answer answer);
  void settle(detail::Answer answer);

  const Log& log_;
  const CallContext context_;
  const Clock::time_point arrival_;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::weak_ptr<detail::FutureState> awaited_;
};

}  // namespace muster::ipc
