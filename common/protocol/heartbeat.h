/// The messages of InterTrackerProtocol, and the rules by which both sides use them.
///
/// A tasktracker registers, which opens a *link*, and then sends numbered heartbeats over it.
/// The jobtracker holds the newest two until it has actions or the interval ends, and sends actions
/// in the reply to the older. The tasktracker always keeps its newest under way, and sends another
/// when it has something to report.
/// When a call fails, for any reason, the tasktracker registers again: there is no other recovery
/// path.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/job_spec.h>
#include <muster/common/job_status.h>
#include <muster/common/transfer_messages.h>
#include <muster/ipc/fields.h>

#include "common/protocol/node_contact.h"
#include "common/protocol/resource_units.h"
#include "common/protocol/sharing.h"
#include "common/protocol/version.h"

namespace muster {

/// A launch that has found no room in this time goes back to the jobtracker. So a spare never
/// keeps an idle tasktracker, or more urgent work, waiting for longer.
inline constexpr Duration launch_wait_timeout = std::chrono::milliseconds{250};

/// A stream of at most this many bytes is sent inside the result.
inline constexpr std::size_t max_inline_output = 16 << 10;
/// The same if the attempt has not succeeded, since a task may gather many of those.
inline constexpr std::size_t max_inline_failure = 4 << 10;
inline constexpr std::size_t max_stderr_tail = 1024;

/// Less memory than this is neither reported while a task runs, nor claimed for it unasked.
inline constexpr std::uint64_t small_memory = 64 << 20;

struct TrackerInfo {
  std::string name;
  bool rename_if_taken = false;  ///< Otherwise a name that is in use is refused as a conflict.
  Resources capacity;
  std::map<std::string, std::string> labels;
  std::uint32_t feature_level = current_feature_level;
  std::string host;
  std::string version;
  std::string problem;  ///< Why it offers less than it was asked to, as words that follow its name.
  Sharing sharing;
  Units units;
  bool reserved = false;  ///< It takes only jobs that require one of its labels.
  bool can_pin = false;   ///< It offers no more CPUs than it has.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(rename_if_taken) & BOOST_NVP(capacity) & BOOST_NVP(labels) &
        BOOST_NVP(feature_level) & BOOST_NVP(host) & BOOST_NVP(version) & BOOST_NVP(problem) &
        BOOST_NVP(sharing) & BOOST_NVP(units) & BOOST_NVP(reserved) & BOOST_NVP(can_pin);
  }
};

struct RegisterRequest {
  SessionId session{};
  std::uint64_t link = 0;  ///< Grows with each request. Both sides ignore older links from now on.
  StoreId store{};         ///< The one that issued `launches`; none at first contact.
  SessionId previous_session{};  ///< Known to have ended, so its attempts are lost at once.
  TrackerInfo info;
  std::optional<Duration> time_left;  ///< Until the tasktracker's own time limit.

  /// Every launch that it holds: waiting, running, or ended and not yet acknowledged. The next
  /// heartbeats report afresh on each one that is past waiting.
  std::vector<LaunchId> launches;
  std::vector<JobId> kept;  ///< The jobs of which it keeps map output or workers.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(session) & BOOST_NVP(link) & BOOST_NVP(store) & BOOST_NVP(previous_session) &
        BOOST_NVP(info) & BOOST_NVP(time_left) & BOOST_NVP(launches) & BOOST_NVP(kept);
  }
};

struct RegisterReply {
  /// If the request named another store, nothing was registered: the tasktracker discards all that
  /// it holds, and registers as a new session whose previous session is this one.
  StoreId store{};
  std::string name;
  /// How long heartbeats are held after the newest has come; in a large cluster, up to twice that.
  Duration interval{};
  /// If it registered with a user's own key: her name. It then gets only her tasks.
  std::string personal_to;
  std::string folder;  ///< The jobtracker's own. It holds keys, so confined tasks must not see it.
  std::uint32_t feature_level = 1;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(name) & BOOST_NVP(interval) & BOOST_NVP(personal_to) &
        BOOST_NVP(folder) & BOOST_NVP(feature_level);
  }
};

