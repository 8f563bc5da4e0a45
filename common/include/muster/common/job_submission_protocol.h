/// How clients submit, watch and steer jobs. A method that changes anything answers only once the
/// change is durable. Refusals are RemoteErrors of a type in errors.h.
///
/// The jobtracker's fencing token is its StoreId: a caller that sends it with each call cannot
/// mistake a job of a restored store for the one that it knew by the same id.
#pragma once

#include <muster/common/errors.h>
#include <muster/common/job_queries.h>
#include <muster/common/job_requests.h>
#include <muster/common/job_status.h>
#include <muster/common/open_job_messages.h>
#include <muster/common/usage_messages.h>
#include <muster/ipc/protocol.h>

namespace muster {

struct JobSubmissionProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"JobSubmissionProtocol", 1};

  virtual ClusterStatus get_cluster_status(Empty request) = 0;
  virtual ListTrackersReply get_trackers(ListTrackersRequest request) = 0;
  virtual ipc::Future<TrackerTasksReply> get_tracker_tasks(TrackerTasksRequest request) = 0;

  /// A proxy may repeat these calls, which is safe only with a submit key: always send one.
  virtual ipc::Future<UploadItemsReply> upload_items(UploadItemsRequest request) = 0;
  virtual ipc::Future<SubmittedJob> submit_job(SubmitJobRequest request) = 0;
  virtual ipc::Future<SubmitWorkflowReply> submit_workflow(SubmitWorkflowRequest request) = 0;
  /// Likewise with an add key.
  virtual ipc::Future<AddItemsReply> add_items(AddItemsRequest request) = 0;
  virtual ipc::Future<JobTemplate> get_job_template(JobRequest request) = 0;

  virtual ipc::Future<FindJobReply> find_job(FindJobRequest request) = 0;
  virtual ipc::Future<JobStatus> get_job_status(JobRequest request) = 0;
  virtual ipc::Future<ListJobsReply> get_all_jobs(ListJobsRequest request) = 0;
  virtual ipc::Future<JobStatus> wait_for_job(WaitForJobRequest request) = 0;
  virtual ipc::Future<ListTasksReply> get_tasks(ListTasksRequest request) = 0;
  virtual ipc::Future<GetResultsReply> get_results(GetResultsRequest request) = 0;
  virtual ipc::Future<Explanation> explain(ExplainRequest request) = 0;
  virtual ipc::Future<UsageReply> get_usage(UsageRequest request) = 0;

  virtual ipc::Future<Empty> kill_job(KillJobRequest request) = 0;
  virtual ipc::Future<SignalJobReply> signal_job(SignalJobRequest request) = 0;
  virtual ipc::Future<RetryJobReply> retry_job(RetryJobRequest request) = 0;
  virtual ipc::Future<Empty> update_job(UpdateJobRequest request) = 0;
  virtual ipc::Future<ForgetJobsReply> forget_jobs(ForgetJobsRequest request) = 0;
  /// Answers within a few seconds.
  virtual ipc::Future<OfferInputReply> offer_input(InputPiece piece) = 0;

  // All but signal_job, and retry_job: a task could fail again between two tries, and then run a
  // third time.
  using Self = JobSubmissionProtocol;
  using Idempotent =
      ipc::Methods<&Self::get_cluster_status, &Self::get_trackers, &Self::upload_items,
                   &Self::submit_job, &Self::submit_workflow, &Self::find_job,
                   &Self::get_job_status, &Self::get_all_jobs, &Self::wait_for_job,
                   &Self::get_tasks, &Self::get_results, &Self::explain, &Self::kill_job,
                   &Self::update_job, &Self::forget_jobs, &Self::get_usage, &Self::add_items,
                   &Self::get_job_template, &Self::offer_input, &Self::get_tracker_tasks>;
};
BOOST_DESCRIBE_STRUCT(JobSubmissionProtocol, (ipc::VersionedProtocol),
                      (get_cluster_status, get_trackers, upload_items, submit_job, submit_workflow,
                       find_job, get_job_status, get_all_jobs, wait_for_job, get_tasks, get_results,
                       explain, kill_job, retry_job, update_job, forget_jobs, get_usage, add_items,
                       get_job_template, signal_job, offer_input, get_tracker_tasks))

}  // namespace muster
