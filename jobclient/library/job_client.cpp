#include <algorithm>
#include <cstddef>
#include <iterator>
#include <thread>
#include <utility>

#include <unistd.h>

#include <muster/client/job_client.h>
#include <muster/common/admin_operations_protocol.h>
#include <muster/common/allocation_protocol.h>
#include <muster/common/backup_protocol.h>
#include <muster/common/job_submission_protocol.h>
#include <muster/common/monitoring_protocol.h>
#include <muster/common/refresh_authorization_policy_protocol.h>
#include <muster/common/transfer_protocol.h>
#include <muster/common/user_management_protocol.h>
#include <muster/ipc/proxy.h>

#include "common/job/job_check.h"
#include "common/os/random.h"
#include "common/os/user_namespace.h"
#include "common/protocol/message_size.h"
#include "common/protocol/protocol_name.h"
#include "common/protocol/version.h"
#include "common/text/usage_error.h"
#include "jobclient/library/item_upload.h"
#include "jobclient/library/jobtracker_link.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Effect = JobTrackerLink::Effect;
using Jobs = JobSubmissionProtocol;
using Admin = AdminOperationsProtocol;

constexpr std::size_t jobs_per_forget = 1000;
constexpr std::size_t hashes_per_find = 10'000;
constexpr std::size_t calls_under_way = 250;

template <class Protocol, class Signature>
Protocol* protocol_of(Signature Protocol::* method);

template <auto Method, class... Request>
auto call(JobTrackerLink& link, Effect effect, const Request&... request) {
  using Protocol = std::remove_pointer_t<decltype(protocol_of(Method))>;
  return link.call_with_retries(effect, [&](ipc::Target target) {
    return ipc::Proxy<Protocol>(link.service(), std::move(target))
        .template call<Method>(request...);
  });
}

/// Sends a transfer's call now. If that fails on the way, whoever waits for the reply repeats it.
template <auto Method, class Request>
auto begin_call(JobTrackerLink& link, Effect effect, Request request) {
  auto reply = ipc::Proxy<TransferProtocol>(link.service(), link.target()).async<Method>(request);
  return [&link, effect, request = std::move(request), reply = std::move(reply)]() mutable {
    try {
      return std::move(reply).get();
    } catch (const ipc::RemoteError&) {
      throw;
    } catch (const ipc::Error&) {
      return call<Method>(link, effect, request);
    }
  };
}

/// Calls without waiting for each reply, so that many requests share a round trip and a commit.
/// After a failure, which may mean that the jobtracker is busy, the rest go one at a time.
template <auto Method, class Reply, class Request>
std::vector<Reply> call_for_each(JobTrackerLink& link, Effect effect,
                                 const std::vector<Request>& requests) {
  std::vector<Reply> replies;
  replies.reserve(requests.size());
  std::size_t at_once = calls_under_way;
  const auto call_some = [&](ipc::Target target) {
    const ipc::Proxy<Jobs> proxy(link.service(), std::move(target));
    const std::size_t end = std::min(replies.size() + at_once, requests.size());
    std::vector<ipc::Future<Reply>> calls;
    for (std::size_t i = replies.size(); i < end; ++i) {
      calls.push_back(proxy.template async<Method>(requests[i]));
    }
    try {
      for (ipc::Future<Reply>& reply : calls) replies.push_back(std::move(reply).get());
    } catch (const ipc::Error&) {
      at_once = 1;
      throw;
    }
    return Empty{};
  };
  while (replies.size() < requests.size()) link.call_with_retries(effect, call_some);
  return replies;
}

ItemUpload::Send upload_by(JobTrackerLink& link) {
  return [&link](const UploadItemsRequest& piece) {
    return call<&Jobs::upload_items>(link, Effect::changes, piece);
  };
}

