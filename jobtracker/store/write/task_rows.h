/// How tasks are packed into the rows of their table. Writing a row costs several times as much as
/// encoding a task, so consecutive tasks of one commit share a row if all have just been launched
/// for the first time, or all have finally succeeded without output. Any other task has its own
/// row.
///
/// A row's `place` is the index of its last task, so `place >= N` begins with the row that holds
/// task N. `neighbours` is the number of its other tasks, and `record` is a list of them all.
///
/// A task that has many attempts keeps only the last few in its row. The others lie in pages of the
/// table `earlier_attempts`, which a commit leaves out unless they have changed.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jobtracker/records/records.h"
#include "jobtracker/store/sql/database.h"

namespace muster::jobtracker {

/// A Store owns it. It must see every write of a task, and is dropped if a commit fails.
class TaskWriter {
 public:
  explicit TaskWriter(Database& database);

  /// Inside a transaction. It reads nothing, so PostgreSQL is not waited for.
  void write(const std::vector<TaskRecord>& tasks);

 private:
  using Place = std::pair<JobId, TaskIndex>;

  struct Encoded {
    Place place;
    State state = State::pending;
    bool may_share = false;
    std::uint64_t end_order = 0;
    std::string bytes;
  };

  Encoded encode(const TaskRecord& task);
  /// Returns the task without them.
  TaskRecord write_earlier_attempts(TaskRecord task);
  void write_row(std::span<Encoded> tasks);

  Database& database_;
  /// The shared rows that will change, by their last task: when one of a row's tasks is written,
  /// the others must be too. So this is as large as there are launches that have not started.
  std::map<Place, std::vector<Encoded>> launched_;
  std::string buffer_;
};

}  // namespace muster::jobtracker
