/// The scheduler as a state machine: requests, heartbeats and the time go in; transactions and
/// replies come out. It touches no socket, disk, thread or clock, so the daemon and the simulator
/// run the same code. One thread owns it. The files of operations/ implement it.
///
/// To drive it, call set_time() and then an input. After any number of those, call begin_round().
/// If that gives a Round, have the store carry it out, and then call end_round(). If the store
/// fails, drop the core and make a new one from what the store holds.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <muster/common/admin_messages.h>
#include <muster/common/cluster_metrics.h>
#include <muster/common/job_queries.h>
#include <muster/common/job_requests.h>
#include <muster/common/open_job_messages.h>
#include <muster/common/usage_messages.h>

#include "jobtracker/base/request.h"
#include "jobtracker/core/journal/settings.h"
#include "jobtracker/records/storage.h"
#include "jobtracker/records/tracker_load.h"

namespace muster::jobtracker {

struct Modules;

using LinkId = std::pair<SessionId, std::uint64_t>;

/// The live attempt on whose behalf a tasktracker calls.
struct CallingTask {
  User owner;  ///< With the role `user`, so that an admin's task reaches only her own jobs too.
  JobId job{};
  TaskNumber task = 0;
  LaunchId launch{};
  SessionId session{};
};

class Core {
 public:
  // recovery.cpp

  /// Goes on where the snapshot left off. A first start is the same, with an empty snapshot.
  Core(Settings settings, Snapshot snapshot, Now start);
  ~Core();

  // rounds.cpp

  void set_time(Now now);
  /// While the disk is full, nothing is launched and no tasktracker expires. Returns whether that
  /// is news.
  bool set_disk_full(bool full);
  Instant next_deadline() const;
  void on_deadline();
  /// Makes the decisions that are due. Nothing if a round is under way, or the store has no work.
  std::optional<Round> begin_round();
  /// Sends the round's replies.
  void end_round();
  /// Roughly how many replies end_round() will send.
  std::size_t replies_of_round() const;
  /// Whether the next round may have tasks to launch, even with no further input.
  bool placement_is_due() const;

  // submit.cpp, steering.cpp and retry.cpp

  void upload_items(const User& user, UploadItemsRequest request, Reply<UploadItemsReply> reply);
  void submit(User user, SubmitWorkflowRequest request, Reply<SubmitWorkflowReply> reply);
  void kill_job(User user, KillJobRequest request, Reply<Empty> reply);
  void signal_job(User user, SignalJobRequest request, Reply<SignalJobReply> reply);
  void update_job(User user, UpdateJobRequest request, Reply<Empty> reply);
  void forget_jobs(User user, ForgetJobsRequest request, Reply<ForgetJobsReply> reply);
  void retry_job(User user, RetryJobRequest request, Reply<RetryJobReply> reply);
  /// Calls `wake` once the store shows what the request waits for, or its time is up.
  void wait_for_job(const WaitForJobRequest& request, std::function<void()> wake);

  // add_items.cpp

  /// If a `task` calls, what an earlier attempt of it has added is not added again.
  void add_items(User user, std::optional<CallingTask> task, AddItemsRequest request,
                 Reply<AddItemsReply> reply);
  /// Throws Refusal unless the attempt is live on that session, which `caller` has registered.
  CallingTask calling_task(const User& caller, SessionId session, LaunchId launch) const;

  // registration.cpp, heartbeats.cpp and tracker_admin.cpp

  void register_tracker(const User& caller, RegisterRequest request, Reply<RegisterReply> reply);
  void heartbeat(const User& caller, Heartbeat request, Reply<HeartbeatReply> reply);
  /// Nobody waits any longer for the reply to a heartbeat of that link.
  void link_broke(const User& caller, SessionId session, std::uint64_t link);
  void drain(const DrainRequest& request, Reply<Empty> reply);
  /// Answers once they have all left, or have had long enough.
  void stop_trackers(Reply<Empty> reply);
  // transfers.cpp

  /// Sends `read` to the tasktracker, unless it has gone out on the present link already. Returns
  /// that link, or none while the tasktracker is out of touch. Throws Refusal if no answer can
  /// come. Of the read's owner only the name need be set.
  std::optional<LinkId> send_output_read(const std::string& name, OutputRead read,
                                         std::optional<LinkId> sent_on);
  /// These two refuse unless an attempt on one of the caller's tasktrackers needs the transfer.
  void allow_get_file(User caller, std::string sha256, Reply<Empty> reply);
  void allow_put_output(const User& caller, JobId job, LaunchId launch, bool discard) const;

  // user_changes.cpp

  /// All of them, in place of those that it knew.
  void set_users(const std::vector<UserStatus>& users);

  // explain.cpp and queries.cpp

  /// What an open job, or one of its open tasks, is doing or waiting for. Empty for any other.
  std::string explain_open(const User& user, JobId id, std::optional<TaskNumber> task) const;
  StoreId store() const;
  Now now() const;
  ListTrackersReply list_trackers(const User& user, const ListTrackersRequest& request) const;
  /// Throws Refusal if there is no such tasktracker.
  TrackerLoad tracker_load(const User& user, const TrackerTasksRequest& request) const;
  TrackerCounts count_trackers() const;
  /// How many tasktrackers have each value of that label. Personal ones do not count.
  std::map<std::string, std::size_t> count_trackers_by(const std::string& label) const;
  /// What its own time limit leaves the tasktracker, if it has one.
  std::optional<Duration> time_left(const std::string& tracker) const;
  std::optional<Registrant> registrant_of(const std::string& tracker) const;
  /// The session must be known.
  const Registrant& registrant_of(SessionId session) const;
  Backlog backlog() const;
  /// Since the cluster began, in order of user.
  std::vector<UserUsage> total_usage() const;
  /// Whether the job is in memory and has that task, and the user may kill it.
  bool accepts_kill(const User& user, const KillJobRequest& request) const;
  /// The live attempts that have been told to stop, whether or not that is stored yet.
  std::map<SessionId, std::vector<Kill>> ordered_kills() const;
  /// The present gauges, and the counts since the last call. Its cost does not grow with the load.
  ClusterMetrics take_metrics();
  /// For checking invariants.
  const Modules& modules() const { return *modules_; }

 private:
  std::unique_ptr<Modules> modules_;
};

}  // namespace muster::jobtracker
