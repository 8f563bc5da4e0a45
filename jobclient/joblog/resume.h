/// `--resume`: takes out of a job the tasks that a log has as succeeded. The others keep their
/// numbers. A plain value, with no I/O of its own.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "jobclient/input/job_input.h"
#include "jobclient/joblog/logged_job.h"

namespace muster::jobclient {

class Successes {
 public:
  using Success = std::pair<TaskKey, TaskNumber>;

  struct Resumed {
    std::uint64_t left_out = 0;
    bool all = false;  ///< Then the draft is as it was, and is not to be submitted.
  };

  explicit Successes(std::vector<Success> successes);

  /// `job` describes `draft`. Throws UsageError if the rest needs more ranges than a job may have.
  Resumed leave_out(const LoggedJob& job, JobDraft& draft) const;

 private:
  std::vector<TaskNumber> done_items(const LoggedJob& job, const Items& items) const;
  std::vector<TaskNumber> done_indices(const LoggedJob& job,
                                       const std::vector<TaskRange>& ranges) const;

  std::vector<Success> successes_;   ///< Sorted, each once.
  std::vector<TaskNumber> numbers_;  ///< Likewise.
};

/// Drops the jobs that are all done, with the dependencies on them. Where two jobs no longer have
/// the same tasks, `--after-each` becomes `--after`. `resumed` has an entry for each job.
void drop_done_jobs(std::vector<JobDraft>& jobs, const std::vector<Successes::Resumed>& resumed);

}  // namespace muster::jobclient
