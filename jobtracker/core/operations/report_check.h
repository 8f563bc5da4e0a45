/// A tasktracker's report is not trusted: it may come from another release, or be nonsense.
#pragma once

#include "jobtracker/records/records.h"

namespace muster::jobtracker {

/// The names of units are only shown, so more than these are dropped.
inline constexpr std::size_t most_bytes_of_units = 64 << 10;

/// Cuts `report` on `attempt` to the limits, and leaves it a result exactly if it tells of an end.
void clamp_report(AttemptReport& report, const AttemptRecord& attempt);

}  // namespace muster::jobtracker
