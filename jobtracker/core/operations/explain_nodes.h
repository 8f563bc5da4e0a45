/// What `why` says of a job that names its machines, or needs several.
#pragma once

#include <string>

#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {

/// Empty unless `--on` or `--not-on` has a name that no tasktracker has.
std::string unknown_tracker_name(const TrackerTable& trackers, const Shape& shape);

/// For a shape that too few tasktrackers suit. Empty if none would, whatever their names.
std::string why_too_few_suit(const TrackerTable& trackers, const Shape& shape);

std::string why_nodes_lack_room(const Shape& shape, std::uint32_t with_room);

/// One that is out of touch, if the live attempt has one; else its first.
const Tracker& node_to_mention(const TrackerTable& trackers, const AttemptRecord& attempt);
std::string what_nodes_do(const Modules& core, const AttemptRecord& attempt);

}  // namespace muster::jobtracker
