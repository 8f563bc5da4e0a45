/// What a user asks for: a command, the array that it runs over, and how to schedule it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/ipc/fields.h>

namespace muster {

/// The task numbers `first`, `first + step`, ... up to `last`.
struct TaskRange {
  TaskNumber first = 1;
  TaskNumber last = 1;
  std::uint64_t step = 1;

  bool operator==(const TaskRange&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(first) & BOOST_NVP(last) & BOOST_NVP(step);
  }
};

/// A file that travels with a job. Its bytes go ahead by TransferProtocol, and are known by their
/// hash, so the same bytes are sent and stored once.
struct ShippedFile {
  std::string name;    ///< In the task's sandbox: a relative path with no `..` in it.
  std::string sha256;  ///< 64 lower-case hex digits.
  std::uint64_t size = 0;
  bool executable = false;
  bool archive = false;  ///< It is unpacked, into a folder of that name.

  bool operator==(const ShippedFile&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(sha256) & BOOST_NVP(size) & BOOST_NVP(executable) &
        BOOST_NVP(archive);
  }
};

/// One task's input: a word, a line, a row or a JSON element.
struct Item {
  std::string text;                 ///< What `{}` and `MUSTER_ITEM` stand for.
  std::vector<std::string> values;  ///< One for each of `ArraySpec::fields`.
  std::vector<ShippedFile> files;   ///< For this task alone.
  std::string data;                 ///< Any bytes, for the worker of a job that has `calls`.

  bool operator==(const Item&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(text) & BOOST_NVP(values) & BOOST_NVP(files) & BOOST_NVP(data);
  }
};

inline constexpr const char* block_file_name = ".muster-stdin";
inline constexpr const char* call_result_name = "result";

/// The tasks of a job: one for each number of `ranges`, or one for each item. With neither, the
/// job has task 1 alone and its command has no placeholders. With both, the ranges are the items'
/// task numbers.
struct ArraySpec {
  std::vector<TaskRange> ranges;    ///< Ascending, and not overlapping.
  std::uint64_t items = 0;          ///< How many. The items travel beside the specification.
  std::vector<std::string> fields;  ///< Placeholders for an item's values: "1", "2", or columns.

  /// A second stage. Its tasks are numbered after those of the items, and wait for them all.
  std::uint32_t reducers = 0;

  /// As an item, a number of `ranges` is filled with zeros up to this many digits.
  std::uint32_t digits = 0;

  /// It has a task for each item even if `items` is 0. With no task, the job succeeds.
  bool allow_empty = false;

  /// If not 0, each task's Item is a batch of up to this many items. Its `values` hold each item's
  /// text and then that item's values, and its `text` is for display.
  std::uint32_t batch = 0;

  /// Each item has a file named `block_file_name`, which is its task's stdin. That file alone does
  /// not move the task into a fresh folder.
  bool piped = false;

  /// More items may come, and the job does not end until it is closed. They come from add_items(),
  /// or from the Dependency that has `lines`.
  bool open = false;
  /// An open job is closed, and fails, once add_items() has not been called on it for this long.
  std::optional<Duration> lease;
  bool null_lines = false;   ///< The lines of a Dependency end in NUL bytes.
  bool lease_kills = false;  ///< At the lease's end the job is killed, with its running tasks.

  /// Each task is a call to a worker: a process of the job's command that stays for the next call.
  /// It is given the item's `data`, and its reply is collected as a file named `call_result_name`.
  bool calls = false;

  /// Whether its tasks are those of items, however few.
  bool has_items() const { return items > 0 || allow_empty || open; }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(ranges) & BOOST_NVP(items) & BOOST_NVP(fields) & BOOST_NVP(reducers) &
        BOOST_NVP(digits) & BOOST_NVP(allow_empty) & BOOST_NVP(batch) & BOOST_NVP(piped) &
        BOOST_NVP(open) & BOOST_NVP(lease) & BOOST_NVP(null_lines) & BOOST_NVP(lease_kills) &
        BOOST_NVP(calls);
  }
};

/// A Hadoop Streaming job. Each item is a map's split: its values are the input's path, the split's
/// offset and its length, and its one file, unless the file system is shared, holds those bytes.
/// The stdout of each task of the last stage is one part of the output.
struct MapReduce {
  std::string mapper;  ///< These three are commands in Hadoop's syntax.
  std::string reducer;
  std::string combiner;
  std::map<std::string, std::string> properties;

