// An attempt at a call to an endpoint of the same RpcService. It goes through the mailbox with no
// socket and no encoding, and is otherwise a Call like any other.
#include "ipc/base/time.h"
#include "ipc/proxy/client_call.h"
#include "ipc/server/call.h"
#include "ipc/server/mailbox.h"
#include "ipc/service/service_core.h"

namespace muster::ipc {
namespace {

class LocalCall final : public Call {
 public:
  /// The caller keeps the service alive.
  LocalCall(ServiceCore& service, std::shared_ptr<ClientCall> caller, Clock::time_point deadline)
      : Call(service.log,
             {service.local_caller, service.client.id(), caller->header().fencing_token, deadline},
             Clock::now()),
        service_(service),
        caller_(std::move(caller)),
        reported_(caller_->is_one_way()) {}

  void start() {
    const std::string endpoint(caller_->header().endpoint);
    mailbox_ = service_.endpoints.find(endpoint);
    if (!mailbox_) {
      refuse(service_.dead_letter(endpoint, "has stopped or is unknown"));
      return;
    }
    if (!reported_ && context().deadline != never) {
      const std::lock_guard lock(report_mutex_);
      timer_ = service_.client.reactor()->schedule(context().deadline, [weak = weak_from_this()] {
        if (const auto self = weak.lock()) static_cast<LocalCall&>(*self).time_out();
      });
    }
    if (mailbox_->deliver(shared_from_this())) mailbox_->queue()->wake();
  }

 private:
  detail::Answer invoke() override {
    detail::AnyFuture result = caller_->invocation().run(mailbox_->endpoint());
    if (!result.valid()) throw std::logic_error("the method returned an empty Future");
    return {.later = std::move(result)};
  }

  void succeed(detail::Answer answer) override {
    if (claim_report()) caller_->on_local_result(*answer.later.state());
  }

  void fail(const Failure& failure) override {
    if (claim_report()) caller_->on_failure(failure);
  }

  std::string describe() const override { return "local: " + caller_->describe(); }

  void time_out() {
    if (!claim_report()) return;
    cancel();
    caller_->on_failure(
        {ErrorCode::timeout, "no answer from endpoint '" + mailbox_->name() + "' in time"});
  }

  /// The answer and the timer race; only the first is told to the caller.
  bool claim_report() {
    const std::lock_guard lock(report_mutex_);
    if (std::exchange(reported_, true)) return false;
    if (timer_) service_.client.reactor()->cancel(*timer_);
    return true;
  }

  ServiceCore& service_;
  const std::shared_ptr<ClientCall> caller_;
  std::shared_ptr<Mailbox> mailbox_;
  std::mutex report_mutex_;
  bool reported_;
  std::optional<TimerId> timer_;
};

}  // namespace

void ClientCall::attempt_locally(Clock::time_point deadline) {
  const auto call =
      std::make_shared<LocalCall>(*destination_->service, shared_from_this(), deadline);
  {
    const std::lock_guard lock(attempt_mutex_);
    local_call_ = call;
  }
  call->start();
  if (is_one_way()) on_sent_one_way();
}

}  // namespace muster::ipc
