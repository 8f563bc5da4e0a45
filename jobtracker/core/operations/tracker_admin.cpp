// What admins ask of the tasktrackers: to drain one, or to stop them all.
#include "common/text/text.h"
#include "jobtracker/core/operations/modules.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_stop = 15s;
constexpr Duration stop_check_interval = 20ms;

void answer_when_stopped(Modules& core, Instant deadline, const Reply<Empty>& reply) {
  if (core.trackers.pool().size() == 0 || core.now.instant >= deadline)
    return core.journal.reply(reply, Empty{});
  core.timers.run_at(core.now.instant + stop_check_interval,
                     [&core, deadline, reply] { answer_when_stopped(core, deadline, reply); });
}

}  // namespace

const Tracker& existing_tracker(const Modules& core, const std::string& name) {
  if (const Tracker* tracker = core.trackers.find(name)) return *tracker;
  throw Refusal(
      errors::not_found,
      fmt::format("there is no tasktracker {}; `jobclient trackers` lists them", quote(name)));
}

void Core::drain(const DrainRequest& request, Reply<Empty> reply) {
  Modules& core = *modules_;
  core.journal.answer(reply, [&] {
    const Tracker& tracker = existing_tracker(core, request.tracker);
    if (!request.drain && !tracker.record().left)
      core.health.reset_failures(tracker, /*by_admin=*/true);
    if (!request.drain) core.streaks.reset_failures(tracker.session());
    core.trackers.set_draining(tracker, request.drain);
    return Empty{};
  });
}

void Core::stop_trackers(Reply<Empty> reply) {
  modules_->trackers.stop_all();
  answer_when_stopped(*modules_, modules_->now.instant + time_to_stop, reply);
}

}  // namespace muster::jobtracker