/// An older jobtracker would drop the fields that it does not know, and run something else.
void require_current_jobtracker(const ClusterStatus& cluster) {
  if (cluster.feature_level >= current_feature_level) return;
  throw ipc::RemoteError(errors::conflict,
                         "the jobtracker is of release " + cluster.version +
                             " and would ignore parts of this request; upgrade it to " +
                             std::string{version()});
}

/// Only we see the list and its job together.
void check_before_upload(const JobSpec& spec, const std::vector<Item>& items) {
  try {
    check_items(spec, items);
  } catch (const UsageError& error) {
    throw ipc::RemoteError(errors::invalid_request, error.what());
  }
}

/// Leaves the job's items in it if they fit in the call's `room`, and else uploads them.
void fit_items(JobTrackerLink& link, NewJob& job, std::size_t& room) {
  if (job.items.empty()) return;
  job.spec.array.items = job.items.size();
  const std::size_t bytes = estimated_size(job.items);
  if (bytes <= room) {
    room -= bytes;
    return;
  }
  check_before_upload(job.spec, job.items);
  ItemUpload upload(upload_by(link));
  for (Item& item : job.items) upload.add(std::move(item));
  upload.send();
  upload.finish(job);
}

std::string or_random_key(std::string key) { return key.empty() ? random_hex(16) : std::move(key); }

}  // namespace

JobClient::JobClient() : JobClient(Options{}) {}
JobClient::JobClient(Options options)
    : link_(std::make_unique<JobTrackerLink>(std::move(options))) {}
JobClient::JobClient(JobClient&& other) noexcept = default;
JobClient& JobClient::operator=(JobClient&& other) noexcept = default;
JobClient::~JobClient() = default;

const ClusterStatus& JobClient::get_cluster_status() const { return link_->cluster(); }

void JobClient::set_deadline(std::chrono::steady_clock::time_point deadline) {
  link_->set_deadline(deadline);
}

std::vector<std::string> JobClient::find_missing_files(const std::vector<std::string>& sha256s) {
  std::vector<std::string> missing;
  for (auto hash = sha256s.begin(); hash != sha256s.end();) {
    FindFilesRequest request;
    while (hash != sha256s.end() && request.sha256s.size() < hashes_per_find) {
      request.sha256s.push_back(*hash++);
    }
    auto reply = call<&TransferProtocol::find_files>(*link_, Effect::reads, request);
    std::ranges::move(reply.missing, std::back_inserter(missing));
  }
  return missing;
}

PutFileReply JobClient::put_file(const PutFileRequest& request) {
  return call<&TransferProtocol::put_file>(*link_, Effect::changes, request);
}

JobClient::Pending<PutFileReply> JobClient::begin_put_file(PutFileRequest request) {
  return begin_call<&TransferProtocol::put_file>(*link_, Effect::changes, std::move(request));
}

void JobClient::set_items(NewJob& job,
                          const std::function<void(const std::function<void(Item)>&)>& source) {
  ItemUpload upload(upload_by(*link_));
  source([&upload](Item item) { upload.add(std::move(item)); });
  upload.finish(job);
}

SubmittedJob JobClient::submit_job(NewJob job, std::string submit_key) {
  require_current_jobtracker(link_->cluster());
  std::size_t room = item_bytes_per_call;
  fit_items(*link_, job, room);
  const SubmitJobRequest request{.job = std::move(job),
                                 .submit_key = or_random_key(std::move(submit_key))};
  return call<&Jobs::submit_job>(*link_, Effect::changes, request);
}

std::vector<SubmittedJob> JobClient::submit_workflow(SubmitWorkflowRequest workflow) {
  require_current_jobtracker(link_->cluster());
  std::size_t room = item_bytes_per_call;
  for (NewJob& job : workflow.jobs) fit_items(*link_, job, room);
  workflow.submit_key = or_random_key(std::move(workflow.submit_key));
  return call<&Jobs::submit_workflow>(*link_, Effect::changes, workflow).jobs;
}

