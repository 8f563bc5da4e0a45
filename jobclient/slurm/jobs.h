/// Muster's jobs and tasks as the jobs of Slurm, for the commands that list or select them. What is
/// read from the jobtracker is in proportion to the jobs that have not ended, or that are asked
/// for.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "jobclient/slurm/cluster.h"
#include "jobclient/slurm/job_ids.h"

namespace muster::slurm {

enum class JobState : std::uint8_t {
  pending,
  running,
  completing,
  completed,
  cancelled,
  failed,
  timeout,
  out_of_memory,
  node_fail
};

std::string_view state_name(JobState state);  ///< "PENDING"
std::string_view state_code(JobState state);  ///< "PD"
/// Of names or codes in any letter case, or `all`. Slurm's other states match no job. Throws
/// UsageError.
std::set<JobState> parse_states(const Words& words);

inline const std::set<JobState> unfinished_states{JobState::pending, JobState::running,
                                                  JobState::completing};
/// For how long squeue and scontrol list a job that has ended.
inline constexpr std::chrono::seconds min_job_age{300};
/// Between SIGTERM and SIGKILL.
inline constexpr std::chrono::seconds kill_wait{30};

/// A job, an element of an array, or several elements that have not started.
struct Job {
  bool in_array() const;
  bool is_group() const { return indices.size() > 1 || indices[0].first != indices[0].last; }
  /// `7`, `7_3` or `7_[4-9%2]`.
  std::string id() const;
  /// As in SLURM_JOB_ID.
  std::string number() const;
  /// `3` or `4-9%2`.
  std::string index() const;

  std::string name() const;
  std::string partition() const;
  std::string note(std::string_view key, std::string_view otherwise = "(null)") const;
  /// One word.
  std::string reason() const;
  /// `3:0`, or `0:9` after a signal.
  std::string exit_code() const;
  /// Of the file `output`, `error` or `input`.
  std::string path(std::string_view stream, const std::string& login) const;

  Words nodes() const;
  std::uint32_t node_count() const { return std::max(status->options.nodes, 1U); }
  std::uint64_t cpus() const {
    return std::uint64_t{status->options.resources.cpus} * node_count();
  }
  /// `cpu=4,mem=2G,node=1,gres/gpu=1`.
  std::string resources() const;

  bool has_ended() const { return !unfinished_states.contains(state); }
  std::optional<Timestamp> start() const;
  std::optional<Timestamp> end() const;
  /// As end(), or when its time limit will be up.
  std::optional<Timestamp> latest_end() const;
  Duration elapsed() const { return attempt ? attempt->elapsed : Duration{}; }

  std::shared_ptr<const JobStatus> status;
  std::vector<TaskRange> indices;
  JobState state = JobState::pending;
  std::optional<AttemptStatus> attempt;  ///< None while it waits.
  std::size_t restarts = 0;
};

/// An empty list stands for all.
struct Selection {
  /// Reads `--name`, `--user`, `--me`, `--partition`, `--account` and `--nodelist`.
  static Selection of(const Options& given, Cluster& cluster);

  std::vector<JobRef> ids;
  Words names;
  Words users;
  Words partitions;
  Words accounts;
  Words nodes;
  std::set<JobState> states = parse_states({"all"});
  std::optional<Timestamp>
      ended_since;          ///< Without it, a job that has ended is found only by its id.
  bool one_by_one = false;  ///< No groups.
};

/// By id. Those of `ids` that do not exist are passed over.
std::vector<Job> find_jobs(Cluster& cluster, const Selection& selection);
/// Only the first step of that, which does not look at `states`, `nodes` or elements.
std::vector<JobStatus> find_statuses(Cluster& cluster, const Selection& selection);

}  // namespace muster::slurm