struct StreamResult {
  std::uint64_t size = 0;
  std::string data;  ///< All `size` bytes; or none, when TransferProtocol has stored them all.

  /// Of a stream that went to a path: tells the file as the attempt left it from a later one. Zero
  /// if that is not known.
  std::uint32_t file_stamp = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(size) & BOOST_NVP(data) & BOOST_NVP(file_stamp);
  }
};

struct MapOutput {
  TaskNumber task = 0;
  LaunchId launch{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(task) & BOOST_NVP(launch);
  }
};

/// The map outputs that one tasktracker serves by ShuffleProtocol.
struct MapSource {
  std::vector<std::string> addresses;
  std::vector<MapOutput> outputs;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(addresses) & BOOST_NVP(outputs);
  }
};

struct AttemptResult {
  /// `killed` only if the jobtracker's kill ended it; `returned` if the tasktracker's own stop did;
  /// `lost` if its runner died. Past a time or memory limit it has `failed`.
  AttemptState state = AttemptState::failed;
  std::optional<std::int32_t> exit_code;
  std::optional<std::string> signal;
  std::string error;  ///< Need not name the tasktracker: whoever shows it does.
  Duration cpu_time{};
  std::uint64_t peak_memory = 0;
  StreamResult out;
  StreamResult err;
  std::string stderr_tail;  ///< Only if it failed, and `err.data` does not have it.
  StreamResult collected;

  /// Of a map that succeeded and has reducers: where its output is served, each HOST:PORT.
  std::vector<std::string> served_at;
  /// Of a reduce that is `returned` because it could not get these. Their maps run again.
  std::vector<MapOutput> missing;

  bool no_retry = false;  ///< It failed in a way that running it again would not fix.
  bool command_started = true;
  FaultOf fault = FaultOf::task;  ///< If it has `failed`.
  bool reused = false;            ///< Its task was up to date, so it succeeded with no process.

  /// `peak_memory` without mapped files, as far as that is known. 0 if nothing was measured.
  std::uint64_t used_memory = 0;
  bool past_memory_limit = false;  ///< It failed for that reason, or probably did.
  bool past_time_limit = false;
  bool requeued = false;  ///< The task has asked to run again.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(state) & BOOST_NVP(exit_code) & BOOST_NVP(signal) & BOOST_NVP(error) &
        BOOST_NVP(cpu_time) & BOOST_NVP(peak_memory) & BOOST_NVP(out) & BOOST_NVP(err) &
        BOOST_NVP(stderr_tail) & BOOST_NVP(collected) & BOOST_NVP(served_at) & BOOST_NVP(missing) &
        BOOST_NVP(no_retry) & BOOST_NVP(command_started) & BOOST_NVP(fault) & BOOST_NVP(reused) &
        BOOST_NVP(used_memory) & BOOST_NVP(past_memory_limit) & BOOST_NVP(past_time_limit) &
        BOOST_NVP(requeued);
  }
};

/// What a task has reported so far. Each report replaces the one before.
struct TaskProgress {
  std::optional<double> fraction;
  std::string status;
  Counters counters;
  std::string stale;  ///< From its runner: as in AttemptStatus.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(fraction) & BOOST_NVP(status) & BOOST_NVP(counters) & BOOST_NVP(stale);
  }
};

enum class Phase : std::uint8_t {
  running,
  /// It ended, and wrote files beside their real names. The answer is either `commit`, after which
  /// it renames them and reports `ended`, or `acknowledge`, after which it deletes them.
  awaiting_commit,
  ended,
  given_back,  ///< It never started, and never will.
};
BOOST_DESCRIBE_ENUM(Phase, running, awaiting_commit, ended, given_back)

/// Where a launch stands now. Phases may be skipped, and a repeated report changes nothing.
struct AttemptReport {
  LaunchId launch{};
  Phase phase = Phase::running;
  Duration elapsed{};                   ///< How long it has run. Clocks are never compared.
  Duration age{};                       ///< How long ago it started.
  std::optional<AttemptResult> result;  ///< With `awaiting_commit` and `ended`.
  std::optional<TaskProgress> progress;
  bool room_is_free = false;  ///< With `running`: its processes are gone, and its result follows.
  std::uint64_t used_memory = 0;  ///< With `running`: the most so far, from `small_memory` on.
  Units units;                    ///< With `running`: those that it holds.

