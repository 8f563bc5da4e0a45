/// task progress, task status and task counter: a task's reports to its own tasktracker.
#include <cstdlib>
#include <limits>

#include <fmt/core.h>

#include <muster/ipc/proxy.h>

#include "common/protocol/task_umbilical_protocol.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"

namespace muster::jobclient {
namespace {

ExitCode report_to_tracker(Context& context, StatusUpdate update) {
  const char* socket = std::getenv(umbilical_socket_variable);
  const char* token = std::getenv(umbilical_token_variable);
  if (socket == nullptr || token == nullptr) {
    throw UsageError(
        fmt::format("`jobclient task` works only inside a task, where ${} is set",
                    socket == nullptr ? umbilical_socket_variable : umbilical_token_variable));
  }
  update.token = token;
  ipc::RpcService service;
  ipc::Proxy<TaskUmbilicalProtocol>(service, ipc::Address{.path = socket, .any_uid = true})
      .call<&TaskUmbilicalProtocol::status_update>(update);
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

}  // namespace

CommandGroup task_commands() {
  return {"From inside a task",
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
            .run = report_counter}}};
}

}  // namespace muster::jobclient
