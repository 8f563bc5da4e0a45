/// The requests and replies of JobSubmissionProtocol that make or change jobs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/empty.h>
#include <muster/common/ids.h>
#include <muster/common/job_spec.h>
#include <muster/ipc/fields.h>

namespace muster {

/// Items that do not fit in one call go ahead of their job, in order, a few MiB at a time.
/// A list that no job claims is deleted after a day.
struct UploadItemsRequest {
  ItemListId list{};        ///< None starts a list.
  std::uint64_t first = 0;  ///< How many items went before these.
  std::vector<Item> items;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(list) & BOOST_NVP(first) & BOOST_NVP(items);
  }
};

struct UploadItemsReply {
  ItemListId list{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(list);
  }
};

struct NewJob {
  JobSpec spec;
  std::vector<Item> items;  ///< All of them, unless they were uploaded as `item_list`.
  ItemListId item_list{};
  bool shares_env = false;  ///< Its program's `env` is laid over that of its workflow.

  /// Its `env` is the submitter's whole environment and not a choice, so a repeated submit with
  /// the same key may bring another.
  bool env_is_inherited = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(spec) & BOOST_NVP(items) & BOOST_NVP(item_list) & BOOST_NVP(shares_env) &
        BOOST_NVP(env_is_inherited);
  }
};

struct SubmitJobRequest {
  NewJob job;
  std::string submit_key;  ///< The same user and key get the same job. Empty: always a new one.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(submit_key);
  }
};

struct SubmittedJob {
  JobId id{};
  std::string name;
  std::string warning;  ///< Set if no tasktracker of the cluster could ever run the job.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(name) & BOOST_NVP(warning);
  }
};

/// Several jobs, all or none, that may depend on each other by name.
struct SubmitWorkflowRequest {
  std::vector<NewJob> jobs;
  std::string submit_key;
  std::vector<std::string> env;  ///< Sent and stored once, for all the jobs that share it.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(jobs) & BOOST_NVP(submit_key) & BOOST_NVP(env);
  }
};

struct SubmitWorkflowReply {
  std::vector<SubmittedJob> jobs;  ///< In the request's order.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(jobs);
  }
};

/// Jobs and tasks that have already ended are not changed.
struct KillJobRequest {
  JobId job{};
  std::optional<TaskNumber> task;            ///< None: the whole job.
  Duration grace = std::chrono::seconds{5};  ///< Between SIGTERM and SIGKILL.
  /// Leaves alone the tasks that a tasktracker has, and an open job stays open.
  bool only_waiting = false;
  bool requeue = false;  ///< Stops only the tasks that run, and these run again at no cost.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(task) & BOOST_NVP(grace) & BOOST_NVP(only_waiting) &
        BOOST_NVP(requeue);
  }
};

/// Sends a signal to the first process of each running task, and changes nothing else.
struct SignalJobRequest {
  JobId job{};
  std::optional<TaskNumber> task;  ///< None: the whole job.
  std::string signal;              ///< "SIGUSR1".
  std::string program;             ///< As in TimeWarning.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(task) & BOOST_NVP(signal) & BOOST_NVP(program);
  }
};

struct SignalJobReply {
  std::uint64_t sent = 0;
  std::uint64_t missed = 0;  ///< Running tasks whose tasktracker is out of touch, or too old.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(sent) & BOOST_NVP(missed);
  }
};

/// A piece of a stream from a client to the one task of the caller's job, which reads it through
/// its tasktracker. The jobtracker only holds the call, and stores nothing.
struct InputPiece {
  JobId job{};
  std::uint64_t offset = 0;
  std::string data;  ///< At most 64 KiB. None ends the stream.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(offset) & BOOST_NVP(data);
  }
};

struct OfferInputReply {
  bool taken = false;  ///< The task has asked for what follows. Otherwise offer the piece again.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(taken);
  }
};

struct RetryJobRequest {
  JobId job{};
  std::optional<TaskNumber> task;       ///< None: each failed, killed and skipped task.
  std::optional<std::uint64_t> memory;  ///< These two replace the job's own.
  std::optional<Duration> time_limit;
  std::uint64_t max_memory = 0;  ///< With `memory`, these two replace those of JobOptions.
  bool auto_memory = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(task) & BOOST_NVP(memory) & BOOST_NVP(time_limit) &
        BOOST_NVP(max_memory) & BOOST_NVP(auto_memory);
  }
};

struct RetryJobReply {
  std::uint64_t tasks = 0;        ///< How many of the job's tasks wait again.
  std::vector<JobId> dependents;  ///< Jobs that were skipped because of it, and wait again.
  bool resumed = false;  ///< The job had been stopped before it had all its tasks, and goes on.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tasks) & BOOST_NVP(dependents) & BOOST_NVP(resumed);
  }
};

/// What a job's tasks ask of a machine from their next start on. As in JobOptions; fields that are
/// not set stay as they are.
struct NeedsUpdate {
  std::optional<std::uint32_t> cpus;
  bool all_cpus = false;  ///< With `cpus`.
  std::optional<std::uint64_t> memory;
  std::uint64_t max_memory = 0;  ///< These two with `memory`.
  bool auto_memory = false;
  std::map<std::string, double> resources;  ///< Whole units, or a share. 0 drops the need.
  std::optional<std::uint32_t> nodes;       ///< Only for a job that has `nodes`.
  std::optional<std::map<std::string, std::string>> require;
  std::optional<std::vector<std::string>> on;
  std::optional<std::vector<std::string>> not_on;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(cpus) & BOOST_NVP(all_cpus) & BOOST_NVP(memory) & BOOST_NVP(max_memory) &
        BOOST_NVP(auto_memory) & BOOST_NVP(resources) & BOOST_NVP(nodes) & BOOST_NVP(require) &
        BOOST_NVP(on) & BOOST_NVP(not_on);
  }
};

/// Fields that are not set stay as they are.
struct UpdateJobRequest {
  JobId job{};
  std::optional<bool> hold;
  std::optional<std::int32_t> priority;
  std::optional<std::uint64_t> max_running;  ///< 0 lifts the cap.
  std::optional<Duration> time_limit;        ///< Also for attempts that run. 0 lifts it.
  std::optional<Timestamp> begin;
  std::optional<NeedsUpdate> needs;
  std::map<std::string, std::string> notes;  ///< Laid over the job's.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(hold) & BOOST_NVP(priority) & BOOST_NVP(max_running) &
        BOOST_NVP(time_limit) & BOOST_NVP(begin) & BOOST_NVP(needs) & BOOST_NVP(notes);
  }
};

/// At most 1,000 jobs. Each is forgotten unless the reply says why it was kept. One that does not
/// exist counts as forgotten, so that the call is safe to repeat.
struct ForgetJobsRequest {
  std::vector<JobId> jobs;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(jobs);
  }
};

struct KeptJob {
  JobId job{};
  std::string error;  ///< One of `muster::errors`.
  std::string reason;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(error) & BOOST_NVP(reason);
  }
};

struct ForgetJobsReply {
  std::vector<KeptJob> kept;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(kept);
  }
};

}  // namespace muster
