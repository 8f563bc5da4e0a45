/// One job at a glance, in a reply whose size does not grow with the job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/job_status.h>

namespace muster {

struct JobOverviewRequest {
  JobId job{};
  std::uint32_t buckets = 2000;  ///< The most that the map may have; from 1 to 2000.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(buckets);
  }
};

/// The job's tasks with numbers from `first` to `last`. All buckets but the last hold equally many.
struct TaskBucket {
  TaskNumber first = 0;
  TaskNumber last = 0;
  TaskCounts tasks;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(first) & BOOST_NVP(last) & BOOST_NVP(tasks);
  }
};

struct TimelineAttempt {
  TaskNumber task = 0;
  std::uint32_t attempt = 0;
  AttemptState state = AttemptState::running;
  Timestamp started;
  Duration elapsed{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(task) & BOOST_NVP(attempt) & BOOST_NVP(state) & BOOST_NVP(started) &
        BOOST_NVP(elapsed);
  }
};

struct TimelineRow {
  std::string tracker;
  std::vector<TimelineAttempt> attempts;  ///< By their start. They overlap if it has several CPUs.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tracker) & BOOST_NVP(attempts);
  }
};

struct DurationBin {
  Duration from{};
  Duration to{};  ///< Not included.
  std::uint64_t tasks = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(from) & BOOST_NVP(to) & BOOST_NVP(tasks);
  }
};

/// Of the accepted attempts of tasks that succeeded or failed.
struct DurationHistogram {
  std::uint64_t tasks = 0;  ///< How many tasks were measured. With none, the rest is empty.
  Duration shortest{};
  Duration median{};
  Duration percentile_95{};
  Duration longest{};
  bool logarithmic = false;       ///< The bins grow by a factor, as the durations lie far apart.
  std::vector<DurationBin> bins;  ///< At most 24, with no gaps.
  Duration mean{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(tasks) & BOOST_NVP(shortest) & BOOST_NVP(median) & BOOST_NVP(percentile_95) &
        BOOST_NVP(longest) & BOOST_NVP(logarithmic) & BOOST_NVP(bins) & BOOST_NVP(mean);
  }
};

/// Failed tasks with the same exit code and signal, whose errors and messages differ only in
/// names, numbers and the tasks' items.
struct FailureGroup {
  std::optional<std::int32_t> exit_code;
  std::optional<std::string> signal;
  std::string error;        ///< The error of task `example`.
  std::uint64_t tasks = 0;  ///< How many of the examined tasks.
  TaskNumber example = 0;   ///< The first of them.
  std::string message;      ///< The line of that task's stderr that says what went wrong, if any.
  std::string cause;        ///< Names the group, for `ListTasksRequest::cause`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(exit_code) & BOOST_NVP(signal) & BOOST_NVP(error) & BOOST_NVP(tasks) &
        BOOST_NVP(example) & BOOST_NVP(message) & BOOST_NVP(cause);
  }
};

struct JobOverview {
  JobId job{};
  std::uint64_t revision = 0;  ///< As in JobStatus. The overview changes only when it does.
  Timestamp taken;             ///< A reply that was costly to make is cached for a while.
  TaskCounts tasks;

  std::vector<TaskBucket> map;  ///< Counts every task.
  /// False if tasks changed while a very large job was read, so that the map does not add up to
  /// `tasks`.
  bool map_exact = true;

  /// The timeline and the durations are computed from one in this many of the tasks that have been
  /// launched, spread evenly. It is 1, which means all, for up to 2000 of them.
  std::uint64_t sampled_one_in = 1;
  /// By name. It also has the first 500 running tasks, whether they are in the sample or not.
  std::vector<TimelineRow> timeline;
  std::uint64_t attempts_left_out = 0;  ///< Of the timeline: past 100 rows or 5000 attempts.
  DurationHistogram durations;

  /// All of `tasks.failed` if those are up to 2000, else a sample that is spread evenly.
  std::uint64_t failures_examined = 0;
  std::vector<FailureGroup> failures;  ///< The 20 largest groups, the largest first.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(revision) & BOOST_NVP(taken) & BOOST_NVP(tasks) &
        BOOST_NVP(map) & BOOST_NVP(map_exact) & BOOST_NVP(sampled_one_in) & BOOST_NVP(timeline) &
        BOOST_NVP(attempts_left_out) & BOOST_NVP(durations) & BOOST_NVP(failures_examined) &
        BOOST_NVP(failures);
  }
};

struct PipelineJob {
  JobId id{};
  std::string name;
  State state = State::pending;
  TaskCounts tasks;
  bool held = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(name) & BOOST_NVP(state) & BOOST_NVP(tasks) & BOOST_NVP(held);
  }
};

/// `child` waits for `parent`.
struct PipelineEdge {
  JobId parent{};
  JobId child{};
  DependencyKind kind = DependencyKind::after;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(parent) & BOOST_NVP(child) & BOOST_NVP(kind);
  }
};

/// A job and all that are joined to it by dependencies, in either direction. Forgotten jobs are
/// left out.
struct Pipeline {
  std::vector<PipelineJob> jobs;    ///< By id. At most 100: the nearest.
  std::vector<PipelineEdge> edges;  ///< Between those jobs.
  bool complete = true;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(jobs) & BOOST_NVP(edges) & BOOST_NVP(complete);
  }
};

}  // namespace muster
