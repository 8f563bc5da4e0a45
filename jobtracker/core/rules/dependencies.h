/// Jobs that wait for other jobs. The store has the edges; this has only those that still matter.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

class Dependencies final : public JobObserver {
 public:
  struct Edges {
    std::map<JobId, DependencyKind> awaited;  ///< Jobs that must end first...
    std::set<JobId> followers;                ///< ...and the reverse.
    std::vector<const Job*> task_parents;     ///< Jobs that it follows task by task...
    std::set<JobId> task_followers;           ///< ...and the reverse.
    IndexSet newly_unsuccessful;              ///< What `task_followers` have yet to hear of.
    bool has_put_off_skips = false;
  };

  explicit Dependencies(JobTable& jobs) : jobs_(jobs) {}

  const Edges& of(const Job& job) const;

  /// Why no task of `job` can run, if a job that it depends on has failed it as a whole. Its
  /// parents that still exist must be in memory.
  std::optional<std::string> ruled_out(const Job& job,
                                       const std::vector<DependencyRecord>& parents) const;
  /// Makes the job wait for those of its parents that are in memory; any other has ended.
  void link(const Job& job, const std::vector<DependencyRecord>& parents);
  /// Skips the job's waiting tasks among `indices` whose task in `parent` did not succeed.
  void skip_after(const Job& job, const Job& parent, const IndexSet& indices);

 private:
  void skip_what_was_put_off(const Job& job);
  void on_tasks_ended(const Job& job, IndexSet::Interval tasks, State state) override;
  void on_changed(const Job& job) override;
  void on_ended(const Job& job) override;
  void on_unloaded(JobId job) override { edges_.erase(job); }
  void unlink(const Job& job);

  JobTable& jobs_;
  std::unordered_map<JobId, Edges> edges_;
  const Edges none_;
};

}  // namespace muster::jobtracker
