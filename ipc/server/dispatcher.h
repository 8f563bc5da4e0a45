/// Takes an encoded call from wherever it came, through routing and authorization, to the thread
/// that runs it, and counts it. The Server and its connections share it; any thread may use it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "ipc/server/call_queue.h"
#include "ipc/server/router.h"
#include "ipc/transport/body.h"

namespace muster::ipc {

class Dispatcher;

/// Where calls came from, and where their answers go: a connection, or Server::call_json().
class Origin {
 public:
  virtual ~Origin() = default;
  /// Each call that is not one-way gets one of these, from any thread.
  virtual void reply(std::uint64_t id, const Body& result) = 0;
  virtual void reply(std::uint64_t id, const Failure& failure) = 0;

  std::shared_ptr<Dispatcher> dispatcher;
  Caller caller;
  Engine engine = Engine::binary;
};

/// A call whose arguments are encoded. They are decoded on the thread that runs it, except that
/// JSON, which is slow to parse, is kept from an Endpoint's one thread by the Decoder.
class EncodedCall final : public Call {
 public:
  /// The frame's payload is the arguments.
  EncodedCall(std::shared_ptr<Origin> origin, const Frame& frame, const CallHeader& header,
              Clock::time_point arrival);

  /// The Decoder's step: decodes the arguments, and hands the call on to its Endpoint.
  void decode_and_deliver();
  /// For the thread that has dispatched it.
  bool is_long_poll() const { return route_ && route_->long_poll; }

 private:
  friend class Dispatcher;

  void decode();
  detail::Answer invoke() override;
  void succeed(detail::Answer answer) override;
  void fail(const Failure& failure) override;
  void record_times(Duration queued, Duration running) override;
  std::string describe() const override;
  void send_result(const Body& result);

  const std::shared_ptr<Origin> origin_;
  const std::uint64_t id_;
  const bool wants_answer_;
  Body encoded_;
  detail::AnyArguments arguments_{nullptr, nullptr};
  std::shared_ptr<Route> route_;
};

class Dispatcher {
 public:
  Dispatcher(std::shared_ptr<ServiceCore> service, Authorizer authorizer,
             std::shared_ptr<CallQueue> handler_queue, std::shared_ptr<CallQueue> decoder_queue);

  /// Refuses the call, or runs it here, or queues it. In the last case it returns the queue, which
  /// the caller must wake.
  [[nodiscard]] std::shared_ptr<CallQueue> dispatch(const std::shared_ptr<EncodedCall>& call,
                                                    const CallHeader& header);

  /// Refuses all later calls.
  void stop_admitting() { draining_ = true; }
  /// After that, waits until the earlier ones have been answered.
  void wait_until_drained(Clock::time_point deadline);

  Router& router() { return router_; }
  ServiceCore& service() const { return *service_; }
  std::uint64_t calls_in_flight() const { return in_flight_; }

 private:
  friend class EncodedCall;

  std::optional<Failure> admit(EncodedCall& call, const CallHeader& header) const;
  void count_answered();

  const std::shared_ptr<ServiceCore> service_;
  const Authorizer authorizer_;
  const std::shared_ptr<CallQueue> handler_queue_;
  const std::shared_ptr<CallQueue> decoder_queue_;
  Router router_;
  std::atomic<std::uint64_t> in_flight_ = 0;
  std::atomic<bool> draining_ = false;
  std::mutex drain_mutex_;
  std::condition_variable drained_;
};

}  // namespace muster::ipc
