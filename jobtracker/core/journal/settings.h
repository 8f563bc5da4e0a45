/// What whoever drives the core decides for it. A value.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "common/os/clock.h"
#include "common/protocol/heartbeat.h"
#include "jobtracker/base/severity.h"
#include "jobtracker/base/shape.h"

namespace muster::jobtracker {

struct Settings {
  /// The longest that heartbeats are held, from the newest on a link.
  Duration interval() const { return std::min<Duration>(std::chrono::seconds{1}, expiry / 4); }
  /// How often the core looks for what has come due by itself, such as a silent tasktracker.
  Duration tick() const { return interval() / 4; }

  std::string folder;  ///< For RegisterReply.
  Duration expiry = std::chrono::seconds{30};
  std::optional<Duration> keep_finished;  ///< A job is forgotten so long after its end.
  /// A round launches no more tasks, and on no more tasktrackers; the rest follow in the next.
  /// So a large job on a large cluster keeps no call waiting, and takes little memory.
  std::uint64_t launches_per_round = 4096;
  std::size_t trackers_per_round = 256;
  /// How much of its parent's stdout a job with `--lines-from` reads in a round.
  std::uint64_t line_bytes_per_round = 64 << 10;
  std::function<void(Severity, const std::string&)> log = [](Severity, const std::string&) {};
  /// These two serve the allocator, which starts tasktrackers on demand. It does not hear of
  /// personal ones.
  std::function<Supply(const Shape&)> supply = [](const Shape&) { return Supply{}; };
  std::function<void(const TrackerInfo&)> on_registration = [](const TrackerInfo&) {};
};

}  // namespace muster::jobtracker
