/// The requests and replies of JobSubmissionProtocol that change nothing. Long answers come in
/// pages: a reply's `next`, while it is set, goes into the next request.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/job_status.h>
#include <muster/ipc/fields.h>

namespace muster {

struct JobRequest {
  JobId job{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job);
  }
};

struct FindJobRequest {
  std::string name;        ///< The caller's newest job of this name; empty for the newest of all.
  std::string submit_key;  ///< If set, the reply has only `with_key`.
  bool all = false;        ///< The reply also has `named`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(submit_key) & BOOST_NVP(all);
  }
};

struct FindJobReply {
  std::optional<JobId> job;

  /// For a name: the caller's jobs of that name that have not ended; and the oldest of those with
  /// every later job of that name. Both ascend.
  std::vector<JobId> unfinished;
  std::vector<JobId> since_unfinished;

  std::vector<JobId> with_key;  ///< The caller's jobs that were submitted with that key.
  std::vector<JobId> named;     ///< All the caller's jobs of that name, ascending.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(unfinished) & BOOST_NVP(since_unfinished) & BOOST_NVP(with_key) &
        BOOST_NVP(named);
  }
};

/// A job is selected if it meets all the fields that are set.
struct JobFilter {
  std::string name;  ///< A shell pattern for the whole name, as in "align-*".
  std::string user;
  std::string contains;  ///< Text in its name or its user's, whatever the case of ASCII letters.
  std::vector<State> states;
  std::optional<Duration> submitted_within;
  JobId down_to{};  ///< The lowest id.

  bool operator==(const JobFilter&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(user) & BOOST_NVP(contains) & BOOST_NVP(states) &
        BOOST_NVP(submitted_within) & BOOST_NVP(down_to);
  }
};

struct ListJobsRequest {
  std::uint32_t limit = 50;   ///< A page holds at most 1,000.
  std::optional<JobId> from;  ///< Jobs come newest first, from this id down.
  std::optional<State> state;
  /// Instead of `state`: the jobs that have ended since then. They come in the order of their ends,
  /// and of those that ended at this very time, from the id `from` up.
  std::optional<Timestamp> ended_since;
  /// Instead of both. One call searches for only so long, so a page may be short, or even empty,
  /// and still have a `next`.
  JobFilter filter;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(limit) & BOOST_NVP(from) & BOOST_NVP(state) & BOOST_NVP(ended_since) &
        BOOST_NVP(filter);
  }
};

struct ListJobsReply {
  std::vector<JobStatus> jobs;
  std::optional<JobId> next;
  Timestamp now;                        ///< By the clock that dated the jobs.
  std::optional<Timestamp> next_ended;  ///< With `next`, the next request's `ended_since`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(jobs) & BOOST_NVP(next) & BOOST_NVP(now) & BOOST_NVP(next_ended);
  }
};

/// Answered when the job has ended, or has changed, or the timeout has passed.
struct WaitForJobRequest {
  JobId job{};
  std::optional<std::uint64_t> revision;        ///< The one last seen. None: wait for the end.
  Duration timeout = std::chrono::seconds{10};  ///< At most a minute.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(revision) & BOOST_NVP(timeout);
  }
};

struct ListTasksRequest {
  JobId job{};
  TaskNumber from = 0;         ///< Tasks come in order, from this number up.
  std::uint32_t limit = 1000;  ///< A page holds at most 1,000, and fewer if they are large.
  std::optional<State> state;
  /// Tasks that were never sent to a tasktracker come only as ranges, with the page `from` 0.
  bool unsent_as_ranges = false;
  /// Only the failed tasks with this `FailureGroup::cause`. A page may then be short, or even
  /// empty, and still have a `next`.
  std::string cause;
  bool with_commands = false;  ///< Fills in `TaskStatus::command`.
  /// Only the tasks whose item has this text, whatever the case of ASCII letters. A page may be
  /// short, as with `cause`. Tasks of a range have no such item.
  std::string item;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(from) & BOOST_NVP(limit) & BOOST_NVP(state) &
        BOOST_NVP(unsent_as_ranges) & BOOST_NVP(cause) & BOOST_NVP(with_commands) & BOOST_NVP(item);
  }
};

struct UnsentTasks {
  State state = State::pending;
  std::vector<TaskRange> ranges;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(state) & BOOST_NVP(ranges);
  }
};

struct ListTasksReply {
  std::vector<TaskStatus> tasks;
  std::optional<TaskNumber> next;
  std::vector<UnsentTasks> unsent;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tasks) & BOOST_NVP(next) & BOOST_NVP(unsent);
  }
};

