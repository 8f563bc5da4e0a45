/// When an attempt's time is up, and when it is warned of that or of its tasktracker's stop. A
/// value in a RunningAttempt. Nothing is due before start().
#pragma once

#include <optional>

#include "common/os/clock.h"
#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

class TimeLimit {
 public:
  TimeLimit(const JobSetup& job, const TaskSetup& task);

  /// Counts from `now`, also if it has counted before. A limit is no shorter than `least`.
  void start(Instant now, Duration least = {});
  /// 0 lifts the limit. If the warning then lies ahead, it comes even if one has come before.
  void change(Duration length, Instant now);

  Duration length() const { return length_.value_or(Duration{}); }
  bool has_warned() const { return has_warned_; }
  Instant due() const;

  // Each of these is true once.
  bool take_warning(Instant now);
  bool take_end(Instant now);

 private:
  Instant end() const;
  Instant warning() const;

  std::optional<Duration> length_;
  std::optional<Duration> lead_;
  Instant tracker_stops_ = Instant::max();
  std::optional<Instant> started_;
  Duration least_{};
  bool has_warned_ = false;
};

}  // namespace muster::tasktracker
