/// Builds the parts of a JobOverview from a job's tasks. Plain values, which do not use the store.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <muster/common/job_overview.h>

#include "jobtracker/listings/failure_cause.h"
#include "jobtracker/records/records.h"
#include "jobtracker/records/task_numbering.h"

namespace muster::jobtracker {

/// Counts every task as succeeded until it is marked otherwise.
class TaskMap {
 public:
  TaskMap(const TaskNumbering& numbering, std::uint64_t most_buckets);

  /// A task that is marked twice is counted twice, as far as its bucket has tasks.
  void mark(TaskIndex begin, TaskIndex end, State state);

  const std::vector<TaskBucket>& buckets() const { return buckets_; }
  const TaskCounts& totals() const { return totals_; }

 private:
  std::uint64_t width_;
  std::vector<TaskBucket> buckets_;
  TaskCounts totals_;
};

class Timeline {
 public:
  void add(TaskNumber number, const TaskRecord& task, Timestamp now);
  void move_into(JobOverview& overview);

 private:
  std::map<std::string, std::vector<TimelineAttempt>> rows_;
  std::uint64_t attempts_ = 0;
  std::uint64_t left_out_ = 0;
};

DurationHistogram histogram_of(std::vector<Duration> durations);

class FailureGroups {
 public:
  /// Call it in order of task number.
  void add(TaskNumber number, const AttemptResult& result, const FailureCause& cause);
  void move_into(JobOverview& overview);

 private:
  std::map<std::string, FailureGroup> groups_;
};

}  // namespace muster::jobtracker
