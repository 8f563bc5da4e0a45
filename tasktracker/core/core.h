/// A tasktracker's decisions, as a state machine with no clock, socket, file or process in it.
/// The TaskTracker endpoint owns one and uses it on its main thread; so does the simulator.
///
/// Tell it what happened by any number of `on_...` calls, then call advance() and carry out the
/// Effects. An input about a closed link or a forgotten attempt is ignored. An attempt's stages:
///
///     waiting -> running -> [uploading] -> [on_hold] -> [awaiting_commit -> committing] -> ended
///      |  `<-> queued -^
///      `-> given back
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/job/resource_ledger.h"
#include "common/os/clock.h"
#include "common/protocol/heartbeat.h"
#include "tasktracker/core/effects.h"
#include "tasktracker/core/link.h"

namespace muster::tasktracker {

/// The longest delay before an attempt's start is reported, or its end while spares wait.
inline constexpr Duration report_delay = std::chrono::milliseconds{20};
/// Slurm, for one, signals tasks before their tasktracker. So the result of a task that died of an
/// outside SIGTERM is held this long, and is no failure if the tasktracker is stopped meanwhile.
inline constexpr Duration sigterm_hold = std::chrono::seconds{1};
/// A task that catches that SIGTERM, or whose child got it, may end with any exit code. So other
/// results are held briefly too, except those of attempts so short that the delay would show.
inline constexpr Duration result_hold = std::chrono::milliseconds{250};
inline constexpr Duration shortest_held_attempt = std::chrono::milliseconds{500};
/// After an attempt that took no longer than this, its job's spares are queued at the runner.
inline constexpr Duration longest_quick_attempt = std::chrono::milliseconds{4};
inline constexpr Duration progress_period = std::chrono::seconds{1};

/// How long to retry a name that is taken: the jobtracker needs a moment to see that the previous
/// tasktracker of that name is gone.
inline constexpr Duration name_taken_timeout = std::chrono::seconds{5};

/// When the tasktracker stops, tasks have this long to end, and finished ones to upload...
inline constexpr Duration stop_grace = std::chrono::seconds{5};
/// ...and then the jobtracker has this long to answer the `leaving` heartbeat.
inline constexpr Duration shutdown_timeout = std::chrono::seconds{2};

struct CoreOptions {
  TrackerInfo info;
  std::function<Topology()> read_topology;  ///< Called once, for the first task that is pinned.
  SessionId previous_session{};
  std::optional<Duration> idle_timeout;
  std::optional<Duration> time_limit;
  std::uint64_t seed = 0;  ///< Picks session ids and jitter; each start needs a new one.
};

class Core {
 public:
  Core(CoreOptions options, Instant now);

  // The answers to Effects::registration and Effects::heartbeats.
  void on_registered(std::uint64_t link, const RegisterReply& reply, Instant now);
  void on_name_taken(std::uint64_t link, Instant now);
  void on_heartbeat_reply(std::uint64_t link, std::uint64_t sequence, HeartbeatReply reply,
                          Instant now);
  void on_call_failed(std::uint64_t link, Instant now);
  /// Kills also come outside a link, from a jobtracker whose disk is full.
  void on_kills(const std::vector<Kill>& kills, Instant now);

  // Events of attempts.
  void on_progress(AttemptId id, TaskProgress progress);
  void on_memory_used(AttemptId id, std::uint64_t bytes);
  /// For an attempt that has nodes: this one is ready to meet the others.
  void on_node_ready(AttemptId id, NodeContact contact, Instant now);
  /// Ends a spare with that result, unless it has started or gone meanwhile.
  void on_up_to_date(AttemptId id, AttemptResult result, Instant now);
  /// The attempts that were queued behind this one will not start there.
  void on_queue_dropped(AttemptId id, Instant now);
  void on_attempt_ended(AttemptId id, AttemptEnd end, Instant now);
  /// `error` is empty if all of the output is stored. Otherwise a success becomes `instead`.
  void on_uploaded(AttemptId id, const std::string& error, Instant now,
                   AttemptState instead = AttemptState::lost);
  /// `error` is empty if the files have their real names.
  void on_committed(AttemptId id, const std::string& error, Instant now);

