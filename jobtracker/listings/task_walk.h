/// The next tasks of a job in order: those that have a record, merged with those that have none.
/// It reads one page of records, so it may stop short of the job's end. For the listings' thread.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "jobtracker/store/read/store_reader.h"

namespace muster::jobtracker {

class TaskWalk {
 public:
  using Unrecorded = std::vector<std::pair<const IndexSet*, State>>;

  TaskWalk(StoreReader& store, const JobRecord& job, TaskIndex from, std::size_t limit,
           std::optional<State> state, Unrecorded unrecorded)
      : store_(store),
        job_(job.id),
        state_(state),
        position_(from),
        records_(store.tasks(job.id, from, limit, state)),
        unrecorded_(std::move(unrecorded)) {}

  std::optional<TaskRecord> next() {
    if (!records_.empty() && used_ == records_.size() && upcoming_record()) return std::nullopt;
    std::optional<TaskRecord> task = first_unrecorded();
    if (used_ < records_.size() && (!task || records_[used_].index < task->index)) {
      task = std::move(records_[used_++]);
    }
    if (task) position_ = task->index + 1;
    return task;
  }

  /// The index of the next task that has a record.
  std::optional<TaskIndex> upcoming_record() {
    if (used_ < records_.size()) return records_[used_].index;
    if (records_.empty()) return std::nullopt;
    const auto further = store_.tasks(job_, position_, 1, state_);
    if (!further.empty()) return further.front().index;
    records_.clear();
    return std::nullopt;
  }

  std::optional<TaskIndex> upcoming() {
    const auto recorded = upcoming_record();
    const auto other = first_unrecorded();
    return other && (!recorded || other->index < *recorded) ? other->index : recorded;
  }

 private:
  std::optional<TaskRecord> first_unrecorded() const {
    std::optional<TaskRecord> first;
    for (const auto& [indices, state] : unrecorded_) {
      const auto index = indices->first_from(position_);
      if (index && (!first || *index < first->index)) first = TaskRecord{job_, *index, state};
    }
    return first;
  }

  StoreReader& store_;
  JobId job_;
  std::optional<State> state_;
  TaskIndex position_;
  std::vector<TaskRecord> records_;
  std::size_t used_ = 0;
  Unrecorded unrecorded_;
};

}  // namespace muster::jobtracker