  /// With `running`, from a node of a task that has `nodes`, once it is ready. Unless it `has_met`,
  /// the answer is a Meeting, as soon as all the others are ready too.
  std::optional<NodeContact> contact;
  bool has_met = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(launch) & BOOST_NVP(phase) & BOOST_NVP(elapsed) & BOOST_NVP(age) &
        BOOST_NVP(result) & BOOST_NVP(progress) & BOOST_NVP(room_is_free) & BOOST_NVP(used_memory) &
        BOOST_NVP(units) & BOOST_NVP(contact) & BOOST_NVP(has_met);
  }
};

enum class Presence : std::uint8_t {
  serving,
  stopping,  ///< It starts nothing more, and gives back what still arrives.
  leaving,   ///< Its last heartbeat, once all its reports are acknowledged. Answered at once.
};
BOOST_DESCRIBE_ENUM(Presence, serving, stopping, leaving)

struct Heartbeat {
  SessionId session{};
  std::uint64_t link = 0;
  std::uint64_t sequence = 0;  ///< 1, 2, ... on each link. A gap is answered by `register_again`.
  std::uint64_t applied = 0;   ///< The number of the last Actions that it has applied.
  Presence presence = Presence::serving;
  std::vector<AttemptReport> reports;  ///< What changed since the heartbeat before.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(session) & BOOST_NVP(link) & BOOST_NVP(sequence) & BOOST_NVP(applied) &
        BOOST_NVP(presence) & BOOST_NVP(reports);
  }
};

/// How a job ended that another follows by `after_any`.
struct ParentEnd {
  JobId job{};
  std::string name;
  State state = State::succeeded;

  bool operator==(const ParentEnd&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(name) & BOOST_NVP(state);
  }
};

/// What the launches of one job share. It is sent once on a link, and again if it changes.
struct JobProgram {
  JobId job{};
  Program program;
  ArraySpec array;
  Resources resources;
  std::optional<Duration> time_limit;
  JobOwner owner;
  std::optional<TimeWarning> warning;
  bool pin = false;
  bool each_node = false;
  std::vector<ParentEnd> parents;             ///< The worst end comes first.
  std::map<std::string, std::string> labels;  ///< Those that it requires.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(program) & BOOST_NVP(array) & BOOST_NVP(resources) &
        BOOST_NVP(time_limit) & BOOST_NVP(owner) & BOOST_NVP(warning) & BOOST_NVP(pin) &
        BOOST_NVP(each_node) & BOOST_NVP(parents) & BOOST_NVP(labels);
  }
};

struct Launch {
  LaunchId id{};
  JobId job{};
  TaskNumber task = 0;
  std::uint32_t attempt = 0;
  Item item;  ///< Empty unless the job's array has items.

  /// Sent ahead, to wait on a full tasktracker. It starts, in order, when there is room, no other
  /// kind of launch waits, and the link is up.
  bool spare = false;

  /// For a reduce: every map of its job. If empty, as in the last launch of the job that had any.
  std::vector<MapSource> sources;

  /// Earlier attempts that were told to give their files the real names, and were then lost. One
  /// may only be frozen, so this attempt removes those files before it starts.
  std::vector<LaunchId> superseded;

  std::uint64_t memory = 0;         ///< If set, its claim and limit instead of the JobProgram's.
  bool memory_is_estimate = false;  ///< Then it is no limit.

  /// If set, this spare starts only while fewer than so many of its job's attempts run here.
  std::uint64_t width = 0;

  SharedUnits shared_units;
  /// Of a job that has `nodes`. Each of them gets the same launch, and the first has rank 0.
  std::optional<std::uint32_t> rank;