  /// Gives its attempts back and leaves the cluster. A second call ends the tasks' grace period.
  void stop(StopReason reason, Instant now);

  [[nodiscard]] Effects advance(Instant now);

  SessionId session() const { return session_; }
  StoreId store() const { return store_; }
  bool connected() const { return link_.up(); }
  std::optional<StopReason> stop_reason() const;
  /// Whether the jobtracker has answered the `leaving` heartbeat.
  bool has_left() const { return stopping_ && stopping_->left; }
  Resources available() const { return ledger_.available(); }
  const ResourceLedger& ledger() const { return ledger_; }
  /// The launches that it holds, at any stage.
  std::size_t held() const { return by_launch_.size(); }
  /// Whether this attempt's map output or worker is to be kept, until Effects::release.
  bool keeps_from(AttemptId id) const;

 private:
  enum class Stage : std::uint8_t {
    waiting,
    queued,
    running,
    uploading,
    on_hold,
    awaiting_commit,
    committing,
    ended,
  };

  /// Why an attempt was told to stop. `disowned`: the jobtracker wants no more reports of it, and
  /// it is kept only until its processes are gone.
  enum class Interruption : std::uint8_t { none, returned, killed, disowned };

  struct Attempt {
    AttemptId id{};
    Launch launch;
    std::shared_ptr<const JobProgram> program;
    std::shared_ptr<const std::vector<MapSource>> sources;  ///< Of a reduce, until it starts.
    Resources need;
    Stage stage = Stage::waiting;
    Interruption interruption = Interruption::none;
    Duration grace{};  ///< Of its last interruption.
    Instant arrived;
    Instant started;
    Duration elapsed{};
    Units units;
    CpuList cpus;
    std::optional<Duration> time_limit;  ///< As an Adjustment has set it before its start.
    std::optional<NodeContact> contact;
    bool has_met = false;
    bool is_recalled = false;  ///< While it was queued, the jobtracker asked for it back.
    AttemptResult result;
    bool staged = false;
    bool on_hold = false;  ///< See `sigterm_hold` and `result_hold`.
    std::optional<TaskProgress> progress;
    std::uint64_t used_memory = 0;
    Instant next_progress_report;
  };

  /// The attempts that wait behind one that runs.
  struct RunnerQueue {
    std::vector<ShippedFile> files;  ///< The item's own, which all of them must share.
    std::deque<AttemptId> attempts;
    bool is_closed = false;  ///< Its runner has been asked to drop it.
  };

  enum class Pace : std::uint8_t { middling, quick, slow };

  /// How a job's last attempts have gone here.
  struct JobHistory {
    Pace pace = Pace::middling;
    std::uint32_t failures_in_a_row = 0;
  };

  struct Stopping {
    StopReason reason = StopReason::signal;
    Instant grace_ends;
    std::optional<Instant> exit_by;      ///< Set once no task runs or uploads.
    std::uint64_t leaving_sequence = 0;  ///< The sequence of the `leaving` heartbeat, on this link.
    bool signalled = false;              ///< By a signal, which its tasks may have got too.
    bool unreachable = false;
    bool left = false;
  };

  Attempt* find(AttemptId id);
  Attempt* find(LaunchId launch);
  void erase(const Attempt& attempt);
  void start_new_session(Instant now);
  void register_now(Instant now);
  void lose_link(Instant now);
  void check_limits(Instant now);
  void advance_shutdown(Instant now);
  std::optional<Instant> next_deadline(Instant now) const;

