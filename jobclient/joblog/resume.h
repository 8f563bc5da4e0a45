/// `--resume`: takes out of a job the tasks that a log has as succeeded. The others keep their
/// numbers. A plain value, with no I/O of its own.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "jobclient/input/job_input.h"
#include "jobclient/joblog/log_rows.h"

namespace muster::jobclient {

class Successes {
 public:
  using Success = std::pair<TaskKey, TaskNumber>;

  struct Resumed {
    std::uint64_t left_out = 0;
    bool all = false;  ///< Then the draft is as it was, and is not to be submitted.
  };

  /// `rows` are in the log's order. A later failure undoes a success.
  explicit Successes(std::vector<LogRow> rows);

  /// `job` describes `draft`. Throws UsageError if the rest needs more ranges than a job may have.
  Resumed leave_out(const LoggedJob& job, JobDraft& draft) const;

 private:
  std::vector<TaskNumber> done_items(const LoggedJob& job, const Items& items) const;
  std::vector<TaskNumber> done_indices(const LoggedJob& job,
                                       const std::vector<TaskRange>& ranges) const;

  std::vector<Success> successes_;    ///< Sorted, each once.
  std::vector<TaskNumber> numbers_;   ///< Likewise.
  std::vector<TaskKey> failed_last_;  ///< Sorted. The keys whose last row is no success.
};

/// Whether a log may leave out tasks of `job`, one of `jobs`. It may not if the job's files or
/// --force decide what runs, or if another job needs all its lines.
bool log_decides(const JobSpec& job, const std::vector<JobDraft>& jobs);

/// Drops the jobs that are all done. Those that waited for one wait for what it waited for. Where
/// two jobs no longer have the same tasks, `--after-each` becomes `--after`. `resumed` has an entry
/// for each job.
void drop_done_jobs(std::vector<JobDraft>& jobs, const std::vector<Successes::Resumed>& resumed);

}  // namespace muster::jobclient
