/// What the store keeps. These bytes outlive the release that wrote them: fields are only ever
/// appended, and CONTRIBUTING.md says what else that takes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <muster/common/job_spec.h>
#include <muster/common/job_status.h>

#include "common/protocol/heartbeat.h"
#include "common/text/line_reader.h"
#include "jobtracker/base/request.h"
#include "jobtracker/records/index_set.h"
#include "jobtracker/records/memory_record.h"

namespace muster::jobtracker {

/// The last ids that were issued.
struct IssuedIds {
  std::uint64_t job = 0;
  std::uint64_t launch = 0;
  std::uint64_t item_list = 0;

  bool operator==(const IssuedIds&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(launch) & BOOST_NVP(item_list);
  }
};

/// The part of a job that is written once. Its Program, which is large and which the scheduler
/// never looks at, is stored apart.
struct JobDefinition {
  JobId id{};
  std::string name;
  std::string user;
  std::string command;  ///< For display.
  ArraySpec array;
  ItemListId item_list{};
  bool has_dependencies = false;
  Timestamp submitted;
  std::uint32_t feature_level = 1;  ///< The lowest of a tasktracker that can run it.
  std::string submit_key;
  std::uint64_t command_digest = 0;  ///< These three tell a repeated submit from another one.
  std::uint64_t items_digest = 0;
  std::vector<std::uint32_t> option_digests;  ///< See submit_digest.h.
  std::vector<std::string> folders;           ///< See folder_choice.h.
  JobId lines_from{};                         ///< The job whose stdout gives it its items, if any.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(name) & BOOST_NVP(user) & BOOST_NVP(command) & BOOST_NVP(array) &
        BOOST_NVP(item_list) & BOOST_NVP(has_dependencies) & BOOST_NVP(submitted) &
        BOOST_NVP(feature_level) & BOOST_NVP(submit_key) & BOOST_NVP(command_digest) &
        BOOST_NVP(items_digest) & BOOST_NVP(option_digests) & BOOST_NVP(folders) &
        BOOST_NVP(lines_from);
  }
};

inline std::uint64_t& count_of(TaskCounts& counts, State state) {
  const std::array in_order_of_states{&counts.pending, &counts.running, &counts.succeeded,
                                      &counts.failed,  &counts.killed,  &counts.skipped};
  return *in_order_of_states.at(static_cast<std::size_t>(state));
}

/// How one job's tasks have fared on one tasktracker.
struct TrackerHistoryRecord {
  SessionId session{};
  std::string name;
  bool cannot_start = false;          ///< Its machine lacks what all the job's tasks need.
  bool ran_well = false;              ///< At some time.
  std::uint32_t failures = 0;         ///< In a row.
  std::uint32_t longest_bad_run = 0;  ///< Of failures in a row, after which a task ran well.
  std::uint32_t slots = 0;            ///< How many of the job's tasks it runs at once.
  std::uint32_t pauses = 0;           ///< How often it has waited for a probe.
  std::string cause;                  ///< Of the latest failure.

  bool operator==(const TrackerHistoryRecord&) const = default;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(session) & BOOST_NVP(name) & BOOST_NVP(cannot_start) & BOOST_NVP(ran_well) &
        BOOST_NVP(failures) & BOOST_NVP(longest_bad_run) & BOOST_NVP(slots) & BOOST_NVP(pauses) &
        BOOST_NVP(cause);
  }
};

/// How far the stdout of a job's `lines_from` has been read.
struct LineCursor {
  TaskIndex task = 0;
  std::uint64_t offset = 0;
  LineReader reader;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(task) & BOOST_NVP(offset) & BOOST_NVP(reader);
  }
};

/// What a job that was submitted as open has besides.
struct GrowthRecord {
  bool closed = false;
  std::vector<std::string> fields;  ///< In place of those of its definition.
  LineCursor cursor;
  std::string failure;  ///< Why it was stopped as failed. It may quote an item.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(closed) & BOOST_NVP(fields) & BOOST_NVP(cursor) & BOOST_NVP(failure);
  }
};

