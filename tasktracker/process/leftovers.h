/// The processes that are still there when an attempt's first process has ended. They may be doing
/// its work, as the `gzip` of `> >(gzip >out)` is, so the attempt waits for them for a while. A
/// daemon never ends by itself, so it is killed at once. A RunningAttempt owns this.
#pragma once

#include <string>

#include <sys/types.h>

#include "common/os/clock.h"

namespace muster::tasktracker {

class Leftovers {
 public:
  /// `agent`, if not 0, is a daemon that the others may need, and so stays for as long as they do.
  Leftovers(Duration linger, Instant now, pid_t agent)
      : since_(now), until_(now + linger), due_(now), agent_(agent) {}

  /// When to call check(). A process can become a daemon at any time, and no event tells of it.
  Instant due() const { return due_; }
  void check_soon(Instant now) { due_ = now; }

  /// Kills the daemons. Returns the names of the other processes if the time is up, else nothing.
  std::string check(Instant now);

 private:
  Instant since_;
  Instant until_;
  Instant due_;
  pid_t agent_;
};

}  // namespace muster::tasktracker
