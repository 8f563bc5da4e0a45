/// A program's way to a Muster cluster: plain methods over the jobtracker's protocols.
/// Any thread may call them, and each blocks until it has its answer.
///
///     muster::JobClient client;
///     const auto job = client.submit_job({.spec = {.program = {.command = {"hostname"}}}});
///     client.wait_for_completion(job.id);
///     std::cout << client.get_output({.job = job.id}).data;
///
/// A call rides out a restart of the jobtracker. It throws `ipc::RemoteError` if the jobtracker
/// refuses the request (the types are in <muster/common/errors.h>), and another `ipc::Error` if it
/// stays out of reach, refuses the caller, or comes back with another store (`ErrorCode::fenced`).
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/admin_messages.h>
#include <muster/common/allocation_messages.h>
#include <muster/common/dashboard_protocol.h>
#include <muster/common/errors.h>
#include <muster/common/job_overview.h>
#include <muster/common/job_queries.h>
#include <muster/common/job_requests.h>
#include <muster/common/open_job_messages.h>
#include <muster/common/transfer_messages.h>
#include <muster/common/usage_messages.h>
#include <muster/common/user_messages.h>
#include <muster/ipc/errors.h>
#include <muster/ipc/reflection.h>

namespace muster {

class JobTrackerLink;

/// How far `JobClient::follow_results()` has come in a job. A plain value, which any client may
/// go on with.
struct ResultCursor {
  JobId job{};
  bool with_unstarted = true;  ///< Also give tasks that were killed or skipped before any launch.

  bool more = false;      ///< The next call has results at once.
  bool finished = false;  ///< The job has ended, and every end has been given.

  std::uint64_t next = 0;  ///< These two are the jobtracker's.
  std::vector<std::uint64_t> unstarted_seen;
};

class JobClient {
 public:
  /// A call that is on its way. Call this once, while its client lives, to wait for the reply.
  template <class Reply>
  using Pending = std::function<Reply()>;

  struct Options {
    /// These three find the cluster as `--dir`, `--access` and `--address` do. Left empty, they
    /// fall back on $MUSTER_ACCESS, $MUSTER_DIR and the default folder.
    std::string dir;
    std::string access_file;
    std::string address;

    /// How long to wait for the first answer. If not set, a jobtracker has one second to start
    /// listening and ten to answer.
    std::optional<Duration> connect_timeout;
    /// How long each later call waits for a jobtracker that has gone away.
    Duration reconnect_timeout = std::chrono::minutes{10};

    /// Told in a sentence when the jobtracker goes away and when it is back.
    std::function<void(std::string_view)> on_notice;
    /// If set, told of each call's way through the RPC library. Any thread may call these two.
    std::function<void(std::string_view)> on_trace;
  };

  /// Connects. Throws `ipc::Error`, or `std::runtime_error` for a bad address or access file.
  JobClient();
  explicit JobClient(Options options);
  JobClient(JobClient&& other) noexcept;
  JobClient& operator=(JobClient&& other) noexcept;
  ~JobClient();

  /// What the jobtracker said of itself and of the caller when this client connected.
  const ClusterStatus& get_cluster_status() const;

  /// Past `deadline`, calls no longer wait for a jobtracker that has gone away.
  void set_deadline(std::chrono::steady_clock::time_point deadline);

  /// Those of any number of SHA-256 hashes whose bytes must be sent before a job can name them.
  std::vector<std::string> find_missing_files(const std::vector<std::string>& sha256s);
  /// Sends one chunk. The reply says where the next must start.
  PutFileReply put_file(const PutFileRequest& request);
  /// The same without waiting, so that several chunks can be on their way.
  Pending<PutFileReply> begin_put_file(PutFileRequest request);

  /// Gives `job` the items that `source` passes to its argument, one by one. If they are many, they
  /// go to the jobtracker as they come, so they never have to be in memory together.
  void set_items(NewJob& job, const std::function<void(const std::function<void(Item)>&)>& source);

  /// Returns once the job is durable. `job.items` may be of any length. The job is made once,
  /// however often the call has to be repeated; with a `submit_key` that holds across programs too.
  SubmittedJob submit_job(NewJob job, std::string submit_key = {});
  /// The same for several jobs, all or none, which may depend on each other by name.
  std::vector<SubmittedJob> submit_workflow(SubmitWorkflowRequest workflow);

  /// Appends tasks to a job whose array is `open`, all or none, and returns once they are durable.
  /// `request.items` may be up to a million. They are added once, however often the call has to be
  /// repeated; with an `add_key` that holds across programs too.
  AddItemsReply add_items(AddItemsRequest request);
  /// The job takes no more items, and ends once its tasks have.
  void close_job(JobId job);
  JobTemplate get_job_template(JobId job);