/// What a job asked for before its needs were changed, while attempts that hold that are live.
struct EarlierNeeds {
  LaunchId up_to{};
  Resources resources;
  bool all_cpus = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(up_to) & BOOST_NVP(resources) & BOOST_NVP(all_cpus);
  }
};

/// The part of a job that changes. A task gets a record of its own when it is first launched;
/// until then it is in one of the three sets here.
struct JobRecord {
  JobId id{};
  State state = State::pending;
  JobOptions options;
  TaskCounts counts;
  IndexSet unstarted;
  IndexSet killed_unstarted;
  IndexSet skipped_unstarted;
  bool killed = false;
  bool gave_up = false;            ///< As many tasks failed as it allows, so no more start.
  bool released = false;           ///< The jobs that it waited for as a whole have ended.
  bool priority_by_admin = false;  ///< So the priority counts against other users' jobs too.
  std::optional<Timestamp> started;
  std::optional<Timestamp> ended;
  std::string reason;
  Counters counters;
  Duration cpu_time{};
  std::optional<Duration> typical_time;  ///< A moving average over its attempts.
  std::uint64_t last_end_order = 0;
  std::uint64_t revision = 0;
  std::uint64_t maps_succeeded = 0;  ///< Of a job with two stages.
  LaunchId output_released_up_to{};  ///< Maps up to this launch gave up their output as it ended.
  std::vector<TrackerHistoryRecord> trackers;  ///< A few, while it has trouble on any.
  std::uint64_t stored_bytes = 0;              ///< See stored_bytes.h.
  std::uint64_t reused = 0;                    ///< Tasks that were up to date.
  MemoryRecord memory;
  std::optional<GrowthRecord> growth;
  /// Set if it was killed, skipped or failed while it was growing, or was waiting with no task.
  /// No task need show that, so the job ends in this state. A retry takes it back.
  std::optional<State> stopped;
  std::vector<EarlierNeeds> earlier_needs;  ///< The oldest first.
  bool time_limit_was_set = false;          ///< So a live attempt may have been told another.
  std::vector<ParentEnd> parent_ends;       ///< A few, the worst first.

  /// Whether it takes more items. Users call that open.
  bool is_growing() const { return growth && !growth->closed && !stopped; }

  /// `of` is killed or skipped.
  IndexSet& ended_unstarted(State of) {
    return of == State::killed ? killed_unstarted : skipped_unstarted;
  }

  /// The three sets, each with the state of its tasks.
  std::array<std::pair<const IndexSet*, State>, 3> unrecorded() const {
    return {{{&unstarted, State::pending},
             {&killed_unstarted, State::killed},
             {&skipped_unstarted, State::skipped}}};
  }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    const auto as_runs = [&ar](const char* name, IndexSet& set) {
      std::vector<std::uint64_t> runs = set.runs();
      ar& boost::serialization::make_nvp(name, runs);
      if constexpr (Archive::is_loading::value) set = IndexSet::from_runs(runs);
    };
    ar& BOOST_NVP(id) & BOOST_NVP(state) & BOOST_NVP(options) & BOOST_NVP(counts);
    as_runs("unstarted", unstarted);
    as_runs("killed_unstarted", killed_unstarted);
    as_runs("skipped_unstarted", skipped_unstarted);
    ar& BOOST_NVP(killed) & BOOST_NVP(gave_up) & BOOST_NVP(released) &
        BOOST_NVP(priority_by_admin) & BOOST_NVP(started) & BOOST_NVP(ended) & BOOST_NVP(reason) &
        BOOST_NVP(counters) & BOOST_NVP(cpu_time) & BOOST_NVP(typical_time) &
        BOOST_NVP(last_end_order) & BOOST_NVP(revision) & BOOST_NVP(maps_succeeded) &
        BOOST_NVP(output_released_up_to) & BOOST_NVP(trackers) & BOOST_NVP(stored_bytes) &
        BOOST_NVP(reused) & BOOST_NVP(memory) & BOOST_NVP(growth) & BOOST_NVP(stopped) &
        BOOST_NVP(earlier_needs) & BOOST_NVP(time_limit_was_set) & BOOST_NVP(parent_ends);
  }
};

