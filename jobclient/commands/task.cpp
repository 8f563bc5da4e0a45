/// What a task calls from inside: its reports to its own tasktracker, and `task exec`.
#include <limits>

#include <fmt/core.h>

#include "common/nodes/remote_command.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/library/task_link.h"

namespace muster::jobclient {
namespace {

ExitCode report_to_tracker(Context& context, StatusUpdate update) {
  for (const char* name : {umbilical_socket_variable, umbilical_token_variable}) {
    if (!environment_variable(name).empty()) continue;
    throw UsageError(
        fmt::format("`jobclient task` works only inside a task, where ${} is set", name));
  }
  TaskLink{}.report(std::move(update));
  if (context.json()) context.console().print("{}\n");
  return ExitCode::done;
}

/// "0.4" or "40%".
double parse_fraction(const std::string& text) {
  const bool percent = text.ends_with('%');
  const auto number = to_number<double>(text.substr(0, text.size() - (percent ? 1 : 0)));
  const double fraction = number.value_or(-1) / (percent ? 100 : 1);
  if (fraction >= 0 && fraction <= 1) return fraction;
  throw UsageError(quote(text) + " is not a fraction from 0 to 1, such as 0.4 or 40%");
}

ExitCode report_progress(Context& context, const Arguments& arguments) {
  return report_to_tracker(context, {.fraction = parse_fraction(arguments.operands.front())});
}

ExitCode report_status(Context& context, const Arguments& arguments) {
  return report_to_tracker(context, {.status = arguments.operands.front()});
}

ExitCode report_counter(Context& context, const Arguments& arguments) {
  using Amount = std::numeric_limits<std::int64_t>;
  const std::int64_t amount =
      parse_integer(arguments.operands.back(), Amount::min(), Amount::max());
  return report_to_tracker(context, {.increments = {{arguments.operands.front(), amount}}});
}

ExitCode ask_for_requeue(Context& context, const Arguments& /*arguments*/) {
  return report_to_tracker(context, {.requeue = true});
}

ExitCode exec_on_node(Context& /*context*/, const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  run_on_node(words.front(), {words.begin() + 1, words.end()}, !arguments.has("no-stdin"),
              arguments.duration("linger"));
}

}  // namespace

CommandGroup task_commands() {
  return {
      "From inside a task",
      {{.name = "task progress",
        .summary = "Report how far this task has come, from 0 to 1",
        .operands = {"FRACTION", 1, 1},
        .examples = "jobclient task progress 0.4",
        .run = report_progress},
       {.name = "task status",
        .summary = "Report what this task is doing",
        .operands = {"TEXT", 1, 1},
        .examples = "jobclient task status 'aligning chr7'",
        .run = report_status},
       {.name = "task counter",
        .summary = "Add to one of this task's counters",
        .operands = {"NAME N", 2, 2},
        .details = "A job's counters are the sums over its accepted attempts.",
        .examples = "jobclient task counter rows 1000",
        .run = report_counter},
       {.name = "task requeue",
        .summary = "Have this task run again once it has ended",
        .details = "However the attempt ends, it costs no retry. Save a checkpoint, ask, and exit.",
        .examples = "jobclient task requeue",
        .run = ask_for_requeue},
       {.name = "task exec",
        .summary = "Run a command on another node of this task",
        .operands = {"NODE -- COMMAND...", 2, Operands::any},
        .options =
            {{.name = "no-stdin", .help = "Do not read stdin for the command", .short_name = 'n'},
             {"linger", "DURATION", "Kill what it leaves running after so long"}},
        .details =
            "For a job with --nodes. NODE is a host of $MUSTER_NODES, a tasktracker's name, or a\n"
            "rank. It exits as the command does; with 127 if that cannot start, and with 255 if\n"
            "the node is out of reach.",
        .examples = "jobclient task exec 1 -- hostname",
        .run = exec_on_node}}};
}

}  // namespace muster::jobclient
