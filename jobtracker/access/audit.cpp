#include "jobtracker/access/audit.h"

#include <algorithm>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

#include <muster/ipc/call_context.h>
#include <muster/ipc/errors.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "jobtracker/base/log.h"

namespace muster::jobtracker {
namespace {

/// No lower than the most jobs that one call may forget, so only a refused request is truncated.
constexpr std::size_t most_ids_in_line = 1000;

std::string job_or_task(JobId job, std::optional<TaskNumber> task) {
  return task ? fmt::format("task {}.{}", raw(job), *task) : fmt::format("job {}", raw(job));
}

}  // namespace

std::string action_of(const SubmitWorkflowRequest& request) {
  return request.jobs.size() == 1 ? "submit" : "submit " + plural(request.jobs.size(), "job");
}

std::string action_of(const AddItemsRequest& request) {
  const bool adds = !request.items.empty() || request.item_list != ItemListId{};
  const char* verb = !request.close ? "add to" : adds ? "add to and close" : "close";
  return fmt::format("{} job {}", verb, raw(request.job));
}

std::string action_of(const KillJobRequest& request) {
  if (request.requeue) return "requeue " + job_or_task(request.job, request.task);
  return (request.only_waiting ? "cancel what waits of " : "kill ") +
         job_or_task(request.job, request.task);
}

std::string action_of(const SignalJobRequest& request) {
  return fmt::format("signal {} with {}", job_or_task(request.job, request.task),
                     quote(request.signal));
}

std::string action_of(const RetryJobRequest& request) {
  std::string action = "retry " + job_or_task(request.job, request.task);
  if (request.memory) {
    action += " --memory " + (request.auto_memory ? "auto" : format_size(*request.memory));
    if (request.max_memory > 0) action += "-" + format_size(request.max_memory);
  }
  if (request.time_limit) action += " --time-limit " + format_duration(*request.time_limit);
  return action;
}

std::string action_of(const UpdateJobRequest& request) {
  const char* verb = "set";
  if (request.hold) verb = *request.hold ? "hold" : "release";
  std::string action = fmt::format("{} job {}", verb, raw(request.job));
  if (request.priority) action += fmt::format(" --priority {}", *request.priority);
  if (request.max_running) action += fmt::format(" --max-running {}", *request.max_running);
  if (request.time_limit) action += " --time-limit " + format_duration(*request.time_limit);
  if (request.begin) action += ", its begin";
  if (request.needs) action += ", its needs";
  if (!request.notes.empty()) action += ", its notes";
  return action;
}

std::string action_of(const ForgetJobsRequest& request) {
  std::string action = request.jobs.size() == 1 ? "forget job" : "forget jobs";
  for (std::size_t i = 0; i < request.jobs.size() && i < most_ids_in_line; ++i) {
    action += fmt::format(" {}", raw(request.jobs[i]));
  }
  return action;
}

std::string action_of(const DrainRequest& request) {
  return (request.drain ? "drain " : "undrain ") + quote(request.tracker);
}

std::string action_of(const ShutdownRequest& request) {
  return request.trackers ? "shutdown --trackers" : "shutdown";
}

std::string action_of(const AddUserRequest& request) {
  return fmt::format("add-user {} --role {}{}", quote(request.name),
                     boost::describe::enum_to_string(request.role, "?"),
                     request.os_user.empty() ? "" : " --os-user " + quote(request.os_user));
}

std::string action_of(const SetUserRequest& request) {
  std::string action = "set-user " + quote(request.name);
  if (request.os_user) {
    action += " --os-user " + (request.os_user->empty() ? "none" : quote(*request.os_user));
  }
  for (const auto& [option, limit] :
       {std::pair("max-cpus", request.max_cpus), std::pair("max-gpus", request.max_gpus),
        std::pair("max-stored", request.max_stored)}) {
    if (!limit) continue;
    action += fmt::format(" --{} {}", option,
                          *limit == SetUserRequest::no_limit ? "none" : std::to_string(*limit));
  }
  return action;
}

std::string outcome_of(const SubmitWorkflowReply& reply) {
  if (reply.jobs.empty()) return "done";
  const SubmittedJob& first = reply.jobs.front();
  if (reply.jobs.size() == 1) {
    return fmt::format("done, job {} {}", raw(first.id), quote(first.name));
  }
  const auto [lowest, highest] = std::ranges::minmax(reply.jobs, {}, &SubmittedJob::id);
  return fmt::format("done, jobs {} to {}", raw(lowest.id), raw(highest.id));
}

std::string outcome_of(const ForgetJobsReply& reply) {
  std::string outcome = reply.kept.empty() ? "done" : "kept";
  for (const KeptJob& kept : reply.kept) outcome += fmt::format(" {}", raw(kept.job));
  return outcome;
}

std::string outcome_of(const RemoveUserReply& reply) {
  return reply.existed ? "done" : "there is no such user";
}

AuditLine::AuditLine(const std::string& action) {
  const ipc::Caller& caller = ipc::current_call().caller;
  start_ =
      fmt::format("audit: {} at {}: {}: ", caller.identity,
                  caller.address.is_unix() ? "the socket" : caller.address.to_string(), action);
}

void AuditLine::write(const std::string& outcome) const { log(Severity::info, start_ + outcome); }

void AuditLine::write_failure(const std::exception_ptr& failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const ipc::Unavailable&) {  // NOLINT(bugprone-empty-catch): the caller retries.
  } catch (const ipc::RemoteError& refusal) {
    // The reason for an invalid request may quote the command.
    const bool invalid = refusal.type() == errors::invalid_request;
    write(invalid ? "refused as invalid" : "refused: " + refusal.message());
  } catch (const std::exception& error) {
    write(fmt::format("outcome unknown: {}", error.what()));
  }
}

}  // namespace muster::jobtracker
