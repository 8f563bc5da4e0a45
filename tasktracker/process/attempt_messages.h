/// What a Launcher is given to start an attempt, and what it reports. Plain values. They also
/// travel between the daemon and its runners, which are the same program, so they may change
/// freely.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/transfer_messages.h>

#include "common/protocol/heartbeat.h"
#include "tasktracker/reuse/reuse_plan.h"

namespace muster::tasktracker {

/// What a confined task has of the machine. The paths are canonical.
struct ConfinedView {
  std::vector<std::string> read_only;
  std::vector<std::string> writable;
  bool network = true;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(read_only) & BOOST_NVP(writable) & BOOST_NVP(network);
  }
};

/// What the tasks of one job share. A runner keeps the last that it was sent.
struct JobSetup {
  std::string cwd;
  std::string resolved_cwd;  ///< If set, it stands in for a `cwd` that is missing.
  std::vector<std::string> env;
  std::string stdin_data;
  std::optional<Duration> time_limit;
  Duration linger{};
  ProcessSettings process;
  /// How `Program`'s paths begin, up to the folder that holds their first placeholder.
  std::string input_folder;
  std::vector<std::string> output_folders;
  std::string shell;         ///< For a script that has no "#!" line.
  bool needs_login = false;  ///< Where `env` lacks HOME, USER or the like, it gets the runner's.
  std::optional<ConfinedView> confined;
  std::optional<TimeWarning> warning;
  std::string script;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(cwd) & BOOST_NVP(resolved_cwd) & BOOST_NVP(env) & BOOST_NVP(stdin_data) &
        BOOST_NVP(time_limit) & BOOST_NVP(linger) & BOOST_NVP(process) & BOOST_NVP(input_folder) &
        BOOST_NVP(output_folders) & BOOST_NVP(shell) & BOOST_NVP(needs_login) &
        BOOST_NVP(confined) & BOOST_NVP(warning) & BOOST_NVP(script);
  }
};

/// Names a worker within this tasktracker process.
enum class WorkerId : std::uint64_t {};

/// A task that goes to a worker: see worker.h.
struct CallSetup {
  WorkerId worker{};
  std::string folder;  ///< Has the shipped files of the job and of this call.
  std::string data;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(worker) & BOOST_NVP(folder) & BOOST_NVP(data);
  }
};

/// One node of a task that has `nodes`: see running_node.cpp.
struct NodeSetup {
  std::uint32_t rank = 0;
  bool each_node = false;
  std::string listen;  ///< The host at which its agent listens...
  std::string host;    ///< ...and by which the others reach that.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(rank) & BOOST_NVP(each_node) & BOOST_NVP(listen) & BOOST_NVP(host);
  }
};

/// What a running task has done beyond its files, so that no later one may count as up to date.
enum class SideEffect : std::uint8_t { changed_a_job, requeued };
BOOST_DESCRIBE_ENUM(SideEffect, changed_a_job, requeued)

struct TaskSetup {
  std::vector<std::string> argv;
  std::vector<std::string> env;  ///< Overrides the job's.
  std::string cwd;               ///< Relative to the job's.
  std::string stdin_path;        ///< These four as in `Program`, with the placeholders filled.
  std::string stdout_path;
  std::string stderr_path;
  std::string log_path;
  std::string file_prefix;       ///< Of its files in the work folder: see attempt_files.h.
  std::string executable;        ///< If set, argv[0] is only the name that it runs under.
  std::string stdin_data;        ///< If set, instead of the job's.
  std::string sandbox;           ///< If set, it runs there and not in the job's folder.
  bool has_own_program = false;  ///< Other tasks of the job may run another file.
  std::string draft_id;          ///< Names its staged files.
  std::vector<std::string> stale_draft_ids;  ///< See `Launch::superseded`.
  std::optional<ReusePlan> reuse;
  std::uint64_t memory_limit = 0;
  std::optional<CallSetup> call;
  /// It may need the memory or the GPU of a worker that is ending.
  bool awaits_dismissals = false;
  std::vector<std::uint32_t> cpus;        ///< If it is pinned.
  std::optional<Duration> tracker_stops;  ///< By the monotonic clock, which all processes share.
  std::optional<NodeSetup> node;
  std::optional<PathClaimant> claimant;  ///< If set, it claims the files of its streams.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(argv) & BOOST_NVP(env) & BOOST_NVP(cwd) & BOOST_NVP(stdin_path) &
        BOOST_NVP(stdout_path) & BOOST_NVP(stderr_path) & BOOST_NVP(log_path) &
        BOOST_NVP(file_prefix) & BOOST_NVP(executable) & BOOST_NVP(stdin_data) &
        BOOST_NVP(sandbox) & BOOST_NVP(has_own_program) & BOOST_NVP(draft_id) &
        BOOST_NVP(stale_draft_ids) & BOOST_NVP(reuse) & BOOST_NVP(memory_limit) & BOOST_NVP(call) &
        BOOST_NVP(awaits_dismissals) & BOOST_NVP(cpus) & BOOST_NVP(tracker_stops) &
        BOOST_NVP(node) & BOOST_NVP(claimant);
  }
};

/// The jobtracker takes no more of a stream, so the attempt fails.
struct RefusedOutput {
  Stream stream = Stream::out;
  std::string error;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(stream) & BOOST_NVP(error);
  }
};

/// How far a stream that the jobtracker is to store has come. Its first `max_inline_output` bytes
/// are here, and only the rest is in the spool file, so little output needs no file.
struct OutputExtent {
  Stream stream = Stream::out;
  std::uint64_t size = 0;
  std::string head;

  bool spooled() const { return size > head.size(); }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(stream) & BOOST_NVP(size) & BOOST_NVP(head);
  }
};

/// Output that waits under another name until its attempt is accepted. Both paths are absolute.
struct StagedFile {
  std::string path;
  std::string real_path;
  bool in_place = false;  ///< It is copied into the file that is there, and not renamed over it.
  bool needs_sync = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(path) & BOOST_NVP(real_path) & BOOST_NVP(in_place) & BOOST_NVP(needs_sync);
  }
};

struct AttemptEvent {
  /// The streams that have grown. With a result: those that are too long to ride along in it.
  std::vector<OutputExtent> output;
  std::optional<AttemptResult> result;  ///< All its processes are gone, except a worker's.
  std::vector<StagedFile> staged;
  std::vector<Stream> dropped;    ///< With a result: it keeps only the head of these.
  bool left_processes = false;    ///< It could not kill them, so this runner serves no other task.
  std::string stale;              ///< In one event at most: as in AttemptStatus.
  std::uint64_t used_memory = 0;  ///< If set, the event says only that the peak has grown to this.
  /// With a result: its worker waits for the next call, and holds so much memory.
  std::optional<std::uint64_t> idle_worker;
  bool next_starts = false;    ///< With a result: the first of the queue does. Otherwise none will.
  bool queue_dropped = false;  ///< The event says only that nothing will start after this one.
  bool worker_is_gone = false;  ///< Of no attempt: the answer to `RunnerRequest::dismiss_worker`.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(output) & BOOST_NVP(result) & BOOST_NVP(staged) & BOOST_NVP(dropped) &
        BOOST_NVP(left_processes) & BOOST_NVP(stale) & BOOST_NVP(used_memory) &
        BOOST_NVP(idle_worker) & BOOST_NVP(next_starts) & BOOST_NVP(queue_dropped) &
        BOOST_NVP(worker_is_gone);
  }
};

}  // namespace muster::tasktracker