  /// The caller's newest job of that name or, with no name, of all.
  std::optional<JobId> find_job(std::string name = {});
  /// The same, with the jobs of that name that have not ended.
  FindJobReply find_jobs(std::string name);
  /// All the caller's jobs of that name, oldest first.
  std::vector<JobId> find_jobs_by_name(std::string name);
  /// The caller's jobs that were submitted with this key.
  std::vector<JobId> find_jobs_by_key(std::string submit_key);
  JobStatus get_job_status(JobId job);
  /// Of any number of jobs, in their order, and in few round trips.
  std::vector<JobStatus> get_job_statuses(const std::vector<JobId>& jobs);
  JobStatus wait_for_job(const WaitForJobRequest& request);
  /// Waits for as long as the job takes.
  JobStatus wait_for_completion(JobId job);
  /// The next tasks that have ended, up to 1,000. Waits until there is one, the job has ended or
  /// `timeout` has passed. The job must have been submitted with `options.lists_every_end`.
  ///
  ///     for (muster::ResultCursor cursor{job.id}; !cursor.finished;) {
  ///       for (const auto& result : client.follow_results(cursor)) use(result);
  ///     }
  ///
  /// Each end comes once, also across a restart of the jobtracker, and a call costs what it
  /// returns, however large the job. After `retry_job()` a task comes again with its new end, and
  /// the same cursor goes on; an end that was retried before it was fetched never comes.
  std::vector<TaskResult> follow_results(ResultCursor& cursor,
                                         Duration timeout = std::chrono::minutes{1});
  Explanation explain(const ExplainRequest& request);
  JobOverview get_job_overview(const JobOverviewRequest& request);
  UsageReply get_usage(const UsageRequest& request = {});

  // These return a page at a time.
  ListJobsReply get_all_jobs(const ListJobsRequest& request = {});
  ListTasksReply get_tasks(const ListTasksRequest& request);
  /// Any number of pages, in few round trips.
  std::vector<ListTasksReply> get_task_pages(const std::vector<ListTasksRequest>& requests);
  GetResultsReply get_results(const GetResultsRequest& request);
  GetOutputReply get_output(const GetOutputRequest& request);
  Pending<GetOutputReply> begin_get_output(const GetOutputRequest& request);
  ListTrackersReply get_trackers(const ListTrackersRequest& request = {});
  TrackerTasksReply get_tracker_tasks(const TrackerTasksRequest& request);

  /// Where the jobtracker serves HTTP, and the caller's token for it: see DashboardRequest.
  DashboardAccess get_dashboard(const std::string& os_user = "");

  void kill_job(const KillJobRequest& request);
  /// Any number, in few commits. If one is refused, those before it are done, and later ones may
  /// be.
  void kill_jobs(const std::vector<KillJobRequest>& requests);
  /// Not repeated if its outcome is unknown, since the tasks might get the signal twice.
  SignalJobReply signal_job(const SignalJobRequest& request);
  /// Not repeated if its outcome is unknown, since the tasks might run once more than was asked.
  RetryJobReply retry_job(const RetryJobRequest& request);
  void update_job(const UpdateJobRequest& request);
  /// As kill_jobs().
  void update_jobs(const std::vector<UpdateJobRequest>& requests);
  /// Waits a few seconds for the job's task to take the piece, and returns whether it has.
  bool offer_input(const InputPiece& piece);
  /// Takes any number of jobs. Returns those that were not forgotten, each with the reason.
  std::vector<KeptJob> forget_jobs(const std::vector<JobId>& jobs);

  void drain(const DrainRequest& request);
  /// Hands `write` the bytes of a backup file, in order. They are of no use unless this returns.
  void backup(const std::function<void(std::string_view)>& write);
  /// Returns once the jobtracker has stopped listening.
  void shutdown(const ShutdownRequest& request = {});

  /// Tasktrackers on demand. One queue is added, however often the call has to be repeated.
  AddQueueReply add_queue(QueueSpec spec);
  std::vector<QueueStatus> get_queues();
  void remove_queue(std::uint64_t id);

  std::vector<UserStatus> get_users();
  /// These two make one key, however often the call has to be repeated.
  NewKeyReply add_user(const std::string& name, Role role = Role::user,
                       const std::string& os_user = {});
  NewKeyReply replace_key(const std::string& name);
  void set_user(const SetUserRequest& request);
  /// It is no error if there is no such user.
  void remove_user(const std::string& name);
  RefreshPolicyReply refresh_policy();

  std::vector<ipc::ProtocolDescription> list_protocols();
  /// Calls any method of the jobtracker by name, with JSON in and out. A protocol's bare name
  /// means its version 1, and `NAME.v2` its version 2.
  std::string call_json(std::string_view protocol, std::string_view method,
                        const std::string& arguments);

 private:
  std::unique_ptr<JobTrackerLink> link_;
};

}  // namespace muster
