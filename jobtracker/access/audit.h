/// The audit log. Every method by which a person changes something runs inside audited(), whether
/// the call came by RPC or by HTTP. For any thread.
#pragma once

#include <exception>
#include <string>

#include <muster/common/admin_messages.h>
#include <muster/common/job_requests.h>
#include <muster/common/open_job_messages.h>
#include <muster/common/user_messages.h>
#include <muster/ipc/future.h>

#include "jobtracker/access/users.h"

namespace muster::jobtracker {

// What a request asks for, in words. Never a command, an environment or a key.
std::string action_of(const SubmitWorkflowRequest& request);
std::string action_of(const AddItemsRequest& request);
std::string action_of(const KillJobRequest& request);
std::string action_of(const SignalJobRequest& request);
std::string action_of(const RetryJobRequest& request);
std::string action_of(const UpdateJobRequest& request);
std::string action_of(const ForgetJobsRequest& request);
std::string action_of(const DrainRequest& request);
std::string action_of(const ShutdownRequest& request);
std::string action_of(const AddUserRequest& request);
std::string action_of(const SetUserRequest& request);

// The outcome, in words.
std::string outcome_of(const SubmitWorkflowReply& reply);
std::string outcome_of(const ForgetJobsReply& reply);
std::string outcome_of(const RemoveUserReply& reply);
template <class Reply>
std::string outcome_of(const Reply& /*reply*/) {
  return "done";
}

/// One line of the log. It is created inside a method, and written by whichever thread learns the
/// outcome.
class AuditLine {
 public:
  explicit AuditLine(const std::string& action);

  void write(const std::string& outcome) const;
  void write_failure(const std::exception_ptr& failure) const;

 private:
  std::string start_;
};

/// Call it inside a method. Returns a Future of `change(caller)`, which returns a Reply or a Future
/// of one. The line is logged before the reply is sent. A caller that disconnects does not cancel
/// the change, so the line has the true outcome.
template <class Reply, class Change>
ipc::Future<Reply> audited(const Users& users, const std::string& action, Change change) {
  const User user = users.caller();
  const ipc::Promise<Reply> outcome;
  const ipc::Promise<Reply> answer;
  outcome.future().on_complete([answer, line = AuditLine(action)](const ipc::Future<Reply>& done) {
    done.error() ? line.write_failure(done.error()) : line.write(outcome_of(done.get()));
    answer.set_from([&done] { return done; });
  });
  outcome.set_from([&] { return change(user); });
  return answer.last_future();
}

}  // namespace muster::jobtracker
