#include "tests/sim/trace.h"

#include <boost/describe/enum_to_string.hpp>

namespace muster::sim {
namespace {

template <class Enum>
const char* word(Enum value) {
  return boost::describe::enum_to_string(value, "?");
}

/// The last four digits tell sessions apart well enough.
std::string short_name(SessionId session) { return fmt::format("{:04x}", raw(session) & 0xffff); }

std::string listed(std::string_view title, const std::vector<LaunchId>& launches) {
  std::string text = launches.empty() ? "" : fmt::format(" {}", title);
  for (const LaunchId launch : launches) text += fmt::format(" #{}", raw(launch));
  return text;
}

std::string line_of(const Actions& actions) {
  std::string text;
  for (const JobId job : actions.release) text += fmt::format(" release job {}", raw(job));
  for (const Launch& launch : actions.launches) {
    text += fmt::format(" {} #{}", launch.spare ? "spare" : "launch", raw(launch.id));
  }
  text += listed("give back", actions.give_back);
  for (const Meeting& meeting : actions.meetings)
    text += fmt::format(" meet #{}", raw(meeting.launch));
  for (const Kill& kill : actions.kills) text += fmt::format(" kill #{}", raw(kill.launch));
  return text + listed("commit", actions.commit) + listed("acknowledge", actions.acknowledge) +
         (actions.shut_down ? " shut down" : "");
}

std::string line_of(const jobtracker::TaskRecord& task) {
  std::string text = fmt::format("task {}[{}] {}{}", raw(task.job), task.index, word(task.state),
                                 task.killed ? ", to be killed" : "");
  for (const jobtracker::AttemptRecord& attempt : task.attempts) {
    text += fmt::format("; #{} on {} {}{}", raw(attempt.launch), attempt.tracker,
                        attempt.started ? word(attempt.result.state) : "sent",
                        attempt.live() && attempt.committing ? ", committing" : "");
    for (const jobtracker::NodeRecord& node : attempt.other_nodes)
      text += fmt::format(", with {} {}", node.tracker,
                          node.result ? word(node.result->state) : "live");
  }
  return text;
}

std::string line_of(const jobtracker::JobRecord& job) {
  const TaskCounts& counts = job.counts;
  return fmt::format(
      "job {} {}{}{}{}: {} pending, {} running, {} succeeded, {} failed, {} killed, {} skipped",
      raw(job.id), word(job.state), job.options.hold ? ", held" : "", job.killed ? ", killed" : "",
      job.gave_up ? ", gave up" : "", counts.pending, counts.running, counts.succeeded,
      counts.failed, counts.killed, counts.skipped);
}

std::string line_of(const jobtracker::AddedJob& job) {
  const jobtracker::JobDefinition& definition = *job.definition;
  std::string text =
      fmt::format("new job {} ({} of {})", raw(definition.id), definition.name, definition.user);
  for (const auto& edge : job.dependencies) {
    text += fmt::format(" {} {}", word(edge.kind), raw(edge.parent));
  }
  return text;
}

std::string line_of(const jobtracker::TrackerRecord& tracker) {
  return fmt::format("tasktracker {}, session {}, link {}{}{}{}", tracker.info.name,
                     short_name(tracker.session), tracker.link, tracker.lost ? ", lost" : "",
                     tracker.draining ? ", draining" : "",
                     tracker.suspended_until ? ", suspended" : "");
}

}  // namespace

void trace_heartbeat(const World& world, std::string_view who, const Heartbeat& heartbeat) {
  if (!world.tracing()) return;
  std::string news;
  for (const AttemptReport& report : heartbeat.reports) {
    news += fmt::format(" #{} {}", raw(report.launch), word(report.phase));
    if (report.contact) news += " (ready)";
    if (report.result) news += fmt::format(" ({})", word(report.result->state));
  }
  if (heartbeat.presence != Presence::serving) news += fmt::format(" {}", word(heartbeat.presence));
  if (!news.empty())
    world.trace(who, "heartbeat {}.{}:{}", heartbeat.link, heartbeat.sequence, news);
}

void trace_reply(const World& world, std::string_view who, const HeartbeatReply& reply) {
  if (!world.tracing()) return;
  if (reply.register_again) world.trace(who, "is told to register again");
  for (const Actions& actions : reply.actions) {
    world.trace(who, "gets actions {}:{}", actions.number, line_of(actions));
  }
}

void trace_registration(const World& world, std::string_view who, const RegisterRequest& request) {
  if (!world.tracing()) return;
  world.trace(who, "registers session {}, link {}{}", short_name(request.session), request.link,
              listed("holding", request.launches));
}

void trace_commit(const World& world, const jobtracker::Changes& changes) {
  if (!world.tracing()) return;
  const auto write = [&world](const auto& records) {
    for (const auto& record : records) world.trace("store", "{}", line_of(record));
  };
  write(changes.added_jobs);
  write(changes.tasks);
  write(changes.jobs);
  write(changes.trackers);
  for (const auto& job : changes.forgotten_jobs)
    world.trace("store", "forgets job {}", raw(job.id));
  for (const SessionId session : changes.removed_trackers) {
    world.trace("store", "drops session {}", short_name(session));
  }
}

}  // namespace muster::sim