AddItemsReply JobClient::add_items(AddItemsRequest request) {
  if (needs_upload(request)) {
    JobTemplate job = get_job_template(request.job);
    job.array.fields = request.fields.value_or(job.array.fields);
    check_before_upload({.program = std::move(job.program), .array = job.array}, request.items);
    upload_items_of(request, upload_by(*link_));
  }
  request.add_key = or_random_key(std::move(request.add_key));
  return call<&Jobs::add_items>(*link_, Effect::changes, request);
}

void JobClient::close_job(JobId job) { add_items({.job = job, .close = true}); }

JobTemplate JobClient::get_job_template(JobId job) {
  return call<&Jobs::get_job_template>(*link_, Effect::reads, JobRequest{job});
}

std::optional<JobId> JobClient::find_job(std::string name) {
  return find_jobs(std::move(name)).job;
}

FindJobReply JobClient::find_jobs(std::string name) {
  return call<&Jobs::find_job>(*link_, Effect::reads, FindJobRequest{std::move(name)});
}

std::vector<JobId> JobClient::find_jobs_by_name(std::string name) {
  const FindJobRequest request{.name = std::move(name), .all = true};
  return call<&Jobs::find_job>(*link_, Effect::reads, request).named;
}

std::vector<JobId> JobClient::find_jobs_by_key(std::string submit_key) {
  const FindJobRequest request{.submit_key = std::move(submit_key)};
  return call<&Jobs::find_job>(*link_, Effect::reads, request).with_key;
}

JobStatus JobClient::get_job_status(JobId job) {
  return call<&Jobs::get_job_status>(*link_, Effect::reads, JobRequest{job});
}

std::vector<JobStatus> JobClient::get_job_statuses(const std::vector<JobId>& jobs) {
  std::vector<JobRequest> requests;
  requests.reserve(jobs.size());
  for (const JobId job : jobs) requests.push_back({job});
  return call_for_each<&Jobs::get_job_status, JobStatus>(*link_, Effect::reads, requests);
}

JobStatus JobClient::wait_for_job(const WaitForJobRequest& request) {
  // A repeated call waits only for what is left of the time.
  const auto end = JobTrackerLink::Clock::now() + std::min<Duration>(request.timeout, 1min);
  return link_->call_with_retries(Effect::reads, [&](ipc::Target target) {
    WaitForJobRequest rest = request;
    rest.timeout =
        std::max<Duration>(std::chrono::ceil<Duration>(end - JobTrackerLink::Clock::now()), 0s);
    return ipc::Proxy<Jobs>(link_->service(), std::move(target)).call<&Jobs::wait_for_job>(rest);
  });
}

JobStatus JobClient::wait_for_completion(JobId job) {
  for (;;) {
    JobStatus status = wait_for_job({.job = job, .timeout = 1min});
    if (has_ended(status.state)) return status;
  }
}

std::vector<TaskResult> JobClient::follow_results(ResultCursor& cursor, Duration timeout) {
  const auto start = JobTrackerLink::Clock::now();
  for (;;) {
    GetResultsRequest request{
        .job = cursor.job, .order = ResultOrder::every_end, .from = cursor.next};
    if (cursor.with_unstarted) request.unstarted_seen = cursor.unstarted_seen;
    GetResultsReply page = get_results(request);
    cursor.next = page.next;
    cursor.unstarted_seen = std::move(page.unstarted_seen);
    cursor.more = page.more;
    cursor.finished = has_ended(page.state) && !page.more;
    const auto left = timeout - std::chrono::ceil<Duration>(JobTrackerLink::Clock::now() - start);
    if (!page.results.empty() || cursor.finished || left <= 0s) return std::move(page.results);
    wait_for_job({.job = cursor.job, .revision = page.revision, .timeout = left});
  }
}

Explanation JobClient::explain(const ExplainRequest& request) {
  return call<&Jobs::explain>(*link_, Effect::reads, request);
}

