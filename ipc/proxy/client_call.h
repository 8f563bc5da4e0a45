/// One call on the calling side, through all of its attempts: it decides when to fail over, to back
/// off, to repeat and to give up. One attempt is under way at a time, and whoever carries it (a
/// connection, a mailbox or a timer) holds the call and reports to it once, from any thread.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include <muster/ipc/detail/backoff.h>
#include <muster/ipc/detail/invoker.h>

#include "ipc/client/outgoing_call.h"

namespace muster::ipc {

class Call;

class ClientCall final : public OutgoingCall, public std::enable_shared_from_this<ClientCall> {
 public:
  ClientCall(std::shared_ptr<detail::Destination> destination,
             std::shared_ptr<const CallOptions> options, detail::Invocation invocation);
  ~ClientCall() override;

  void start();

  const detail::Invocation& invocation() const { return invocation_; }
  std::string describe() const;

  CallHeader header() const override;
  const Body& arguments() const override { return arguments_; }
  bool is_one_way() const override { return invocation_.method.one_way; }
  void on_started(const std::shared_ptr<ClientConnection>& connection, std::uint64_t id) override;
  void on_reply(std::string_view result) override;
  void on_sent_one_way() override;
  void on_failure(const Failure& failure) override;
  void on_goodbye() override;

  // For a call to a local endpoint.
  void on_local_result(detail::FutureState& result);

 private:
  void attempt();
  /// In local_call.cpp.
  void attempt_locally(Clock::time_point deadline);
  void cancel_attempt();
  /// Moves on to the next address. False if this round has tried them all.
  bool fail_over(const Failure& failure);
  void pause_then_attempt(Failure failure);
  void give_up(Failure failure);
  void trace(std::string_view stage) const;

  const std::shared_ptr<detail::Destination> destination_;
  const std::shared_ptr<const CallOptions> options_;
  const Body arguments_;  ///< Taken out of the invocation.
  const detail::Invocation invocation_;
  const Clock::time_point deadline_;

  std::size_t address_;
  std::size_t addresses_failed_ = 0;
  /// The errors of the addresses that have failed in this round.
  std::string earlier_errors_;
  /// Why a server that was reached in this round did not run the call.
  std::optional<ErrorCode> declined_;
  int retries_ = 0;
  int goodbyes_ = 0;
  detail::Backoff<Duration> backoff_;
  bool may_have_run_ = false;

  std::mutex attempt_mutex_;
  std::weak_ptr<ClientConnection> connection_;
  std::uint64_t id_ = 0;
  std::weak_ptr<Call> local_call_;
};

}  // namespace muster::ipc
