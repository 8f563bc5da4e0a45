/// Turns stored records into the messages that callers get. What a job runs and what its tasks say
/// are left out for all but its owner and admins.
#pragma once

#include <algorithm>

#include <muster/common/job_queries.h>

#include "common/command/command_template.h"
#include "jobtracker/base/request.h"
#include "jobtracker/listings/failure_cause.h"
#include "jobtracker/records/task_numbering.h"
#include "jobtracker/store/read/store_reader.h"

namespace muster::jobtracker {

inline constexpr std::size_t most_bytes_of_page = 2 << 20;

inline std::size_t page_length(std::uint32_t asked) {
  return std::clamp<std::uint32_t>(asked, 1, 1000);
}

/// Throws Refusal if there is none.
StoredJob existing_job(StoreReader& store, JobId id);

/// JobStatus::reason.
std::string reason_of(const StoredJob& job, const User& user);

JobStatus job_view(const StoredJob& job, const User& user);

/// The accepted attempt, else the latest that has started; null if none has.
const AttemptRecord* attempt_to_show(const TaskRecord& task);

/// An empty one if the task has none. Valid until `items` is used again.
const Item& item_of(const JobDefinition& job, TaskIndex index, ItemCursor& items);

FailureCause cause_of_failure(const JobDefinition& job, const TaskRecord& task, ItemCursor& items);

/// The attempt must have started.
Duration elapsed_of(const AttemptRecord& attempt, Timestamp now);

/// Shows one job's tasks to one user. Lives on one thread, for one request.
class TaskViewer {
 public:
  /// Throws Refusal if there is no such job.
  TaskViewer(StoreReader& store, const User& user, JobId id);

  const StoredJob& job() const { return job_; }
  const TaskNumbering& numbering() const { return numbering_; }

  /// Makes one up for a task that has none. Throws Refusal if there is no such task.
  TaskRecord record_of(TaskNumber number);

  TaskStatus status(const TaskRecord& task);
  /// status() with only the attempt of attempt_to_show().
  TaskStatus brief_status(const TaskRecord& task);
  TaskResult result(const TaskRecord& task);
  std::vector<std::string> item_values(const TaskRecord& task);
  FailureCause cause(const TaskRecord& task);
  /// TaskStatus::command.
  std::string command(const TaskRecord& task);

 private:
  AttemptStatus attempt_view(const AttemptRecord& attempt, std::uint32_t number) const;

  StoreReader& store_;
  StoredJob job_;
  TaskNumbering numbering_;
  ItemCursor items_;
  std::optional<CommandTemplate> command_;
  bool sees_all_;
  Timestamp now_;
};

}  // namespace muster::jobtracker