UsageReply JobClient::get_usage(const UsageRequest& request) {
  return call<&Jobs::get_usage>(*link_, Effect::reads, request);
}

ListJobsReply JobClient::get_all_jobs(const ListJobsRequest& request) {
  if (request.filter != JobFilter{}) require_current_jobtracker(link_->cluster());
  return call<&Jobs::get_all_jobs>(*link_, Effect::reads, request);
}

ListTasksReply JobClient::get_tasks(const ListTasksRequest& request) {
  if (!request.cause.empty() || !request.item.empty()) require_current_jobtracker(link_->cluster());
  return call<&Jobs::get_tasks>(*link_, Effect::reads, request);
}

std::vector<ListTasksReply> JobClient::get_task_pages(
    const std::vector<ListTasksRequest>& requests) {
  return call_for_each<&Jobs::get_tasks, ListTasksReply>(*link_, Effect::reads, requests);
}

GetResultsReply JobClient::get_results(const GetResultsRequest& request) {
  if (request.state) require_current_jobtracker(link_->cluster());
  return call<&Jobs::get_results>(*link_, Effect::reads, request);
}

GetOutputReply JobClient::get_output(const GetOutputRequest& request) {
  return call<&TransferProtocol::get_output>(*link_, Effect::reads, request);
}

JobClient::Pending<GetOutputReply> JobClient::begin_get_output(const GetOutputRequest& request) {
  return begin_call<&TransferProtocol::get_output>(*link_, Effect::reads, request);
}

ListTrackersReply JobClient::get_trackers(const ListTrackersRequest& request) {
  return call<&Jobs::get_trackers>(*link_, Effect::reads, request);
}

TrackerTasksReply JobClient::get_tracker_tasks(const TrackerTasksRequest& request) {
  return call<&Jobs::get_tracker_tasks>(*link_, Effect::reads, request);
}

JobOverview JobClient::get_job_overview(const JobOverviewRequest& request) {
  return call<&MonitoringProtocol::get_job_overview>(*link_, Effect::reads, request);
}

DashboardAccess JobClient::get_dashboard(const std::string& os_user) {
  return call<&DashboardProtocol::get_dashboard>(
      *link_, Effect::reads, DashboardRequest{os_user, ::geteuid(), user_namespace_id()});
}

void JobClient::kill_job(const KillJobRequest& request) { kill_jobs({request}); }

void JobClient::kill_jobs(const std::vector<KillJobRequest>& requests) {
  for (const KillJobRequest& request : requests) {
    if (request.only_waiting || request.requeue) require_current_jobtracker(link_->cluster());
  }
  call_for_each<&Jobs::kill_job, Empty>(*link_, Effect::changes, requests);
}

SignalJobReply JobClient::signal_job(const SignalJobRequest& request) {
  return call<&Jobs::signal_job>(*link_, Effect::changes_each_time, request);
}

bool JobClient::offer_input(const InputPiece& piece) {
  return call<&Jobs::offer_input>(*link_, Effect::reads, piece).taken;
}

RetryJobReply JobClient::retry_job(const RetryJobRequest& request) {
  if (request.auto_memory || request.max_memory > 0) require_current_jobtracker(link_->cluster());
  return call<&Jobs::retry_job>(*link_, Effect::changes_each_time, request);
}

void JobClient::update_job(const UpdateJobRequest& request) { update_jobs({request}); }

void JobClient::update_jobs(const std::vector<UpdateJobRequest>& requests) {
  for (const UpdateJobRequest& request : requests) {
    if (request.time_limit || request.begin || request.needs || !request.notes.empty())
      require_current_jobtracker(link_->cluster());
  }
  call_for_each<&Jobs::update_job, Empty>(*link_, Effect::changes, requests);
}