/// The job's array, with what has been added to it.
inline ArraySpec current_array(const JobDefinition& definition, const JobRecord& record) {
  ArraySpec array = definition.array;
  if (!record.growth) return array;
  array.items = record.counts.total;
  array.fields = record.growth->fields;
  return array;
}

/// One add to a job, kept so that it is not made again. It goes with the job.
struct AddRecord {
  JobId job{};
  std::string key;
  TaskIndex first = 0;
  std::uint64_t items = 0;
  std::uint64_t digest = 0;
  ItemListId list{};  ///< The upload that the items came in, if any.
  /// If the key stands for a task and these items: how often each attempt, by its launch, has
  /// asked for them.
  std::map<std::string, std::uint64_t> requests;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(key) & BOOST_NVP(first) & BOOST_NVP(items) & BOOST_NVP(digest) &
        BOOST_NVP(list) & BOOST_NVP(requests);
  }
};

/// An attempt's part on a node other than its first.
struct NodeRecord {
  SessionId session{};
  std::string tracker;
  SharedUnits shared_units;
  std::optional<AttemptResult> result;  ///< `killed` if it ended only because the attempt did.
  bool excused = false;
  Counters counters;
  /// It was told to stop before the command was known to have ended. So the command may have
  /// ended only for want of it, and before the first node heard of the kill.
  bool stopped_early = false;
  bool had_most_of_tracker = false;  ///< It was handed back after most of its tasktracker's time.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(session) & BOOST_NVP(tracker) & BOOST_NVP(shared_units) & BOOST_NVP(result) &
        BOOST_NVP(excused) & BOOST_NVP(counters) & BOOST_NVP(stopped_early) &
        BOOST_NVP(had_most_of_tracker);
  }
};

/// One launch. Until it has started, users do not see it, and it may vanish again.
struct AttemptRecord {
  LaunchId launch{};
  SessionId session{};
  std::string tracker;
  std::optional<Timestamp> started;
  Duration elapsed{};
  AttemptResult result{.state = AttemptState::running};
  TaskProgress progress;
  std::optional<Duration> kill_grace;  ///< Set once it has been told to stop.
  bool committing = false;             ///< It has been told to give its files their real names.
  /// It failed by its machine's fault, or makes way for one with more memory, at no cost.
  bool excused = false;
  bool room_is_free = false;  ///< Its processes are gone, though its result may yet be to come.
  std::uint64_t memory = 0;   ///< What it claims. 0: what its job's options ask for.
  SharedUnits shared_units;
  std::vector<NodeRecord> other_nodes;  ///< From rank 1 on.

  bool live() const { return result.state == AttemptState::running; }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(launch) & BOOST_NVP(session) & BOOST_NVP(tracker) & BOOST_NVP(started) &
        BOOST_NVP(elapsed) & BOOST_NVP(result) & BOOST_NVP(progress) & BOOST_NVP(kill_grace) &
        BOOST_NVP(committing) & BOOST_NVP(excused) & BOOST_NVP(room_is_free) & BOOST_NVP(memory) &
        BOOST_NVP(shared_units) & BOOST_NVP(other_nodes);
  }
};

inline constexpr std::size_t attempts_per_page = 8;

