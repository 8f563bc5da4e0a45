#include <fmt/core.h>

#include "common/text/units.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/phrases.h"
#include "jobclient/display/table.h"

namespace muster::jobclient {
namespace {

std::vector<Cell> usage_row(const UserUsage& usage) {
  const bool is_over = usage.limits.max_stored && usage.stored_bytes > *usage.limits.max_stored;
  const auto [cpus, gpus, stored] = limit_cells(usage.limits);
  return {usage.user,
          fmt::format("{:.2f}", usage.cpu_hours),
          fmt::format("{:.2f}", usage.gpu_hours),
          {format_size(usage.stored_bytes), is_over ? Style::red : Style::plain},
          cpus,
          gpus,
          stored};
}

ExitCode show_usage(Context& context, const Arguments& arguments) {
  using enum Column::Kind;
  const UsageReply reply = context.client().get_usage({arguments.age("since")});
  if (context.print_if_json(reply)) return ExitCode::done;
  Table table(context.console(), {{"USER", prose},
                                  {"CPU-HOURS", number},
                                  {"GPU-HOURS", number},
                                  {"STORED", number},
                                  {"MAX-CPUS", number},
                                  {"MAX-GPUS", number},
                                  {"MAX-STORED", number}});
  for (const UserUsage& usage : reply.users) table.add(usage_row(usage));
  table.finish();
  if (reply.since) context.console().note("the hours are those since " + format_time(*reply.since));
  return ExitCode::done;
}

}  // namespace

Command usage_command() {
  return {
      .name = "usage",
      .summary = "Show each user's CPU hours, GPU hours and stored bytes",
      .options = {{"since", "D", "Only the hours of this last period, such as 30d"}},
      .details =
          "Hours are what tasks held, times how long they ran, and include those of forgotten "
          "jobs. A period begins at a full hour.",
      .examples =
          "jobclient usage\n"
          "jobclient usage --since 30d --json",
      .run = show_usage,
  };
}

}  // namespace muster::jobclient
