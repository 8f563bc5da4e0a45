#include "tests/bench/load/fake_tracker.h"

#include <stdexcept>
#include <utility>

#include "common/os/system_time.h"
#include "common/text/units.h"
#include "tasktracker/core/core.h"

namespace muster::bench {
namespace {

// About what /bin/true takes, so that records have their real size.
constexpr Duration cpu_time_of_task = std::chrono::microseconds{500};
constexpr std::uint64_t memory_of_task = 1 << 20;

Duration length_of(const Program& program) {
  const std::vector<std::string>& command = program.command;
  return command.size() == 2 && command[0] == "sleep" ? parse_duration(command[1]) : Duration{};
}

}  // namespace

FakeTracker::FakeTracker(Fleet& fleet, ipc::Proxy<InterTrackerProtocol> jobtracker,
                         TrackerInfo info)
    : fleet_(fleet),
      jobtracker_(std::move(jobtracker)),
      info_(std::move(info)),
      session_(SessionId{fleet.random() | 1}),
      link_(fleet.random(), now().instant) {}

// The link.

void FakeTracker::dial() {
  RegisterRequest request{
      .session = session_, .link = link_.dial(), .store = store_, .info = info_};
  for (const auto& [launch, attempt] : attempts_) request.launches.push_back(launch);
  unreported_ = request.launches;
  jobtracker_.async<&InterTrackerProtocol::register_tracker>(request).on_complete(
      [this](const ipc::Future<RegisterReply>& answer) {
        answer.error() ? lose_link() : on_registered(answer.get());
      });
}

void FakeTracker::on_registered(const RegisterReply& reply) {
  if (store_ != StoreId{} && store_ != reply.store) {
    throw std::runtime_error("the jobtracker has another store than before");
  }
  store_ = reply.store;
  link_.on_registered(reply.interval);
  is_of_first_release_ = reply.feature_level == 1;
  ++fleet_.connected;
  fleet_.on_connected();
  send_heartbeat();
}

void FakeTracker::on_reply(std::uint64_t sequence, const HeartbeatReply& reply) {
  if (reply.register_again) return lose_link();
  link_.on_answered(sequence);
  for (const Actions& actions : reply.actions) {
    if (link_.accept_actions(actions.number)) apply(actions);
  }
  send_heartbeat();
}

void FakeTracker::lose_link() {
  if (link_.up()) --fleet_.connected;
  link_.on_failed(now().instant);
  fleet_.reactor.schedule(link_.redial_at(), [this] { dial(); });
}

// Tasks.

void FakeTracker::apply(const Actions& actions) {
  if (actions.forget_programs) behaviours_.clear();
  for (const JobProgram& job : actions.programs)
    behaviours_[job.job] = {length_of(job.program), job.program.command.at(0) == "fail-odd"};
  const Instant arrival = now().instant;
  for (const Launch& launch : actions.launches) start(launch, arrival);
  for (const Kill& kill : actions.kills) end(kill.launch, AttemptState::killed);
  for (const LaunchId launch : actions.acknowledge) attempts_.erase(launch);
}

void FakeTracker::start(const Launch& launch, Instant when) {
  ++fleet_.tasks_started;
  Attempt& attempt = attempts_.emplace_hint(attempts_.end(), launch.id, Attempt{when})->second;
  Behaviour& behaviour = behaviours_.at(launch.job);
  const auto [length, fails_odd, first_end] = behaviour;
  if (length == Duration{}) {
    attempt.state =
        fails_odd && launch.task % 2 == 1 ? AttemptState::failed : AttemptState::succeeded;
    return unreported_.push_back(launch.id);
  }

  // As a tasktracker does that has seen a slow task of the job end.
  if (!is_of_first_release_ && first_end <= when &&
      length >= 2 * tasktracker::shortest_held_attempt) {
    unreported_.push_back(launch.id);
  } else {
    fleet_.reactor.schedule(when + tasktracker::report_delay, [this, id = launch.id] {
      unreported_.push_back(id);
      send_heartbeat();
    });
  }
  std::uniform_int_distribution spread(length.count() / 2, length.count() * 3 / 2);
  const Instant ends = when + Duration{spread(fleet_.random)};
  behaviour.first_end = std::min(first_end, ends);
  fleet_.reactor.schedule(ends, [this, id = launch.id] {
    end(id, AttemptState::succeeded);
    send_heartbeat();
  });
}

void FakeTracker::end(LaunchId launch, AttemptState state) {
  const auto found = attempts_.find(launch);
  if (found == attempts_.end() || found->second.state != AttemptState::running) return;
  found->second.state = state;
  found->second.elapsed = now().instant - found->second.started;
  unreported_.push_back(launch);
}

// Heartbeats.

void FakeTracker::send_heartbeat() {
  if (unreported_.empty() ? !link_.needs_heartbeat() : !link_.may_send()) return;
  const Heartbeat heartbeat{.session = session_,
                            .link = link_.number(),
                            .sequence = link_.next_sequence(),
                            .applied = link_.applied(),
                            .reports = take_reports()};
  jobtracker_.async<&InterTrackerProtocol::heartbeat>(heartbeat).on_complete(
      [this, link = heartbeat.link,
       sequence = heartbeat.sequence](ipc::Future<HeartbeatReply> answer) {
        if (!link_.is_current(link)) return;
        answer.error() ? lose_link() : on_reply(sequence, std::move(answer).get());
      });
}

std::vector<AttemptReport> FakeTracker::take_reports() {
  const Instant instant = now().instant;
  std::vector<AttemptReport> reports;
  reports.reserve(unreported_.size());
  for (const LaunchId launch : unreported_) {
    const auto found = attempts_.find(launch);
    if (found == attempts_.end()) continue;
    const Attempt& attempt = found->second;
    AttemptReport& report = reports.emplace_back();
    report.launch = launch;
    report.elapsed = report.age = instant - attempt.started;
    if (attempt.state == AttemptState::running) continue;
    report.phase = Phase::ended;
    report.elapsed = attempt.elapsed;
    AttemptResult& result = report.result.emplace();
    result.state = attempt.state;
    if (attempt.state == AttemptState::succeeded) result.exit_code = 0;
    if (attempt.state == AttemptState::failed) {
      const std::string traceback(500, 'x');
      result.exit_code = 1;
      result.err = {traceback.size(), traceback};
    }
    result.cpu_time = cpu_time_of_task;
    result.peak_memory = memory_of_task;
  }
  unreported_.clear();
  return reports;
}

}  // namespace muster::bench
