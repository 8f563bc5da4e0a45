/// trackers, drain, undrain and admin shutdown.
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

/// "gpu:1.25/2[0=1,1=0.25]".
std::string describe_use(const TrackerStatus& tracker, const std::string& resource) {
  constexpr std::size_t most_units_shown = 16;
  const Resources& used = tracker.in_use;
  const double amount =
      (used.named.contains(resource) ? static_cast<double>(used.named.at(resource)) : 0) +
      (used.shares.contains(resource) ? used.shares.at(resource) : 0);
  std::vector<std::string> units;
  for (const UnitStatus& unit : tracker.units) {
    if (unit.resource == resource) units.push_back(fmt::format("{}={}", unit.name, unit.in_use));
  }
  const bool shows_units = amount > 0 && !units.empty() && units.size() <= most_units_shown;
  return fmt::format("{}:{:.12g}/{}{}", resource, amount, tracker.resources.at(resource),
                     shows_units ? "[" + join(units, ",") + "]" : "");
}

std::vector<Cell> tracker_row(const TrackerStatus& tracker) {
  std::vector<std::string> offers;
  offers.reserve(tracker.resources.size());
  for (const auto& [name, count] : tracker.resources) offers.push_back(describe_use(tracker, name));
  const Style style = tracker.state == TrackerState::active ? Style::green
                      : tracker.state == TrackerState::lost ? Style::red
                                                            : Style::yellow;
  return {tracker.name,
          {name_of(tracker.state), style},
          std::to_string(tracker.running),
          fmt::format("{}/{}", tracker.in_use.cpus, tracker.cpus),
          fmt::format("{}/{}", format_size(tracker.in_use.memory), format_size(tracker.memory)),
          tracker.only_user.empty() ? tracker.user_tasks : "only " + tracker.only_user,
          join(offers, ","),
          join({tracker.reserved ? "reserved" : "", join_pairs(tracker.labels, '=', ",")}, ":")};
}

std::string describe_absence(const TrackerStatus& tracker) {
  const bool is_lost = tracker.state == TrackerState::lost;
  if (!is_lost && !tracker.out_of_touch) return "";
  return join(
      {is_lost ? (tracker.lost ? "lost at " + format_time(*tracker.lost) : "") : "out of touch",
       tracker.last_heard ? "last heard at " + format_time(*tracker.last_heard) : ""},
      ", ");
}

ExitCode list_trackers(Context& context, const Arguments& /*arguments*/) {
  using enum Column::Kind;
  Listing listing(context.console(), context.json(),
                  {{"NAME"},
                   {"STATE"},
                   {"RUNNING", number},
                   {"CPUS", number},
                   {"MEMORY", number},
                   {"USERS"},
                   {"RESOURCES", prose},
                   {"LABELS", prose}});
  bool any = false;
  std::string problems;
  for (std::optional<std::string> from = ""; from;) {
    const ListTrackersReply page = context.client().get_trackers({*from});
    listing.add(page.trackers, tracker_row);
    for (const TrackerStatus& tracker : page.trackers) {
      const std::string problem = join({describe_absence(tracker), tracker.problem}, "; ");
      if (problem.empty()) continue;
      problems += fmt::format("{}: {}\n", printable(tracker.name), printable(problem));
    }
    any |= !page.trackers.empty();
    from = page.next;
  }
  listing.finish();
  // Below the table, where a narrow terminal does not cut them short.
  if (!context.json()) context.console().print(problems);
  if (!any) {
    context.console().note("no tasktracker has joined; start one with `tasktracker --detach`");
  }
  return ExitCode::done;
}

ExitCode wait_until_idle(Context& context, const std::string& name,
                         std::optional<Duration> timeout) {
  constexpr auto pause = std::chrono::milliseconds{100};
  const Instant start = now().instant;
  if (timeout) context.client().set_deadline(start + *timeout);
  for (std::uint64_t told = 0;; std::this_thread::sleep_for(pause)) {
    const TrackerTasksReply load =
        context.client().get_tracker_tasks({.tracker = name, .limit = 1});
    if (load.held == 0) return context.acknowledge(name + " is drained, and runs nothing");
    if (load.tracker.state != TrackerState::draining) {
      throw CommandFailure(ExitCode::job_killed,
                           name + " is no longer being drained, and still has tasks");
    }
    const std::string busy = fmt::format("{} still has {}", name, plural(load.held, "task"));
    if (timeout && now().instant - start >= *timeout) {
      throw CommandFailure(ExitCode::timed_out,
                           fmt::format("timed out after {}; {}, and stays drained",
                                       format_duration(*timeout), busy));
    }
    if (std::exchange(told, load.held) != load.held) context.console().note(busy);
  }
}

ExitCode drain_tracker(Context& context, const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const std::optional<Duration> timeout = arguments.duration("timeout");
  if (timeout && !arguments.has("wait")) throw UsageError("--timeout bounds --wait; add that");
  context.client().drain({.tracker = name, .drain = true});
  if (arguments.has("wait")) return wait_until_idle(context, name, timeout);
  return context.acknowledge(name + " finishes its tasks and gets no new ones");
}

ExitCode undrain_tracker(Context& context, const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  context.client().drain({.tracker = name, .drain = false});
  return context.acknowledge(name + " gets tasks again");
}

ExitCode shut_down(Context& context, const Arguments& arguments) {
  context.client().shutdown({.trackers = arguments.has("trackers")});
  return context.acknowledge("the jobtracker has stopped");
}

}  // namespace

CommandGroup cluster_commands() {
  return {
      "The cluster",
      {{.name = "trackers",
        .summary = "List the tasktrackers",
        .details = "CPUs, memory and resources show as IN USE/OFFERED, with the use of each unit "
                   "in brackets.",
        .examples = "jobclient trackers --json",
        .run = list_trackers},
       {.name = "drain",
        .summary = "Give a tasktracker no new tasks",
        .operands = {"NAME", 1, 1},
        .options = {{"wait", "", "Return once its tasks have ended and their results are stored"},
                    {"timeout", "D",
                     "With --wait: stop waiting after this long, with exit code 5"}},
        .details = "It finishes those that it runs, and stays drained until `undrain`, also if it "
                   "restarts.",
        .examples = "jobclient drain node7 --wait",
        .run = drain_tracker},
       {.name = "undrain",
        .summary = "Give a drained tasktracker tasks again",
        .operands = {"NAME", 1, 1},
        .examples = "jobclient undrain node7",
        .run = undrain_tracker},
       backup_command(),
       {.name = "admin shutdown",
        .summary = "Stop the jobtracker",
        .options = {{"trackers", "", "First stop the tasktrackers, which hand their tasks back"}},
        .details = "Without --trackers, running tasks go on and count once a jobtracker is back.",
        .examples = "jobclient admin shutdown --trackers",
        .run = shut_down},
       rpc_list_command(),
       rpc_call_command()}};
}

}  // namespace muster::jobclient
