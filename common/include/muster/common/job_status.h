/// What the jobtracker shows of jobs, tasks and tasktrackers. These views are what `--json`
/// prints. They are never the stored records, so they cannot leak a key or an environment.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/job_spec.h>
#include <muster/ipc/fields.h>

namespace muster {

/// The state of a job or of a task.
enum class State : std::uint8_t { pending, running, succeeded, failed, killed, skipped };
BOOST_DESCRIBE_ENUM(State, pending, running, succeeded, failed, killed, skipped)

constexpr bool has_ended(State state) { return state != State::pending && state != State::running; }

enum class AttemptState : std::uint8_t { running, succeeded, failed, killed, lost, returned };
BOOST_DESCRIBE_ENUM(AttemptState, running, succeeded, failed, killed, lost, returned)

/// Whose fault it is that an attempt failed. Only a task's own faults use up its retries.
enum class FaultOf : std::uint8_t {
  task,              ///< As far as its tasktracker can tell, it would fail anywhere.
  machine_for_task,  ///< The machine lacks what this task needs, such as the path of its item.
  machine_for_job,   ///< It lacks what all the job's tasks need, such as their folder or program.
  machine,           ///< It is in trouble whatever the job, as with a full work folder.
};
BOOST_DESCRIBE_ENUM(FaultOf, task, machine_for_task, machine_for_job, machine)

using Counters = std::map<std::string, std::int64_t>;

struct TaskCounts {
  std::uint64_t total = 0;
  std::uint64_t pending = 0;
  std::uint64_t running = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
  std::uint64_t killed = 0;
  std::uint64_t skipped = 0;

  bool operator==(const TaskCounts&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(total) & BOOST_NVP(pending) & BOOST_NVP(running) & BOOST_NVP(succeeded) &
        BOOST_NVP(failed) & BOOST_NVP(killed) & BOOST_NVP(skipped);
  }
};

struct AttemptStatus {
  std::uint32_t attempt = 0;  ///< From 1.
  std::string tracker;
  AttemptState state = AttemptState::running;
  std::optional<std::int32_t> exit_code;
  std::optional<std::string> signal;  ///< "SIGSEGV".
  std::string error;                  ///< A cause that exit code and signal do not tell.
  Timestamp started;
  Duration elapsed{};
  Duration cpu_time{};
  std::uint64_t peak_memory = 0;  ///< Bytes.
  std::uint64_t stdout_size = 0;  ///< Bytes that the jobtracker stores, once the attempt ended.
  std::uint64_t stderr_size = 0;
  std::string stderr_tail;  ///< Of a failed attempt, for callers who may read the job's output.
  std::optional<double> progress;  ///< This and the next two are what the task itself reported.
  std::string status;
  Counters counters;
  std::uint64_t collected_size = 0;  ///< Of the packed files that `fetch` gets.
  bool command_started = true;
  FaultOf fault = FaultOf::task;  ///< Of a failed attempt.
  std::string stale;  ///< Why its task was not up to date, as words that follow "since".
  std::uint64_t memory_claim = 0;  ///< Bytes. Also its limit, unless the job has no `--memory`.
  bool past_memory_limit = false;  ///< It failed for that reason, or probably did.
  bool past_time_limit = false;
  bool requeued = false;                 ///< It was `returned` since it asked to run again.
  std::vector<std::string> other_nodes;  ///< The tasktrackers that it has beside `tracker`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(attempt) & BOOST_NVP(tracker) & BOOST_NVP(state) & BOOST_NVP(exit_code) &
        BOOST_NVP(signal) & BOOST_NVP(error) & BOOST_NVP(started) & BOOST_NVP(elapsed) &
        BOOST_NVP(cpu_time) & BOOST_NVP(peak_memory) & BOOST_NVP(stdout_size) &
        BOOST_NVP(stderr_size) & BOOST_NVP(stderr_tail) & BOOST_NVP(progress) & BOOST_NVP(status) &
        BOOST_NVP(counters) & BOOST_NVP(collected_size) & BOOST_NVP(command_started) &
        BOOST_NVP(fault) & BOOST_NVP(stale) & BOOST_NVP(memory_claim) &
        BOOST_NVP(past_memory_limit) & BOOST_NVP(past_time_limit) & BOOST_NVP(requeued) &
        BOOST_NVP(other_nodes);
  }
};

struct TaskStatus {
  TaskNumber task = 0;
  std::string item;
  State state = State::pending;
  std::vector<AttemptStatus> attempts;
  std::optional<std::uint32_t> accepted_attempt;  ///< The one whose result is the task's.
  bool reused = false;    ///< It was up to date, and so succeeded without running.
  bool stopping = false;  ///< It has been killed, and its processes have yet to end.
  std::string command;    ///< With its placeholders filled in, as a line for a shell. On request.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(task) & BOOST_NVP(item) & BOOST_NVP(state) & BOOST_NVP(attempts) &
        BOOST_NVP(accepted_attempt) & BOOST_NVP(reused) & BOOST_NVP(stopping) & BOOST_NVP(command);
  }
};

/// Where a job's tasks run, read and write, with the placeholders as the user wrote them.
struct JobPaths {
  std::string cwd;
  std::string stdin_path;
  std::string stdout_path;
  std::string stderr_path;
  std::string log_path;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(cwd) & BOOST_NVP(stdin_path) & BOOST_NVP(stdout_path) & BOOST_NVP(stderr_path) &
        BOOST_NVP(log_path);
  }
};

