/// How a running task tells its tasktracker how it is doing. The tasktracker serves this on a Unix
/// socket, and names the socket and the attempt's token in the task's environment.
#pragma once

#include <optional>
#include <string>

#include <muster/common/job_status.h>
#include <muster/ipc/protocol.h>

#include "common/protocol/task_call.h"

namespace muster {

inline constexpr const char* umbilical_socket_variable = "MUSTER_UMBILICAL";
inline constexpr const char* umbilical_token_variable = "MUSTER_UMBILICAL_TOKEN";

/// Fields that are left out keep their value.
struct StatusUpdate {
  std::string token;               ///< Good for one attempt, while it runs.
  std::optional<double> fraction;  ///< From 0 to 1.
  std::optional<std::string> status;
  Counters increments;   ///< Added to the attempt's counters.
  bool requeue = false;  ///< However the attempt ends, its task is to run again, at no cost.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(token) & BOOST_NVP(fraction) & BOOST_NVP(status) & BOOST_NVP(increments) &
        BOOST_NVP(requeue);
  }
};

struct TaskUmbilicalProtocol : ipc::VersionedProtocol {
  static constexpr ipc::ProtocolId id{"TaskUmbilicalProtocol", 1};

  /// Refuses with errors::not_found if the token is not that of a running attempt, and with
  /// errors::invalid_request if a value is past its limit. A refused update changes nothing.
  virtual void status_update(StatusUpdate update) = 0;
  /// Passes on the jobtracker's refusal. While that is out of reach, refuses as unavailable, and
  /// the call may have taken effect.
  virtual ipc::Future<TaskCallReply> call_jobtracker(UmbilicalCall request) = 0;
};
BOOST_DESCRIBE_STRUCT(TaskUmbilicalProtocol, (ipc::VersionedProtocol),
                      (status_update, call_jobtracker))

}  // namespace muster