std::vector<KeptJob> JobClient::forget_jobs(const std::vector<JobId>& jobs) {
  std::vector<KeptJob> kept;
  for (auto job = jobs.begin(); job != jobs.end();) {
    ForgetJobsRequest request;
    while (job != jobs.end() && request.jobs.size() < jobs_per_forget) {
      request.jobs.push_back(*job++);
    }
    auto reply = call<&Jobs::forget_jobs>(*link_, Effect::changes, request);
    std::ranges::move(reply.kept, std::back_inserter(kept));
  }
  return kept;
}

void JobClient::drain(const DrainRequest& request) {
  call<&Admin::drain>(*link_, Effect::changes, request);
}

void JobClient::backup(const std::function<void(std::string_view)>& write) {
  for (ReadBackupRequest request{.backup = random_number()};;) {
    const auto slice = call<&BackupProtocol::read_backup>(*link_, Effect::reads, request);
    write(slice.data);
    if (slice.complete) return;
    request.offset += slice.data.size();
  }
}

void JobClient::shutdown(const ShutdownRequest& request) {
  call<&Admin::shutdown>(*link_, Effect::changes_each_time, request);

  // Bounded, because a supervisor may start the next jobtracker before we see the gap.
  ipc::Target target = link_->target();
  if (!target.addresses.front().is_unix()) target.addresses.resize(1);  // The others may be silent.
  const ipc::Proxy<Admin> admin(link_->service(), std::move(target));
  for (const auto end = JobTrackerLink::Clock::now() + 30s; JobTrackerLink::Clock::now() < end;) {
    try {
      admin.get_protocol_version().get();
    } catch (const ipc::Error& error) {
      if (error.code() == ipc::ErrorCode::unreachable) return;
    }
    std::this_thread::sleep_for(10ms);
  }
}

AddQueueReply JobClient::add_queue(QueueSpec spec) {
  return call<&AllocationProtocol::add_queue>(*link_, Effect::changes,
                                              AddQueueRequest{std::move(spec), random_hex(16)});
}

std::vector<QueueStatus> JobClient::get_queues() {
  return call<&AllocationProtocol::get_queues>(*link_, Effect::reads, Empty{}).queues;
}

void JobClient::remove_queue(std::uint64_t id) {
  call<&AllocationProtocol::remove_queue>(*link_, Effect::changes, RemoveQueueRequest{id});
}

std::vector<UserStatus> JobClient::get_users() {
  return call<&UserManagementProtocol::get_users>(*link_, Effect::reads, Empty{}).users;
}

NewKeyReply JobClient::add_user(const std::string& name, Role role, const std::string& os_user) {
  if (!os_user.empty()) require_current_jobtracker(link_->cluster());
  return call<&UserManagementProtocol::add_user>(
      *link_, Effect::changes, AddUserRequest{name, role, random_hex(16), os_user});
}

NewKeyReply JobClient::replace_key(const std::string& name) {
  return call<&UserManagementProtocol::replace_key>(*link_, Effect::changes,
                                                    ReplaceKeyRequest{name, random_hex(16)});
}

void JobClient::set_user(const SetUserRequest& request) {
  call<&UserManagementProtocol::set_user>(*link_, Effect::changes, request);
}

void JobClient::remove_user(const std::string& name) {
  call<&UserManagementProtocol::remove_user>(*link_, Effect::changes, RemoveUserRequest{name});
}

RefreshPolicyReply JobClient::refresh_policy() {
  return call<&RefreshAuthorizationPolicyProtocol::refresh_policy>(*link_, Effect::changes,
                                                                   Empty{});
}

std::vector<ipc::ProtocolDescription> JobClient::list_protocols() {
  return call<&ipc::ReflectionProtocol::list_protocols>(*link_, Effect::reads).protocols;
}

std::string JobClient::call_json(std::string_view protocol, std::string_view method,
                                 const std::string& arguments) {
  return link_->call_with_retries(Effect::changes_each_time, [&](ipc::Target target) {
    return link_->service()
        .call_json(std::move(target), parse_protocol_name(protocol), method, arguments)
        .get();
  });
}

}  // namespace muster
