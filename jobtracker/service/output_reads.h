/// Has a tasktracker read a part of a file to which a task's stream goes. The request leaves with
/// the reply to a heartbeat, and the result comes back by OutputReadProtocol. Nothing is stored.
/// lead() owns it. Any thread may call it.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "common/protocol/output_read_protocol.h"
#include "jobtracker/service/job_tracker.h"

namespace muster::jobtracker {

class OutputReads final : public OutputReadProtocol {
 public:
  /// Where there are several `handlers`, one is always left for other transfers.
  OutputReads(JobTracker& job_tracker, const Users& users, std::size_t handlers);

  /// For a Handler: it waits for the result, but not for long. If none comes, the result's `error`
  /// says why. Throws ipc::Unavailable if too many reads wait already.
  OutputReadResult read(const std::string& tracker, OutputRead request);

  /// Never blocks, so it is served on the Reader, and needs no free Handler.
  Empty answer_read(OutputReadResult result) override;

 private:
  struct Waiting {
    std::string registrant;  ///< Who may answer. Empty until the read has been sent.
    std::optional<OutputReadResult> result;
  };

  OutputReadResult await_result(const std::string& tracker, const OutputRead& request,
                                bool overdue);

  JobTracker& job_tracker_;
  const Users& users_;
  const std::size_t most_waiting_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, Waiting> waiting_;
  /// Tasktrackers that let a read time out and have answered none since. They get little time.
  /// Each with its registrant.
  std::map<std::string, std::string> overdue_;
};

}  // namespace muster::jobtracker
