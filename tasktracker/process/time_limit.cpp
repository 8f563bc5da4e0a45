#include "tasktracker/process/time_limit.h"

#include <algorithm>

namespace muster::tasktracker {

TimeLimit::TimeLimit(const JobSetup& job, const TaskSetup& task) : length_(job.time_limit) {
  if (job.warning) lead_ = job.warning->lead;
  if (task.tracker_stops) tracker_stops_ = Instant{*task.tracker_stops};
}

void TimeLimit::start(Instant now, Duration least) {
  started_ = now;
  least_ = least;
}

void TimeLimit::change(Duration length, Instant now) {
  length_ = length > Duration{} ? std::optional(length) : std::nullopt;
  has_warned_ &= warning() <= now;
}

Instant TimeLimit::end() const {
  return started_ && length_ ? *started_ + std::max(*length_, least_) : Instant::max();
}

Instant TimeLimit::warning() const {
  const Instant first_end = std::min(end(), tracker_stops_);
  return started_ && lead_ && first_end != Instant::max() ? first_end - *lead_ : Instant::max();
}

Instant TimeLimit::due() const { return has_warned_ ? end() : std::min(end(), warning()); }

bool TimeLimit::take_warning(Instant now) {
  if (has_warned_ || now < warning()) return false;
  return has_warned_ = true;
}

bool TimeLimit::take_end(Instant now) {
  if (now < end()) return false;
  started_.reset();
  return true;
}

}  // namespace muster::tasktracker
