/// Simulated time. Everything that happens is an event in one queue, and one event is one *step*.
/// The simulator has a single thread; a Cluster owns the World.
#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>
#include <string_view>

#include <fmt/core.h>

#include "common/os/clock.h"
#include "tests/sim/random.h"
#include "tests/sim/tallies.h"

namespace muster::sim {

inline constexpr std::uint64_t memory_unit = 1 << 30;

/// A check has failed. The message starts with the rule that was broken.
struct Violation : std::runtime_error {
  using runtime_error::runtime_error;
};

[[noreturn]] void violate(std::string_view rule, fmt::string_view format, fmt::format_args details);

template <class... Args>
void require(bool holds, std::string_view rule, fmt::format_string<Args...> format,
             Args&&... details) {
  if (!holds) violate(rule, format, fmt::make_format_args(details...));
}

/// Its events wait while it is paused, and vanish when its life ends.
struct Process {
  std::uint64_t life = 0;
  Instant paused_until;
};

class World {
 public:
  using Action = std::function<void()>;
  using EventId = std::pair<Instant, std::uint64_t>;

  /// `trace` may be null.
  World(std::uint64_t seed, Tallies& tallies, std::FILE* trace)
      : random(seed), tallies_(tallies), trace_(trace) {}

  Instant now() const { return now_; }
  std::uint64_t steps() const { return steps_; }

  EventId after(Duration delay, Action action);
  EventId after(Duration delay, const Process& process, Action action);
  /// At once, unless the process is paused.
  void within(const Process& process, Action action);
  void cancel(EventId event) { events_.erase(event); }

  void run_for(Duration length);
  /// Asks `done` every tenth of a second. False if the limit came first.
  [[nodiscard]] bool run_until(const std::function<bool()>& done, Duration limit);
  /// Drops all events, while what they refer to still exists, and takes no more.
  void end();

  template <class Kind>
  void count(Kind what, bool happened = true) {
    if (happened) ++tallies_[what];
  }

  bool tracing() const { return trace_ != nullptr; }
  template <class... Args>
  void trace(std::string_view who, fmt::format_string<Args...> format, Args&&... args) const {
    if (tracing()) write_trace(who, format, fmt::make_format_args(args...));
  }

  Random random;

 private:
  struct Event {
    Action action;
    const Process* process = nullptr;
    std::uint64_t life = 0;
  };

  EventId add(Instant due, Event event);
  void write_trace(std::string_view who, fmt::string_view format, fmt::format_args args) const;

  Tallies& tallies_;
  std::FILE* trace_;
  Instant now_;
  std::map<EventId, Event> events_;
  std::uint64_t serial_ = 0;
  std::uint64_t steps_ = 0;
  bool ended_ = false;
};

}  // namespace muster::sim
