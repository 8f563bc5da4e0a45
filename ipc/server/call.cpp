#include "ipc/server/call.h"

namespace muster::ipc {
namespace {

thread_local const CallContext* context_of_running_call = nullptr;

}  // namespace

const CallContext& current_call() {
  if (context_of_running_call == nullptr) {
    throw std::logic_error("current_call() was used outside a served method");
  }
  return *context_of_running_call;
}

std::uint64_t Call::caller_key() const {
  const std::string& identity = context_.caller.identity;
  return identity.empty() ? context_.client_id : std::hash<std::string>{}(identity);
}

void Call::run(std::uint64_t fencing_token) {
  const auto start = Clock::now();
  if (const auto reason = reason_not_to_run(start, fencing_token)) {
    record_times(start - arrival_, {});
    fail(*reason);
    return;
  }

  trace("running");
  detail::Answer answer;
  std::exception_ptr exception;
  const CallContext* const outer = std::exchange(context_of_running_call, &context_);
  try {
    answer = invoke();
    if (answer.encode_later && !answer.later.valid()) {
      throw std::logic_error("the method returned an empty Future");
    }
  } catch (...) {
    exception = std::current_exception();
  }
  context_of_running_call = outer;
  record_times(start - arrival_, Clock::now() - start);

  if (exception) {
    fail(to_failure(exception));
  } else if (answer.later.valid() && !answer.later.ready()) {
    await(std::move(answer));
  } else {
    settle(std::move(answer));
  }
}

std::optional<Failure> Call::reason_not_to_run(Clock::time_point now, std::uint64_t token) const {
  if (cancelled_) return Failure{ErrorCode::cancelled, "the call was cancelled"};
  if (now >= context_.deadline) {
    return Failure{ErrorCode::expired, "the call's deadline passed while it was in the queue"};
  }
  if (token != 0 && context_.fencing_token != 0 && context_.fencing_token != token) {
    return Failure{ErrorCode::fenced, "the call's fencing token is not the endpoint's"};
  }
  return std::nullopt;
}

void Call::await(detail::Answer answer) {
  trace("will be answered later");
  const auto state = answer.later.state();
  {
    const std::lock_guard lock(mutex_);
    awaited_ = state;
  }
  state->on_ready(
      [self = shared_from_this(), answer = std::move(answer)] { self->settle(answer); });
  if (cancelled_) state->cancel();
}

void Call::settle(detail::Answer answer) {
  if (answer.later.valid() && answer.later.error()) {
    fail(to_failure(answer.later.error()));
  } else {
    succeed(std::move(answer));
  }
}

void Call::cancel() {
  cancelled_ = true;
  std::unique_lock lock(mutex_);
  const auto state = awaited_.lock();
  lock.unlock();
  if (state) state->cancel();
}

}  // namespace muster::ipc
