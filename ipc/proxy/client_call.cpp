#include "ipc/proxy/client_call.h"

#include <random>

#include "ipc/base/time.h"
#include "ipc/client/client_connection.h"
#include "ipc/proxy/destination.h"
#include "ipc/server/call.h"

namespace muster::ipc {
namespace {

/// After this many, a server that keeps closing new connections counts as unavailable.
constexpr int max_goodbyes = 3;

}  // namespace

ClientCall::ClientCall(std::shared_ptr<detail::Destination> destination,
                       std::shared_ptr<const CallOptions> options, detail::Invocation invocation)
    : destination_(std::move(destination)),
      options_(std::move(options)),
      arguments_(std::exchange(invocation.arguments, {})),
      invocation_(std::move(invocation)),
      deadline_(time_after(options_->timeout)),
      address_(destination_->preferred),
      backoff_(std::min(options_->retry.first_pause, options_->retry.longest_pause)) {}

ClientCall::~ClientCall() {
  // A call is dropped unanswered only when a stopping service drops the timer of its next attempt.
  if (!invocation_.promise.done())
    invocation_.promise.set_error(to_exception(service_has_stopped()));
}

CallHeader ClientCall::header() const {
  return {.client_id = destination_->service->client.id(),
          .fencing_token = options_->fencing_token,
          .protocol = {destination_->protocol, destination_->version},
          .method = invocation_.method.name,
          .endpoint = destination_->endpoint};
}

std::string ClientCall::describe() const {
  return destination_->protocol + '.' + std::string(invocation_.method.name);
}

void ClientCall::trace(std::string_view stage) const {
  const Log& log = destination_->service->log;
  if (!log.tracing()) return;
  const std::string target = destination_->is_local()
                                 ? "endpoint '" + destination_->endpoint + "'"
                                 : destination_->keys[address_].address.to_string();
  log.write(LogLevel::trace, "client: " + describe() + " to " + target + ": " + std::string(stage));
}

void ClientCall::start() {
  const CallHeader call = header();
  const std::size_t size = call.encoded_size() + arguments_.bytes().size();
  const std::size_t limit = destination_->service->options.max_frame_bytes;
  if (std::max({call.protocol.name.size(), call.method.size(), call.endpoint.size()}) >
      max_name_bytes) {
    give_up({ErrorCode::bad_request, "a name in the call is longer than 255 bytes"});
  } else if (size > limit) {
    give_up({ErrorCode::bad_request, "the call of " + describe() +
                                         " is too large: " + FrameTooLarge(0, size, limit).what()});
  } else {
    invocation_.promise.on_cancel([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->cancel_attempt();
    });
    attempt();
  }
}

void ClientCall::attempt() {
  if (invocation_.promise.done()) return;
  trace("sending");
  const Duration timeout = options_->retry.attempt_timeout;
  const auto deadline = timeout == forever ? deadline_ : std::min(deadline_, time_after(timeout));
  const auto self = shared_from_this();
  if (destination_->service->client.stopped()) {
    give_up(service_has_stopped());
  } else if (destination_->is_local()) {
    attempt_locally(deadline);
  } else {
    auto connection = destination_->connection(address_, false);
    while (connection && !connection->start(self, deadline)) {
      destination_->service->client.forget(*connection);
      connection = destination_->connection(address_, true);
    }
    if (!connection) give_up(service_has_stopped());
  }
  if (invocation_.promise.cancelled()) cancel_attempt();
}

void ClientCall::on_started(const std::shared_ptr<ClientConnection>& connection, std::uint64_t id) {
  const std::lock_guard lock(attempt_mutex_);
  connection_ = connection;
  id_ = id;
}

void ClientCall::cancel_attempt() {
  std::unique_lock lock(attempt_mutex_);
  const auto connection = connection_.lock();
  const auto id = id_;
  const auto local_call = local_call_.lock();
  lock.unlock();
  if (connection) connection->cancel(id);
  if (local_call) local_call->cancel();
}

void ClientCall::on_reply(std::string_view result) {
  trace("answered");
  try {
    invocation_.decode(destination_->engine, result, *invocation_.promise.state());
  } catch (const DecodeError& error) {
    give_up({ErrorCode::bad_reply, "bad reply from " + describe() + ": " + error.what()});
  }
}

void ClientCall::on_local_result(detail::FutureState& result) {
  trace("answered");
  invocation_.transfer(result, *invocation_.promise.state());
}

void ClientCall::on_sent_one_way() {
  detail::store<void>(*invocation_.promise.state(), detail::Nothing{});
}

void ClientCall::on_goodbye() {
  if (++goodbyes_ <= max_goodbyes) {
    attempt();
  } else {
    goodbyes_ = 0;
    on_failure({ErrorCode::unavailable, "the server keeps closing new connections"});
  }
}

void ClientCall::on_failure(const Failure& failure) {
  trace("failed: " + failure.message);
  const Error error(failure.code, failure.message);
  const RetryPolicy& policy = options_->retry;
  const bool may_repeat = error.retryable() && Clock::now() < deadline_ &&
                          (error.not_executed() || invocation_.method.idempotent);
  may_have_run_ |= error.outcome_unknown();

  if (failure.code == ErrorCode::busy) {
    goodbyes_ = 0;
    const bool waits = may_repeat && policy.wait_while_busy;
    waits ? pause_then_attempt(failure) : give_up(failure);
    return;
  }
  const bool has_untried_address = error.retryable() && fail_over(failure);
  if (may_repeat && has_untried_address) {
    attempt();
    return;
  }

  Failure of_round = failure;
  if (error.retryable()) of_round.message = std::exchange(earlier_errors_, {});
  // An answer tells more than a dead address that happens to come after it.
  const auto declined = std::exchange(declined_, std::nullopt);
  if (declined && failure.code == ErrorCode::unreachable) of_round.code = *declined;
  if (may_repeat && retries_ < policy.retries) {
    ++retries_;
    pause_then_attempt(std::move(of_round));
  } else {
    give_up(std::move(of_round));
  }
}

bool ClientCall::fail_over(const Failure& failure) {
  // Two addresses of one server give the same answer.
  if (earlier_errors_.find(failure.message) == std::string::npos) {
    earlier_errors_ += (earlier_errors_.empty() ? "" : "; ") + failure.message;
  }
  if (failure.code == ErrorCode::unavailable || failure.code == ErrorCode::not_leader) {
    declined_ = failure.code;
  }
  const std::size_t count = destination_->keys.size();
  if (count < 2) return false;
  std::size_t failed = std::exchange(address_, (address_ + 1) % count);
  destination_->preferred.compare_exchange_strong(failed, address_);
  addresses_failed_ = (addresses_failed_ + 1) % count;
  return addresses_failed_ != 0;
}

void ClientCall::pause_then_attempt(Failure failure) {
  if (invocation_.promise.done()) return;
  const RetryPolicy& policy = options_->retry;
  Client& client = destination_->service->client;
  std::mt19937_64 random(client.id() ^ Clock::now().time_since_epoch().count());
  const auto due = std::min(deadline_, time_after(backoff_.with_jitter(random())));
  backoff_.grow(policy.longest_pause);
  if (policy.on_retry) policy.on_retry(Error(failure.code, failure.message));
  client.reactor()->schedule(due, [self = shared_from_this(), failure = std::move(failure)] {
    Clock::now() < self->deadline_ ? self->attempt() : self->give_up(failure);
  });
}

void ClientCall::give_up(Failure failure) {
  const Error error(failure.code, failure.message);
  if (may_have_run_ && error.not_executed() && error.retryable()) {
    failure.code = ErrorCode::connection_lost;  // "Not executed" is true of the last attempt alone.
  }
  invocation_.promise.set_error(to_exception(failure));
}

}  // namespace muster::ipc