  // attempts.cpp: an attempt's stages, from its launch to its acknowledgement.
  void apply(Actions actions, Instant now);
  void accept(Launch launch, Instant now);
  void meet(Meeting meeting);
  void adjust(Adjustment adjustment);
  void give_back(Attempt& attempt, Instant now);
  void interrupt(Attempt& attempt, Interruption why, Duration grace);
  void disown(Attempt& attempt);
  void expire_waiting(Instant now);
  /// Whether the spare's width forbids its start, once `ending` of the job's attempts have ended.
  bool waits_for_its_job(const Launch& spare, std::uint64_t ending = 0) const;
  void start_waiting(Instant now);
  void start(Attempt& attempt, Instant now);
  StartAttempt order_for(const Attempt& attempt, const Attempt& with_room) const;
  void mark_running(Attempt& attempt, Instant now);
  void drop_output(Attempt& attempt, AttemptState state, std::string error);
  void finish(Attempt& attempt, Instant now);
  void end_holds(Instant now);
  void learn_from(const Attempt& ended, Instant now);
  Pace pace_of(const Attempt& attempt) const;

  // runner_queues.cpp: quick attempts, which go to their runner ahead of their turn.
  /// Returns whether it is worth one.
  bool open_queue(const Attempt& attempt);
  void tend_queues();
  void fill_queue(const Attempt& running, RunnerQueue& queue);
  /// The job's attempts in runners' queues that no `--max-running` holds back: if their queue is
  /// dropped, they start wherever there is room.
  std::uint64_t count_queued_without_width(JobId job) const;
  /// To the first attempt of its queue, which has started.
  void pass_on_room(const Attempt& ended, Instant now);

  // reports.cpp: what is reported to the jobtracker, and when.
  void report(const Attempt& attempt, Instant due);
  void report_by(Instant due);
  bool reports_are_due(Instant now) const;
  void send_heartbeats(Instant now);
  void send_heartbeat(Presence presence, std::vector<AttemptReport> reports);
  std::vector<AttemptReport> take_reports(Instant now);
  static AttemptReport describe(const Attempt& attempt, Instant now);

  CoreOptions options_;
  std::mt19937_64 random_;
  SessionId session_{};
  StoreId store_{};
  Link link_;
  ResourceLedger ledger_;
  std::optional<CpuPicker> cpu_picker_;
  Effects effects_;

  Instant started_;
  std::optional<Instant> idle_since_;
  std::optional<Instant> name_taken_since_;
  std::optional<Stopping> stopping_;

  std::unordered_map<JobId, std::shared_ptr<const JobProgram>> programs_;
  std::unordered_map<JobId, std::shared_ptr<const std::vector<MapSource>>> map_sources_;
  std::unordered_map<JobId, JobHistory> histories_;
  std::uint64_t last_id_ = 0;
  std::map<AttemptId, Attempt> attempts_;  ///< In order of arrival, as are all sets of AttemptId.
  std::unordered_map<LaunchId, AttemptId> by_launch_;  ///< All but the disowned.
  std::set<AttemptId> waiting_;
  std::set<AttemptId> spares_;
  std::set<std::pair<Instant, AttemptId>> holds_;  ///< Held results, by the hold's end.
  std::map<AttemptId, RunnerQueue> queues_;        ///< By the attempt that runs.
  std::size_t queued_ = 0;
  bool queued_is_unwanted_ = false;  ///< One has been interrupted or recalled.
  std::size_t running_ = 0;
  std::unordered_map<JobId, std::uint64_t> running_by_job_;
  /// The jobs whose map output or workers are kept here: from a launch until `Actions::release`.
  std::set<JobId> kept_;
  std::set<JobId> with_map_output_;  ///< Of those. While there is one, the tasktracker is not idle.

  std::set<AttemptId> unreported_;
  std::size_t unreported_ends_ = 0;
  std::vector<LaunchId> given_back_;
  std::optional<Instant> reports_due_;
  std::set<std::pair<Instant, AttemptId>> progress_due_;
};

}  // namespace muster::tasktracker
