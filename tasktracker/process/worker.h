/// A process that serves one call after another, for a job that has `ArraySpec::calls`. A runner
/// owns at most one, and lends it to each call's RunningAttempt. No function blocks, and each may
/// throw std::runtime_error.
///
/// The worker's stdin is a socket. It first sends a reply, `ready` or `cannot_serve`, and then one
/// for each call. All numbers are in the machine's byte order.
///
///     call    4 bytes   the size of the variables     reply   4 bytes   a CallOutcome
///             4 bytes   the size of the data                  4 bytes   the size of the error
///             variables each NAME=value and a NUL             8 bytes   the size of the result
///             data      the item's                            error     a line for people
///                                                             result
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "common/job/collected_files.h"
#include "common/os/clock.h"
#include "common/os/file_io.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/job_context.h"
#include "tasktracker/process/output_sink.h"

namespace muster::tasktracker {

/// Names `CallSetup::folder` to the worker.
inline constexpr const char* call_files_variable = "MUSTER_CALL_FILES";

enum class CallOutcome : std::uint8_t {
  returned,
  raised,
  cannot_start,  ///< This machine lacks what the call needs.
  cannot_serve,  ///< It lacks what all the job's calls need.
  ready,
};

struct CallReply {
  CallOutcome outcome = CallOutcome::returned;
  std::string error;
};

class Worker {
 public:
  /// Starts the task's command in the present folder.
  Worker(JobContext& job, const TaskSetup& task);

  pid_t process() const { return process_; }
  const std::string& folder() const { return folder_; }
  bool is_ready() const { return ready_; }
  /// Its stdout and stderr. A call's TaskOutput borrows them.
  std::array<Pipe, 2>& pipes() { return pipes_; }

  /// To wait on; negative once the worker has closed it.
  int socket() const { return socket_.get(); }
  void hang_up() { socket_.reset(); }
  void send(const TaskSetup& task);
  void flush();
  bool has_unsent() const { return !unsent_.empty(); }

  /// Reads what has come, up to the end of a reply. The result goes to `collected`.
  std::optional<CallReply> receive(OutputSink& collected);

  /// What its own process has used since the last call of this.
  Duration take_cpu_time();
  Duration cpu_time_taken() const { return cpu_time_; }

  /// Measuring costs more than a quick call, so several calls share one figure.
  struct Memory {
    Instant measured;
    std::uint64_t resident = 0;
    std::uint64_t peak = 0;
  };
  Memory memory;

 private:
  struct Header {
    std::uint32_t outcome = 0;
    std::uint32_t error_bytes = 0;
    std::uint64_t result_bytes = 0;
  };

  void fill();
  bool begin_reply(OutputSink& collected);

  std::string folder_;
  std::array<Pipe, 2> pipes_;
  Descriptor socket_;
  pid_t process_ = 0;
  bool ready_ = false;
  std::optional<clockid_t> clock_;
  Duration cpu_time_{};
  std::string unsent_;
  std::string received_;

  std::optional<CallReply> reply_;  ///< From its header until the end of its result.
  std::optional<CollectedWriter> result_;
  std::uint64_t result_left_ = 0;
};

}  // namespace muster::tasktracker