struct TaskRecord {
  JobId job{};
  TaskIndex index = 0;
  State state = State::pending;
  std::vector<AttemptRecord> attempts;
  std::optional<std::uint32_t> accepted;  ///< The number of the attempt whose result is the task's.
  std::uint32_t failures = 0;             ///< These two count since the last `retry`.
  std::uint32_t losses = 0;
  bool killed = false;  ///< So it will not run again.
  /// Its place among the job's tasks that failed or wrote output; with `lists_every_end`, among
  /// all.
  std::uint64_t end_order = 0;
  /// A map's success is taken back if its output is lost. Any other is never written again.
  bool provisional = false;
  std::uint32_t crashes = 0;  ///< Those of its `losses` in which the whole tasktracker was lost.
  std::vector<SessionId> unfit_trackers;  ///< One for each failure that they were to blame for.
  std::uint64_t outgrown = 0;  ///< The highest memory limit after which it was given more.
  std::uint32_t requeues = 0;  ///< Since the last `retry`.
  /// Only in a commit and in a row of the store: so many stored pages go before `attempts`.
  std::uint32_t attempt_pages = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(index) & BOOST_NVP(state) & BOOST_NVP(attempts) &
        BOOST_NVP(accepted) & BOOST_NVP(failures) & BOOST_NVP(losses) & BOOST_NVP(killed) &
        BOOST_NVP(end_order) & BOOST_NVP(provisional) & BOOST_NVP(crashes) &
        BOOST_NVP(unfit_trackers) & BOOST_NVP(outgrown) & BOOST_NVP(requeues) &
        BOOST_NVP(attempt_pages);
  }
};

struct DependencyRecord {
  JobId child{};
  JobId parent{};
  DependencyKind kind = DependencyKind::after;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(child) & BOOST_NVP(parent) & BOOST_NVP(kind);
  }
};

/// Whose key registered a tasktracker. No other key may speak for it.
struct Registrant {
  static Registrant of(const User& user) { return {user.name, user.role == Role::user}; }

  bool is(const User& caller) const {
    return (name == caller.name || name.empty()) && (personal || caller.role != Role::user);
  }
  auto operator<=>(const Registrant&) const = default;

  std::string name;       ///< Empty in a record of 0.1.0, which any operator's key may claim.
  bool personal = false;  ///< The key had the role `user`, so the tasktracker serves only her.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(name) & BOOST_NVP(personal);
  }
};

struct TrackerRecord {
  SessionId session{};
  std::uint64_t link = 0;
  TrackerInfo info;  ///< With the name that it was given.
  Timestamp joined;
  bool lost = false;
  bool draining = false;
  std::optional<Timestamp> suspended_until;
  std::uint32_t suspensions = 0;     ///< Since it last ran a task well.
  std::optional<Duration> lifetime;  ///< What its own time limit left it when it first joined.
  std::string suspension_cause;
  bool left = false;  ///< With `lost`: it took its leave, and is kept only since it is drained.
  Registrant registrant;
  std::optional<Timestamp> lost_at;  ///< These two with `lost`.
  std::optional<Timestamp> last_heard;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(session) & BOOST_NVP(link) & BOOST_NVP(info) & BOOST_NVP(joined) &
        BOOST_NVP(lost) & BOOST_NVP(draining) & BOOST_NVP(suspended_until) &
        BOOST_NVP(suspensions) & BOOST_NVP(lifetime) & BOOST_NVP(suspension_cause) &
        BOOST_NVP(left) & BOOST_NVP(registrant) & BOOST_NVP(lost_at) & BOOST_NVP(last_heard);
  }
};

/// An item list that no job has claimed yet.
struct UploadRecord {
  ItemListId list{};
  std::string user;
  std::uint64_t items = 0;
  std::uint64_t digest = 0;
  Timestamp touched;
  std::uint64_t stored_bytes = 0;
  std::uint64_t unordered_digest = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(list) & BOOST_NVP(user) & BOOST_NVP(items) & BOOST_NVP(digest) &
        BOOST_NVP(touched) & BOOST_NVP(stored_bytes) & BOOST_NVP(unordered_digest);
  }
};

}  // namespace muster::jobtracker
