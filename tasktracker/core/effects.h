/// The Core's outputs, which the daemon carries out, and how an attempt's end is told to the Core.
/// Plain values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/job/resource_ledger.h"
#include "common/os/clock.h"
#include "common/protocol/heartbeat.h"
#include "tasktracker/core/cpu_picker.h"

namespace muster::tasktracker {

/// Names an attempt within this tasktracker process. Its LaunchId would not do: another store may
/// issue that again while the old attempt's processes are still dying.
enum class AttemptId : std::uint64_t {};

struct StartAttempt {
  AttemptId id{};
  StoreId store{};
  Launch launch;
  std::shared_ptr<const JobProgram> program;
  Units units;
  CpuList cpus;                          ///< To pin it to.
  std::optional<Instant> tracker_stops;  ///< By its own time limit.
  bool has_queue = false;  ///< Others may be queued behind it, until Core::on_queue_dropped().
};

/// An attempt that a runner takes straight after those before it, in the room of the one that runs.
struct QueueAttempt {
  AttemptId behind{};
  StartAttempt start;
};

/// SIGTERM, then SIGKILL. May be repeated with a shorter grace.
struct StopAttempt {
  AttemptId id{};
  Duration grace{};
};

struct MeetNodes {
  AttemptId id{};
  std::vector<NodeContact> nodes;
};

struct AdjustAttempt {
  AttemptId id{};
  Adjustment adjustment;
};

struct ReadOutput {
  std::optional<AttemptId> id;  ///< None if the attempt is no longer here.
  OutputRead request;
};

/// The last process of an attempt is gone.
struct AttemptEnd {
  AttemptResult result;      ///< `killed` if a StopAttempt ended it, for any reason.
  bool uploading = false;    ///< Core::on_uploaded() will follow.
  bool staged = false;       ///< It wrote files that wait for a commit.
  bool next_starts = false;  ///< The first of its queue does. Otherwise the queue is dropped.
};

enum class StopReason : std::uint8_t { signal, shut_down, idle, time_limit, name_taken, refused };

/// To be carried out in the order of the fields.
struct Effects {
  std::vector<JobId> release;        ///< Their map output and their idle workers go.
  std::vector<StartAttempt> starts;  ///< Each must get a Core::on_attempt_ended().
  std::vector<QueueAttempt> queued;
  std::vector<AttemptId> closed_queues;  ///< Those behind these attempts are to be dropped.
  std::vector<StartAttempt> checks;      ///< Spares that may get a Core::on_up_to_date() instead.
  std::vector<MeetNodes> meetings;
  std::vector<AdjustAttempt> adjustments;
  std::vector<StopAttempt> stops;
  std::vector<AttemptId> commits;  ///< Rename staged files; then Core::on_committed().
  std::vector<AttemptId> forget;   ///< Drop their uploads, spool files and staged files.
  std::vector<ReadOutput> reads;
  std::optional<RegisterRequest> registration;
  std::vector<Heartbeat> heartbeats;

  std::optional<Instant> deadline;  ///< Call Core::advance() again by then.
  bool exit = false;                ///< No process runs, and nothing is left to send.
};

}  // namespace muster::tasktracker