struct JobStatus {
  JobId id{};
  std::string name;
  std::string user;
  State state = State::pending;
  Counters counters;  ///< Summed over the accepted attempts.
  TaskCounts tasks;
  std::string command;  ///< Shell-quoted and cut to a line, for display.
  JobOptions options;
  Timestamp submitted;
  std::optional<Timestamp> started;
  std::optional<Timestamp> ended;
  Duration cpu_time{};
  std::string reason;          ///< Why tasks were skipped, or no more could come.
  std::uint64_t revision = 0;  ///< Grows with each change to the job or its tasks.

  /// The first few failed tasks, and the first few running ones, each with its last attempt alone.
  /// Listings of many jobs leave both empty.
  std::vector<TaskStatus> failures;
  std::vector<TaskStatus> running;

  std::uint32_t reducers = 0;  ///< So many of its last tasks are the second stage of a map/reduce.

  /// Only get_job_status() gives these two, and the paths only to those who may read the output.
  JobPaths paths;
  std::vector<Dependency> dependencies;

  std::uint64_t stored_bytes = 0;  ///< Its outputs, collected files, shipped files and items.
  std::uint64_t reused = 0;        ///< So many of the tasks that succeeded were up to date.

  std::uint64_t peak_memory = 0;    ///< The most that one of its attempts has used.
  std::uint64_t memory_claim = 0;   ///< Of a task that starts now. 0: none, or not learnt yet.
  std::uint64_t memory_reruns = 0;  ///< How often a task has run again with more memory.
  bool open = false;                ///< More tasks may come.
  bool awaits_jobs = false;         ///< Some that it depends on as a whole have yet to end.
  bool calls = false;               ///< Its tasks are calls of functions, as from Python.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(name) & BOOST_NVP(user) & BOOST_NVP(state) & BOOST_NVP(counters) &
        BOOST_NVP(tasks) & BOOST_NVP(command) & BOOST_NVP(options) & BOOST_NVP(submitted) &
        BOOST_NVP(started) & BOOST_NVP(ended) & BOOST_NVP(cpu_time) & BOOST_NVP(reason) &
        BOOST_NVP(revision) & BOOST_NVP(failures) & BOOST_NVP(running) & BOOST_NVP(reducers) &
        BOOST_NVP(paths) & BOOST_NVP(dependencies) & BOOST_NVP(stored_bytes) & BOOST_NVP(reused) &
        BOOST_NVP(peak_memory) & BOOST_NVP(memory_claim) & BOOST_NVP(memory_reruns) &
        BOOST_NVP(open) & BOOST_NVP(awaits_jobs) & BOOST_NVP(calls);
  }
};

enum class TrackerState : std::uint8_t { active, draining, suspended, lost };
BOOST_DESCRIBE_ENUM(TrackerState, active, draining, suspended, lost)

/// One unit of a resource whose units have names.
struct UnitStatus {
  std::string resource;
  std::string name;
  double in_use = 0;  ///< From 0 to 1.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(resource) & BOOST_NVP(name) & BOOST_NVP(in_use);
  }
};

struct TrackerStatus {
  std::string name;
  TrackerState state = TrackerState::active;
  std::uint32_t cpus = 0;
  std::uint64_t running = 0;  ///< Attempts.
  std::uint64_t memory = 0;
  std::map<std::string, std::uint64_t> resources;
  std::map<std::string, std::string> labels;
  Resources in_use;  ///< Its `shares` are sums, and `named` counts only units that are held whole.
  std::string host;
  std::string version;
  Timestamp joined;
  std::string problem;  ///< Why it gets less work than it offers to do, if there is a reason.
  /// How it runs the tasks of the role `user`: "accounts", "confined" or "trusted"; two of these,
  /// as in "accounts,confined", where the second is for those with no account; or "none".
  std::string user_tasks;
  std::string only_user;  ///< If set, it runs nobody else's jobs.
  std::vector<UnitStatus> units;
  bool reserved = false;  ///< It takes only jobs that require one of its labels.
  bool can_pin = false;
  /// Its connection has broken or fallen silent. It gets no work, and is soon back or lost.
  bool out_of_touch = false;
  std::optional<Timestamp> last_heard;  ///< None if that was before the jobtracker's start.
  std::optional<Timestamp> lost;        ///< When it was given up, or left.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(state) & BOOST_NVP(cpus) & BOOST_NVP(running) &
        BOOST_NVP(memory) & BOOST_NVP(resources) & BOOST_NVP(labels) & BOOST_NVP(in_use) &
        BOOST_NVP(host) & BOOST_NVP(version) & BOOST_NVP(joined) & BOOST_NVP(problem) &
        BOOST_NVP(user_tasks) & BOOST_NVP(only_user) & BOOST_NVP(units) & BOOST_NVP(reserved) &
        BOOST_NVP(can_pin) & BOOST_NVP(out_of_touch) & BOOST_NVP(last_heard) & BOOST_NVP(lost);
  }
};

enum class Role : std::uint8_t { viewer, user, admin, tasktracker };
BOOST_DESCRIBE_ENUM(Role, viewer, user, admin, tasktracker)

struct ClusterStatus {
  StoreId store{};
  std::string version;  ///< The jobtracker's release.
  std::string user;     ///< The caller, as the jobtracker sees it.
  Role role = Role::viewer;
  std::uint32_t feature_level = 1;  ///< Rises with each release whose jobs can ask for more.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(version) & BOOST_NVP(user) & BOOST_NVP(role) &
        BOOST_NVP(feature_level);
  }
};

}  // namespace muster
