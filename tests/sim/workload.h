/// A seed's machines and jobs, and how the jobs' tasks behave. Each seed draws its own chance for
/// each feature, often none: a fault that needs much of one thing is not crowded out by the others.
#pragma once

#include <map>
#include <memory>
#include <string>

#include <muster/common/job_requests.h>

#include "tests/sim/oracle.h"

namespace muster::sim {

class Workload {
 public:
  /// Adds the machines. The first can run most jobs.
  Workload(Cluster& cluster, Oracle& oracle);

  /// One job or several, which may depend on each other and on what the store holds.
  SubmitWorkflowRequest next_submit();
  bool fits_somewhere(const JobOptions& options, const std::string& user) const;

  /// From now on runners and renames do not fail.
  void stop_faults() { chances_.runner_crash = chances_.rename_failure = 0; }
  /// From now on every task is quick and succeeds.
  void stop_failures() { all_is_well_ = true; }

 private:
  /// In percent.
  struct Chances {
    std::uint32_t workflow, dependency, items, wide, memory, named, label, unfit, priority,
        max_running, hold, time_limit, retries, max_failures, speculate, max_lost, file, counters,
        large_output, failing, stragglers, short_tasks, runner_crash, rename_failure, map_reduce,
        flood, typo, growing_memory, hungry, open, shares, nodes, pin, choice, requeue;
  };

  struct Habits {
    Duration length{};
    std::uint32_t failure_percent = 0;
    std::uint32_t straggler_percent = 0;
    TaskNumber doomed_task = 0;  ///< It is slow, and always fails.
    bool counts = false;
    bool has_typo = false;
    bool requeues = false;  ///< Its first attempts do.
    std::optional<TaskNumber> task_with_bad_path;
    std::uint64_t most_memory = 0;  ///< In quarters of a `memory_unit`.
  };

  void add_machine(std::size_t number, bool names_clash);
  NewJob make_job(const std::vector<NewJob>& siblings);
  ArraySpec make_array(bool short_tasks);
  void make_open(JobSpec& spec, const std::vector<NewJob>& siblings);
  void make_map_reduce(JobSpec& spec);
  JobOptions make_options();
  void choose_machines(JobOptions& options);
  void add_dependency(JobSpec& spec, const std::vector<NewJob>& siblings);
  FaultOf fault_at_start(const Machine& machine, const Habits& habits, const Launch& launch);
  Fate fate_of(const Machine& machine, const tasktracker::StartAttempt& order);

  Cluster& cluster_;
  Oracle& oracle_;
  Random& random_;
  Chances chances_;
  std::map<std::string, Habits> habits_;        ///< By the job's name, which is also its command.
  std::pair<std::string, TaskNumber> culprit_;  ///< This task of this job kills its tasktracker.
  bool all_is_well_ = false;
};

}  // namespace muster::sim
