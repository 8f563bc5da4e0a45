/// A tasktracker's report is not trusted: it may come from another release, or be nonsense.
#pragma once

#include "jobtracker/records/records.h"

namespace muster::jobtracker {

/// The names of units are only shown, so they are dropped if showing them takes too much.
void clamp_units(Units& units);

/// Cuts `report` on `attempt` to the limits, and leaves it a result exactly if it tells of an end.
void clamp_report(AttemptReport& report, const AttemptRecord& attempt);

}  // namespace muster::jobtracker
