#include "ipc/server/dispatcher.h"

#include "ipc/base/time.h"
#include "ipc/server/handler_pool.h"
#include "ipc/server/mailbox.h"
#include "ipc/service/service_core.h"

namespace muster::ipc {
namespace {

constexpr std::size_t most_json_on_reader = 4 << 10;

Clock::time_point deadline_of(const CallHeader& header, Clock::time_point arrival) {
  if (header.milliseconds_left == 0) return never;
  return arrival + std::chrono::milliseconds(header.milliseconds_left);
}

std::string full_name_of(const Route& route) {
  return std::string(route.protocol.name) + '.' + std::string(route.method.info.name);
}

}  // namespace

EncodedCall::EncodedCall(std::shared_ptr<Origin> origin, const Frame& frame,
                         const CallHeader& header, Clock::time_point arrival)
    : Call(origin->dispatcher->service().log,
           {origin->caller, header.client_id, header.fencing_token, deadline_of(header, arrival)},
           arrival),
      origin_(std::move(origin)),
      id_(frame.id),
      wants_answer_(frame.kind == FrameKind::call),
      encoded_(frame) {
  claim.bytes = frame.payload.size();
  ++origin_->dispatcher->in_flight_;
}

void EncodedCall::decode() {
  const Body encoded = std::move(encoded_);
  arguments_ = route_->method.decode(origin_->engine, encoded.bytes());
}

void EncodedCall::decode_and_deliver() {
  try {
    if (!cancelled()) decode();
  } catch (...) {
    fail(to_failure(std::current_exception()));
    return;
  }
  if (route_->mailbox->deliver(shared_from_this())) route_->mailbox->queue()->wake();
}

detail::Answer EncodedCall::invoke() {
  if (!arguments_) decode();
  const auto arguments = std::move(arguments_);  // A held call does not keep them.
  return route_->method.serve(route_->object, origin_->engine, arguments.get());
}

void EncodedCall::succeed(detail::Answer answer) {
  if (answer.later.valid())
    answer.body = answer.encode_later(origin_->engine, *answer.later.state());
  send_result(Body(std::move(answer.body)));
}

void EncodedCall::send_result(const Body& result) {
  const std::size_t size = result.bytes().size();
  const std::size_t limit = origin_->dispatcher->service().options.max_frame_bytes;
  if (size > limit) {
    fail({ErrorCode::bad_reply, "the reply of " + full_name_of(*route_) +
                                    " is too large: " + FrameTooLarge(id_, size, limit).what()});
    return;
  }
  trace("answered");
  if (wants_answer_) origin_->reply(id_, result);
  origin_->dispatcher->count_answered();
}

void EncodedCall::fail(const Failure& failure) {
  trace("failed: " + failure.message);
  if (route_) ++route_->errors;
  if (wants_answer_) origin_->reply(id_, failure);
  origin_->dispatcher->count_answered();
}

void EncodedCall::record_times(Duration queued, Duration running) {
  route_->queue_time += queued.count();
  route_->handler_time += running.count();
  route_->latencies.add(queued + running);
}

std::string EncodedCall::describe() const {
  const Caller& caller = origin_->caller;
  return "server: " + (route_ ? full_name_of(*route_) : "call") + " #" + std::to_string(id_) +
         " from '" + caller.identity + "' at " + caller.address.to_string();
}

Dispatcher::Dispatcher(std::shared_ptr<ServiceCore> service, Authorizer authorizer,
                       std::shared_ptr<CallQueue> handler_queue,
                       std::shared_ptr<CallQueue> decoder_queue)
    : service_(std::move(service)),
      authorizer_(std::move(authorizer)),
      handler_queue_(std::move(handler_queue)),
      decoder_queue_(std::move(decoder_queue)),
      router_(*service_) {
  router_.add(detail::bind<ReflectionProtocol>(router_, {}));
}

std::shared_ptr<CallQueue> Dispatcher::dispatch(const std::shared_ptr<EncodedCall>& call,
                                                const CallHeader& header) {
  if (const auto refusal = admit(*call, header)) {
    call->refuse(*refusal);
    return nullptr;
  }
  const Route& route = *call->route_;
  const bool is_slow_to_parse =
      call->origin_->engine != Engine::binary && call->claim.bytes > most_json_on_reader;
  if (route.on_reader && !is_slow_to_parse) {
    route.mailbox ? route.mailbox->run_here(*call) : call->run(0);
    return nullptr;
  }
  call->claim.reserved = route.reserved;
  if (route.mailbox && call->origin_->engine == Engine::binary) {
    return route.mailbox->deliver(call) ? route.mailbox->queue() : nullptr;
  }

  call->trace(route.mailbox ? "to the decoder" : "to the call queue");
  const auto& queue = route.mailbox ? decoder_queue_ : handler_queue_;
  const auto admission = queue->try_push(call);
  if (admission == CallQueue::Admission::admitted) return queue;
  call->refuse(admission == CallQueue::Admission::full ? queue_is_full() : server_is_stopping());
  return nullptr;
}

std::optional<Failure> Dispatcher::admit(EncodedCall& call, const CallHeader& header) const {
  auto found = router_.find(header);
  auto* const not_served = std::get_if<Failure>(&found);
  if (not_served == nullptr) {
    call.route_ = std::get<std::shared_ptr<Route>>(std::move(found));
    ++call.route_->calls;
    call.trace("read");
  }

  if (draining_) return server_is_stopping();
  const std::string& identity = call.context().caller.identity;
  try {
    // Asked also about what is not served here, so that a standby can answer all calls.
    const bool allowed = !authorizer_ || authorizer_(identity, header.protocol.name, header.method);
    if (not_served != nullptr) return std::move(*not_served);
    if (allowed) return std::nullopt;
  } catch (const AccessDenied&) {
    return not_served != nullptr ? std::move(*not_served) : to_failure(std::current_exception());
  } catch (...) {
    return to_failure(std::current_exception());
  }
  return Failure{ErrorCode::access_denied,
                 "'" + identity + "' may not call " + full_name_of(*call.route_)};
}

void Dispatcher::count_answered() {
  if (--in_flight_ > 0 || !draining_) return;
  const std::lock_guard lock(drain_mutex_);
  drained_.notify_all();
}

void Dispatcher::wait_until_drained(Clock::time_point deadline) {
  std::unique_lock lock(drain_mutex_);
  drained_.wait_until(lock, deadline, [this] { return in_flight_ == 0; });
}

}  // namespace muster::ipc