  /// On a file system that all share: the tasks write the parts there, and the jobtracker has none.
  std::string output_folder;
  std::string shuffle_key;  ///< The jobtracker makes it. Whatever a client sends is dropped.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(mapper) & BOOST_NVP(reducer) & BOOST_NVP(combiner) & BOOST_NVP(properties) &
        BOOST_NVP(output_folder) & BOOST_NVP(shuffle_key);
  }
};

/// What a task inherits from its submitter's process, beside the variables. Where one is not set,
/// the task has the tasktracker's. A soft limit goes no higher than the tasktracker's hard limit.
struct ProcessSettings {
  static constexpr std::int64_t unlimited = -1;

  std::optional<std::uint32_t> umask;
  std::optional<std::int64_t> stack_limit;  ///< Bytes.
  std::optional<std::int64_t> open_files_limit;
  std::optional<std::int64_t> core_limit;  ///< Bytes.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(umask) & BOOST_NVP(stack_limit) & BOOST_NVP(open_files_limit) &
        BOOST_NVP(core_limit);
  }
};

inline constexpr Duration default_linger = std::chrono::seconds{10};

/// What to run: all that a tasktracker needs to know and the scheduler does not.
struct Program {
  std::vector<std::string> command;  ///< With its placeholders as the user wrote them.
  std::string cwd;                   ///< Empty: the tasktracker's own.
  std::vector<std::string> env;      ///< "NAME=value". Never shown in a listing or a log.
  std::string stdin_data;
  std::string stdin_path;   ///< On the tasktracker, with placeholders; instead of `stdin_data`.
  std::string stdout_path;  ///< Likewise. Empty: the jobtracker stores it. "none": discarded.
  std::string stderr_path;

  /// With any of these, or an item that has files, a task runs in a fresh folder and not in `cwd`.
  std::vector<ShippedFile> files;
  std::vector<std::string> collect;     ///< Globs, with placeholders. Each must match something.
  std::optional<MapReduce> map_reduce;  ///< Then `command` is only for display.

  std::vector<std::string> task_env;  ///< "NAME=value", with placeholders. Laid over `env`.
  std::string task_cwd;               ///< With placeholders. A relative one starts at `cwd`.
  std::string resolved_cwd;  ///< `cwd` without symbolic links, for a tasktracker that lacks `cwd`.
  std::string log_path;      ///< With placeholders. Every attempt appends both streams to it.
  ProcessSettings process;

  /// How long an attempt waits for the processes that its first one leaves behind, before it kills
  /// them and fails. Zero kills them at once and fails nothing. If not set at submit, it becomes
  /// `default_linger`.
  std::optional<Duration> linger;
  /// Whether OMP_NUM_THREADS and the like are set to the task's CPUs, if the job has none of them.
  /// If not set at submit, it becomes true.
  std::optional<bool> limit_threads;

  /// Paths with placeholders, which start at the task's folder. A task does not run if an earlier
  /// run of its command has made its `creates`, and neither they nor its `needs` have changed.
  std::vector<std::string> creates;
  std::vector<std::string> needs;
  bool force = false;  ///< It runs all the same.

  /// Each attempt has these bytes in an executable file, which MUSTER_SCRIPT names. The file's
  /// folder is the attempt's own, and goes with it.
  std::string script;
  /// If set, bash runs this code in place of the command, whose words are its $0, $1 and so on. It
  /// has no placeholders.
  std::string launcher;
  /// Its tasks do not change their shipped files, so those on one machine may share them.
  bool read_only = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(command) & BOOST_NVP(cwd) & BOOST_NVP(env) & BOOST_NVP(stdin_data) &
        BOOST_NVP(stdin_path) & BOOST_NVP(stdout_path) & BOOST_NVP(stderr_path) & BOOST_NVP(files) &
        BOOST_NVP(collect) & BOOST_NVP(map_reduce) & BOOST_NVP(task_env) & BOOST_NVP(task_cwd) &
        BOOST_NVP(resolved_cwd) & BOOST_NVP(log_path) & BOOST_NVP(process) & BOOST_NVP(linger) &
        BOOST_NVP(limit_threads) & BOOST_NVP(creates) & BOOST_NVP(needs) & BOOST_NVP(force) &
        BOOST_NVP(script) & BOOST_NVP(launcher) & BOOST_NVP(read_only);
  }
};

/// What a task needs, or what a tasktracker offers.
struct Resources {
  std::uint32_t cpus = 1;
  std::uint64_t memory = 0;                    ///< Bytes. For a task, 0 means no claim, no limit.
  std::map<std::string, std::uint64_t> named;  ///< How many of each: {"gpu": 1}.
  /// For a task: a part of one unit, which others may use too: {"gpu": 0.25}. Four places count.
  std::map<std::string, double> shares;

