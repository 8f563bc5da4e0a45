/// Between a task's place in its job and the number by which users know it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <muster/common/job_spec.h>

#include "jobtracker/records/index_set.h"

namespace muster::jobtracker {

class TaskNumbering {
 public:
  /// `array` has passed check_job().
  explicit TaskNumbering(const ArraySpec& array);

  std::uint64_t size() const { return size_; }
  TaskNumber number(TaskIndex index) const;
  std::optional<TaskIndex> index(TaskNumber number) const;
  /// Of the first task whose number is at least `number`; size() if there is none.
  TaskIndex index_from(TaskNumber number) const;

  /// The numbers of those tasks, in order.
  std::vector<TaskRange> ranges(const IndexSet& tasks) const;

  /// Whether both have the same numbers, however their ranges were written.
  bool same_numbers(const TaskNumbering& other) const;

 private:
  struct Stretch {
    TaskIndex begin;
    TaskRange range;
  };

  std::vector<Stretch> stretches_;
  std::uint64_t size_ = 0;
};

}  // namespace muster::jobtracker