  /// What it holds while it runs.
  Resources need(const JobProgram& of) const {
    Resources all = of.resources;
    if (memory > 0) all.memory = memory;
    return all;
  }
  /// 0 if it has none.
  std::uint64_t memory_limit(const JobProgram& of) const {
    return memory > 0 && !memory_is_estimate ? memory : of.resources.memory;
  }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(job) & BOOST_NVP(task) & BOOST_NVP(attempt) & BOOST_NVP(item) &
        BOOST_NVP(spare) & BOOST_NVP(sources) & BOOST_NVP(superseded) & BOOST_NVP(memory) &
        BOOST_NVP(memory_is_estimate) & BOOST_NVP(width) & BOOST_NVP(shared_units) &
        BOOST_NVP(rank);
  }
};

/// A launch that waits is given back; one that runs gets SIGTERM, then SIGKILL.
struct Kill {
  LaunchId launch{};
  Duration grace{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(launch) & BOOST_NVP(grace);
  }
};

/// All the nodes of an attempt are ready, so its command may start. It may be repeated.
struct Meeting {
  LaunchId launch{};
  std::vector<NodeContact> nodes;  ///< By rank.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(launch) & BOOST_NVP(nodes);
  }
};

/// A change to an attempt that goes on running.
struct Adjustment {
  LaunchId launch{};
  std::optional<Duration> time_limit;  ///< In place of its JobProgram's. 0: none.
  std::string signal;                  ///< For its first process...
  std::string program;                 ///< ...or for those of this name.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(launch) & BOOST_NVP(time_limit) & BOOST_NVP(signal) & BOOST_NVP(program);
  }
};

/// Asks for a part of the file to which an attempt's stream goes.
struct OutputRead {
  std::uint64_t id = 0;  ///< The answer names it.
  LaunchId launch{};
  Stream stream = Stream::out;
  std::vector<std::string> paths;  ///< Once the attempt's file has its name: the first that exists.
  std::uint64_t offset = 0;
  std::uint64_t limit = 0;
  std::uint32_t file_stamp = 0;  ///< If set, the file at `paths` must still have it.
  JobOwner owner;                ///< The file is opened with the rights that her tasks have.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(launch) & BOOST_NVP(stream) & BOOST_NVP(paths) &
        BOOST_NVP(offset) & BOOST_NVP(limit) & BOOST_NVP(file_stamp) & BOOST_NVP(owner);
  }
};

/// What the jobtracker decided for one tasktracker in one transaction. The fields apply in the
/// order in which they stand; those that name an unknown launch are ignored.
struct Actions {
  std::uint64_t number = 0;      ///< 1, 2, ... on each link. Each applies once, in order.
  std::vector<JobId> release;    ///< Jobs that have ended: their map output and workers go.
  bool forget_programs = false;  ///< Launches that it already has keep theirs.
  std::vector<JobProgram> programs;
  std::vector<Launch> launches;
  std::vector<LaunchId> give_back;  ///< To be given back, unless they have started.
  std::vector<Kill> kills;
  std::vector<LaunchId> commit;

  /// The jobtracker needs nothing more of these: the result is stored, or the launch is not its
  /// own any longer. The tasktracker forgets them, and first kills any that still run.
  std::vector<LaunchId> acknowledge;
  bool shut_down = false;
  std::vector<OutputRead> reads;
  std::vector<Meeting> meetings;
  std::vector<Adjustment> adjustments;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(number) & BOOST_NVP(release) & BOOST_NVP(forget_programs) & BOOST_NVP(programs) &
        BOOST_NVP(launches) & BOOST_NVP(give_back) & BOOST_NVP(kills) & BOOST_NVP(commit) &
        BOOST_NVP(acknowledge) & BOOST_NVP(shut_down) & BOOST_NVP(reads) & BOOST_NVP(meetings) &
        BOOST_NVP(adjustments);
  }
};

/// A jobtracker whose disk is full takes no heartbeat, but work must still be stopped.
struct GetKillsRequest {
  StoreId store{};
  SessionId session{};

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(session);
  }
};

struct GetKillsReply {
  std::vector<Kill> kills;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(kills);
  }
};

struct HeartbeatReply {
  bool register_again = false;
  std::vector<Actions> actions;  ///< From the first that no heartbeat has reported as applied.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(register_again) & BOOST_NVP(actions);
  }
};

}  // namespace muster
