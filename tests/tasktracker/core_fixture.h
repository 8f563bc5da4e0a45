/// The Core against a jobtracker and runners that the tests play by hand, on a fake clock.
#pragma once

#include <set>

#include <gmock/gmock.h>

#include "tasktracker/core/core.h"

namespace muster::tasktracker {

using namespace std::chrono_literals;

using Ids = std::vector<std::uint64_t>;
using Said = std::pair<std::uint64_t, Phase>;

inline constexpr StoreId first_store{7};
inline constexpr JobId small_job{1};
inline constexpr JobId wide_job{2};
inline constexpr JobId gpu_job{3};

inline Launch task(std::uint64_t id, JobId job = small_job) {
  return {.id = LaunchId{id}, .job = job};
}
inline Launch spare(std::uint64_t id) {
  return {.id = LaunchId{id}, .job = small_job, .spare = true};
}

inline std::vector<Launch> spares(std::uint64_t count) {
  std::vector<Launch> launches;
  for (std::uint64_t id = 1; id <= count; ++id) launches.push_back(spare(id));
  return launches;
}

inline AttemptEnd ending(AttemptState state) { return {.result = {.state = state}}; }

class TrackerCore : public testing::Test {
 protected:
  static CoreOptions defaults() {
    return {.info = {.name = "n1",
                     .capacity = {.cpus = 2, .named = {{"gpu", 2}}},
                     .units = {{"gpu", {"3", "5"}}}},
            .seed = 1};
  }

  void boot(CoreOptions options = defaults()) {
    core.emplace(std::move(options), now);
    step();
  }

  void join(CoreOptions options = defaults()) {
    boot(std::move(options));
    accept_registration();
  }

  void step() {
    effects = core->advance(now);
    for (const StartAttempt& start : effects.starts) attempts[raw(start.launch.id)] = start.id;
    if (effects.registration) registration = *effects.registration;
    if (!effects.heartbeats.empty()) newest = effects.heartbeats.back();
  }

  void pass(Duration time) {
    now += time;
    step();
  }

  void pass_until_deadline() { pass(effects.deadline.value() - now); }

  void accept_registration(StoreId store = first_store) {
    last_actions = 0;
    core->on_registered(registration.link, {.store = store, .name = "n1", .interval = 1s}, now);
    step();
  }

  void answer(std::vector<Actions> actions = {}) {
    core->on_heartbeat_reply(newest.link, newest.sequence, {.actions = std::move(actions)}, now);
    step();
  }

  void order(Actions actions) {
    actions.number = ++last_actions;
    actions.programs = {{.job = small_job},
                        {.job = wide_job, .resources = {.cpus = 2}},
                        {.job = gpu_job, .resources = {.named = {{"gpu", 1}}}}};
    answer({actions});
  }

  void end(std::uint64_t launch, AttemptEnd how = ending(AttemptState::succeeded)) {
    core->on_attempt_ended(attempts.at(launch), std::move(how), now);
    step();
  }

  void fail_call() {
    core->on_call_failed(registration.link, now);
    step();
  }

  void redial() {
    do {
      pass_until_deadline();
    } while (!effects.registration);
  }

  void stop() {
    core->stop(StopReason::signal, now);
    step();
  }

  // What the last step did.

  Ids started() const {
    Ids ids;
    for (const StartAttempt& start : effects.starts) ids.push_back(raw(start.launch.id));
    return ids;
  }

  std::vector<Said> said() const {
    std::vector<Said> reports;
    for (const Heartbeat& heartbeat : effects.heartbeats) {
      for (const auto& report : heartbeat.reports)
        reports.emplace_back(raw(report.launch), report.phase);
    }
    return reports;
  }

  const AttemptResult& result() const {
    return effects.heartbeats.at(0).reports.at(0).result.value();
  }

  Instant now{1h};
  std::optional<Core> core;
  Effects effects;
  RegisterRequest registration;
  Heartbeat newest;
  std::uint64_t last_actions = 0;
  std::map<std::uint64_t, AttemptId> attempts;
};

}  // namespace muster::tasktracker