/// A task with the output of its accepted attempt, else of its latest.
struct TaskResult {
  TaskStatus status;

  /// Set if the attempt has ended and the stream is small, as it mostly is. Otherwise the bytes
  /// come from `TransferProtocol::get_output`.
  std::optional<std::string> stdout_data;
  std::optional<std::string> stderr_data;

  std::vector<std::string> values;  ///< The item's. Only for `every_task` and `every_end`.
  std::optional<std::string> collected_data;  ///< As `stdout_data`, for a job that has `calls`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(status) & BOOST_NVP(stdout_data) & BOOST_NVP(stderr_data) & BOOST_NVP(values) &
        BOOST_NVP(collected_data);
  }
};

enum class ResultOrder : std::uint8_t {
  by_task,  ///< Every task that has been sent to a tasktracker or waits; `from` is a task number.
  by_end,   ///< Tasks that ran and failed or wrote output, as they ended; `from` starts at 0.
  every_task,  ///< As `by_task`, with the tasks that have not been sent too.
  every_end,   ///< As `by_end`, with silent successes too. The job needs `lists_every_end`.
};
BOOST_DESCRIBE_ENUM(ResultOrder, by_task, by_end, every_task, every_end)

struct GetResultsRequest {
  JobId job{};
  ResultOrder order = ResultOrder::by_task;
  std::uint64_t from = 0;
  std::uint32_t limit = 1000;

  /// For `every_end`: if set, tasks that were killed or skipped before they were ever sent come
  /// too. It is empty at first, and then that of the last reply.
  std::optional<std::vector<std::uint64_t>> unstarted_seen;
  std::optional<State> state;  ///< For `by_task`: only the tasks in this state.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(order) & BOOST_NVP(from) & BOOST_NVP(limit) &
        BOOST_NVP(unstarted_seen) & BOOST_NVP(state);
  }
};

/// A page by task passes over tasks that ended without ever being sent, and stops after the first
/// one that still waits to be sent: so a job of a hundred million tasks costs only what has run.
struct GetResultsReply {
  std::vector<TaskResult> results;
  std::uint64_t next = 0;        ///< Where to go on, now or after the job has changed.
  bool more = false;             ///< Whether going on right now would give more.
  State state = State::pending;  ///< The job's, at the same moment.
  std::uint64_t revision = 0;
  std::vector<std::string> fields;            ///< The job's `ArraySpec::fields`, for `every_task`.
  std::vector<std::uint64_t> unstarted_seen;  ///< Only for the next request.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(results) & BOOST_NVP(next) & BOOST_NVP(more) & BOOST_NVP(state) &
        BOOST_NVP(revision) & BOOST_NVP(fields) & BOOST_NVP(unstarted_seen);
  }
};

struct ExplainRequest {
  JobId job{};
  std::optional<TaskNumber> task;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(task);
  }
};

struct Explanation {
  JobId job{};
  std::optional<TaskNumber> task;
  State state = State::pending;
  std::string reason;                 ///< In plain words: why it waits, or why it ended as it did.
  std::optional<TaskStatus> failure;  ///< The failed task that the reason speaks of.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(task) & BOOST_NVP(state) & BOOST_NVP(reason) &
        BOOST_NVP(failure);
  }
};

struct ListTrackersRequest {
  std::string from;  ///< Tasktrackers come in order of name, from this one on, 1,000 a page.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(from);
  }
};

struct ListTrackersReply {
  std::vector<TrackerStatus> trackers;
  std::optional<std::string> next;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(trackers) & BOOST_NVP(next);
  }
};

struct TrackerTasksRequest {
  std::string tracker;
  std::uint64_t from = 0;      ///< 0, or the last reply's `next`.
  std::uint32_t limit = 1000;  ///< A page holds at most 1,000.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tracker) & BOOST_NVP(from) & BOOST_NVP(limit);
  }
};

struct TaskOfJob {
  JobId job{};
  std::string job_name;
  std::string user;
  TaskStatus task;  ///< With only the attempt that runs on the tasktracker.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(job_name) & BOOST_NVP(user) & BOOST_NVP(task);
  }
};

/// One tasktracker, and the tasks that run on it, in the order of their launches.
struct TrackerTasksReply {
  TrackerStatus tracker;
  std::vector<TaskOfJob> tasks;
  std::optional<std::uint64_t> next;
  /// The attempts whose results it has yet to hand over, whether they have started or not.
  std::uint64_t held = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tracker) & BOOST_NVP(tasks) & BOOST_NVP(next) & BOOST_NVP(held);
  }
};

}  // namespace muster