  /// Whether it has whole units of the resource, or a share of one.
  bool has(const std::string& name) const { return named.contains(name) || shares.contains(name); }

  bool operator==(const Resources&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(cpus) & BOOST_NVP(memory) & BOOST_NVP(named) & BOOST_NVP(shares);
  }
};

/// A signal to a task's first process, some time before its time limit or its tasktracker's.
struct TimeWarning {
  std::string signal;  ///< "SIGUSR1".
  Duration lead{};
  std::string program;  ///< If set, it goes instead to each of the task's processes of that name.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(signal) & BOOST_NVP(lead) & BOOST_NVP(program);
  }
};

/// Where, when and how often a job's tasks may run.
struct JobOptions {
  Resources resources;
  std::map<std::string, std::string> require;  ///< Labels that the tasktracker must have.
  std::int32_t priority = 0;                   ///< Higher goes first.
  std::optional<std::uint64_t> max_running;
  bool hold = false;
  std::optional<Duration> time_limit;  ///< For each attempt.
  std::uint32_t retries = 0;
  Duration retry_delay = std::chrono::seconds{1};  ///< Doubles with each failure.
  std::optional<std::uint64_t> max_failures;       ///< With this many failed tasks, skip the rest.
  bool speculate = false;
  std::uint32_t max_lost = 3;
  bool all_cpus = false;  ///< A task takes all of a tasktracker's; `resources.cpus` is the least.
  /// If set, a task that passes `resources.memory` runs again with twice as much, up to this.
  std::uint64_t max_memory = 0;
  bool auto_memory = false;  ///< Instead of both: the claim is learnt from peaks, and grows.

  /// Lets a client follow the tasks' ends: see `ResultOrder::every_end`. Each task then costs the
  /// store a row, as one that writes output always does.
  bool lists_every_end = false;

  /// If not 0, a task has `resources` on each of so many tasktrackers, and runs on the first.
  std::uint32_t nodes = 0;
  bool each_node = false;  ///< It runs on every one of them.
  bool pin = false;        ///< A task is bound to CPUs that no other pinned task has.
  /// Tasktrackers, by their names or their hosts': only these, if there are any; and never those.
  std::vector<std::string> on;
  std::vector<std::string> not_on;
  std::optional<Timestamp> begin;  ///< No task starts before.
  std::optional<TimeWarning> warning;

  /// For the program that submitted the job, and without effect. Others' listings leave them out.
  std::map<std::string, std::string> notes;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(resources) & BOOST_NVP(require) & BOOST_NVP(priority) & BOOST_NVP(max_running) &
        BOOST_NVP(hold) & BOOST_NVP(time_limit) & BOOST_NVP(retries) & BOOST_NVP(retry_delay) &
        BOOST_NVP(max_failures) & BOOST_NVP(speculate) & BOOST_NVP(max_lost) & BOOST_NVP(all_cpus) &
        BOOST_NVP(lists_every_end) & BOOST_NVP(max_memory) & BOOST_NVP(auto_memory) &
        BOOST_NVP(nodes) & BOOST_NVP(each_node) & BOOST_NVP(pin) & BOOST_NVP(on) &
        BOOST_NVP(not_on) & BOOST_NVP(begin) & BOOST_NVP(warning) & BOOST_NVP(notes);
  }
};

enum class DependencyKind : std::uint8_t {
  after,          ///< The other job succeeded.
  after_any,      ///< It ended.
  after_each,     ///< Its task of the same number succeeded.
  after_failure,  ///< It ended, and did not succeed.
};
BOOST_DESCRIBE_ENUM(DependencyKind, after, after_any, after_each, after_failure)

struct Dependency {
  DependencyKind kind = DependencyKind::after;
  JobId job{};
  std::string name;  ///< Instead of `job`: another job of the same workflow.

  /// The word by which the user gave `job`, such as "last". A repeated submit is compared by this,
  /// since the word may by then stand for another job.
  std::string given_as;

  /// With `after`, for an open job with no items: the jobtracker adds an item for each line of the
  /// other job's stdout, and then closes it.
  bool lines = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(kind) & BOOST_NVP(job) & BOOST_NVP(name) & BOOST_NVP(given_as) & BOOST_NVP(lines);
  }
};

struct JobSpec {
  std::string name;  ///< Empty: the program's name.
  Program program;
  ArraySpec array;
  JobOptions options;
  std::vector<Dependency> dependencies;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(program) & BOOST_NVP(array) & BOOST_NVP(options) &
        BOOST_NVP(dependencies);
  }
};

}  // namespace muster
