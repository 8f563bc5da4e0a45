/// trackers, drain, undrain and admin shutdown.
#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

std::vector<Cell> tracker_row(const TrackerStatus& tracker) {
  std::vector<std::string> offers;
  for (const auto& [name, count] : tracker.resources) {
    const auto used = tracker.in_use.named.find(name);
    offers.push_back(fmt::format("{}:{}/{}", name,
                                 used == tracker.in_use.named.end() ? 0 : used->second, count));
  }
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
          join_pairs(tracker.labels, '=', ",")};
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
      if (tracker.problem.empty()) continue;
      problems += fmt::format("{}: {}\n", printable(tracker.name), printable(tracker.problem));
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

ExitCode drain_tracker(Context& context, const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  context.client().drain({.tracker = name, .drain = true});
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
        .details = "CPUs, memory and resources show as IN USE/OFFERED.",
        .examples = "jobclient trackers --json",
        .run = list_trackers},
       {.name = "drain",
        .summary = "Give a tasktracker no new tasks",
        .operands = {"NAME", 1, 1},
        .details = "It finishes those that it runs, and stays drained until `undrain`, also if it "
                   "restarts.",
        .examples = "jobclient drain node7",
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
