/// Words for whose tasks a tasktracker does not take, and why. Pure functions.
#pragma once

#include <string>

#include "jobtracker/core/trackers/tracker_pool.h"

namespace muster::jobtracker {

/// Names a tasktracker that has all that such a task asks for and still does not take it, with the
/// cause and the ways out. Empty if there is none. One that serves a single user is named last.
std::string why_equipped_refuses(const TrackerPool& pool, const Shape& shape,
                                 bool also_for_one_user);

/// TrackerStatus::user_tasks.
std::string describe_user_tasks(const Sharing& sharing);

// These two follow the tasktracker's name.

std::string upgrade_needed(const TrackerInfo& info);
/// Empty unless an obstacle keeps it from running some users' tasks.
std::string cannot_confine(const Sharing& sharing);

}  // namespace muster::jobtracker
