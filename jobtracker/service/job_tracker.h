/// The jobtracker as its callers see it: one Endpoint that implements the protocols of clients,
/// admins and tasktrackers. Each method hands its request to the core or, if it only looks, to the
/// listings' thread, and returns at once. lead() owns it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <muster/common/admin_operations_protocol.h>
#include <muster/common/job_submission_protocol.h>
#include <muster/ipc/endpoint.h>

#include "common/protocol/inter_tracker_protocol.h"
#include "jobtracker/access/users.h"
#include "jobtracker/listings/name_index.h"
#include "jobtracker/service/core_driver.h"
#include "jobtracker/service/input_relay.h"
#include "jobtracker/service/urgent_kills.h"

namespace muster::jobtracker {

class JobTracker final : public ipc::Endpoint,
                         public JobSubmissionProtocol,
                         public InterTrackerProtocol,
                         public AdminOperationsProtocol {
 public:
  struct Options {
    Settings core;
    ipc::QueueLimits queue;
    std::function<void()> on_shutdown;
    std::function<void(const std::string& reason)> on_damage;
  };

  JobTracker(ipc::RpcService& service, StoreThread& store, const Users& users, Options options);
  ~JobTracker() override { stop(); }

  /// The methods that any thread may run, so that they need not wait for the core's.
  static std::vector<std::string> pure_listings() {
    return {"get_cluster_status", "find_job",  "get_job_status",
            "get_all_jobs",       "get_tasks", "get_results"};
  }

  ClusterStatus get_cluster_status(Empty request) override;
  ListTrackersReply get_trackers(ListTrackersRequest request) override;
  ipc::Future<TrackerTasksReply> get_tracker_tasks(TrackerTasksRequest request) override;
  ipc::Future<UploadItemsReply> upload_items(UploadItemsRequest request) override;
  ipc::Future<SubmittedJob> submit_job(SubmitJobRequest request) override;
  ipc::Future<SubmitWorkflowReply> submit_workflow(SubmitWorkflowRequest request) override;
  ipc::Future<AddItemsReply> add_items(AddItemsRequest request) override;
  ipc::Future<JobTemplate> get_job_template(JobRequest request) override;
  ipc::Future<FindJobReply> find_job(FindJobRequest request) override;
  ipc::Future<JobStatus> get_job_status(JobRequest request) override;
  ipc::Future<ListJobsReply> get_all_jobs(ListJobsRequest request) override;
  ipc::Future<JobStatus> wait_for_job(WaitForJobRequest request) override;
  ipc::Future<ListTasksReply> get_tasks(ListTasksRequest request) override;
  ipc::Future<GetResultsReply> get_results(GetResultsRequest request) override;
  ipc::Future<Explanation> explain(ExplainRequest request) override;
  ipc::Future<UsageReply> get_usage(UsageRequest request) override;
  ipc::Future<Empty> kill_job(KillJobRequest request) override;
  ipc::Future<SignalJobReply> signal_job(SignalJobRequest request) override;
  ipc::Future<RetryJobReply> retry_job(RetryJobRequest request) override;
  ipc::Future<Empty> update_job(UpdateJobRequest request) override;
  ipc::Future<ForgetJobsReply> forget_jobs(ForgetJobsRequest request) override;
  ipc::Future<OfferInputReply> offer_input(InputPiece piece) override;

  ipc::Future<RegisterReply> register_tracker(RegisterRequest request) override;
  ipc::Future<HeartbeatReply> heartbeat(Heartbeat request) override;
  GetKillsReply get_kills(GetKillsRequest request) override;
  ipc::Future<TaskCallReply> relay_task_call(RelayedCall request) override;

  ipc::Future<Empty> shutdown(ShutdownRequest request) override;
  ipc::Future<Empty> drain(DrainRequest request) override;

  /// Core::allow_get_file(), for any thread.
  ipc::Future<Empty> allow_get_file(User caller, std::string sha256);

  /// A Future of `query(CoreDriver&)`, which runs on the main thread. For any thread.
  template <class Query>
  auto with_driver(Query query) {
    return call_async([this, query = std::move(query)] { return query(driver_); });
  }

 private:
  void on_start() override;
  void on_stop() override { driver_.stop(); }
  void after_batch() override;

  /// Throws ipc::Unavailable while the disk is full.
  Core& core_with_room();

  /// A Future of `change()`, which runs on this thread once the files are known to be the user's.
  /// They cannot be deleted until it is answered.
  template <class Change>
  std::invoke_result_t<Change> with_files(const User& user, std::vector<std::string> hashes,
                                          Change change);

  // These serve both a user and her tasks.
  ipc::Future<FindJobReply> find_job_of(User user, FindJobRequest request);
  ipc::Future<JobTemplate> get_job_template_for(User user, JobId job);
  ipc::Future<UploadItemsReply> upload_items_of(const User& user, UploadItemsRequest request);
  ipc::Future<AddItemsReply> add_items_of(const User& user, std::optional<CallingTask> task,
                                          AddItemsRequest request);

  StoreThread& store_;
  const Users& users_;
  /// Shared with the listings, which may outlive this.
  std::shared_ptr<NameIndex> names_ = std::make_shared<NameIndex>();
  CoreDriver driver_;
  UrgentKills urgent_kills_;
  InputRelay inputs_{*this};
  std::function<void()> on_shutdown_;
  StoreId identity_{};
};

}  // namespace muster::jobtracker
