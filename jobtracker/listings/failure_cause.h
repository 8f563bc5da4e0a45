/// Tells which failed tasks failed for the same reason. Pure functions.
#pragma once

#include <string>
#include <string_view>

#include <muster/common/job_spec.h>

#include "common/protocol/heartbeat.h"

namespace muster::jobtracker {

struct FailureCause {
  std::string id;       ///< Eight hex digits, the same for tasks that failed alike.
  std::string message;  ///< The line of stderr that says what went wrong, if there is one.
};

/// Tasks fail alike if they have the same exit code and signal, and their errors and messages
/// differ only in quoted names, paths, numbers and words of their items.
FailureCause cause_of(const AttemptResult& result, const Item& item);

/// The end of the attempt's stderr.
std::string_view stderr_tail_of(const AttemptResult& result);

}  // namespace muster::jobtracker
