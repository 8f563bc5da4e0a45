/// alloc add, alloc list and alloc remove.
#include <algorithm>

#include <fmt/core.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

/// The values of an option that repeats: each is cut at `mark`, and `parse` reads the rest.
template <class Parse>
auto pairs_of(const Arguments& arguments, const char* option, char mark, std::string_view form,
              Parse parse) {
  std::map<std::string, decltype(parse(""))> pairs;
  arguments.options.each(option, [&](const std::string& text) {
    const std::size_t cut = text.find(mark);
    if (cut == std::string::npos) throw UsageError(fmt::format("{} is not {}", quote(text), form));
    const std::string key = text.substr(0, cut);
    if (!pairs.emplace(key, parse(text.substr(cut + 1))).second) {
      throw UsageError(quote(key) + " is given twice");
    }
  });
  return pairs;
}

ExitCode add_queue(Context& context, const Arguments& arguments) {
  const auto as_text = [](std::string text) { return text; };
  const auto as_count = [](std::string_view text) -> std::uint64_t {
    return parse_integer(text, 1, limits::resource_amount);
  };
  QueueSpec spec{.manager = lower_case(arguments.operands.front()),
                 .arguments = {arguments.operands.begin() + 1, arguments.operands.end()},
                 .time_limit = arguments.duration("time-limit"),
                 .labels = pairs_of(arguments, "label", '=', "KEY=VALUE", as_text),
                 .resources = pairs_of(arguments, "resource", ':', "NAME:COUNT", as_count),
                 .tasktracker = arguments.text("tasktracker"),
                 .setup = arguments.text("setup"),
                 .share_network = arguments.has("share-network"),
                 .trust_users = arguments.has("trust-users")};
  arguments.options.each("share", [&spec](const std::string& path) {
    if (!path.starts_with('/')) throw UsageError("give the absolute path that it has on the nodes");
    spec.shares.push_back(path);
  });
  spec.max = static_cast<std::uint32_t>(arguments.integer("max", 1, UINT32_MAX).value_or(spec.max));
  spec.idle_timeout = arguments.duration("idle-timeout").value_or(spec.idle_timeout);

  Console& console = context.console();
  const AddQueueReply reply = context.client().add_queue(std::move(spec));
  if (!context.print_if_json(reply)) console.print(fmt::format("{}\n", reply.id));
  if (!reply.warning.empty()) console.warn(reply.warning);
  return ExitCode::done;
}

std::vector<Cell> queue_row(const QueueStatus& queue) {
  const auto count = [&queue](AllocationState state) {
    return std::to_string(std::ranges::count(queue.allocations, state, &AllocationStatus::state));
  };
  const QueueSpec& spec = queue.spec;
  return {std::to_string(queue.id),
          spec.manager,
          name_of(queue.state),
          count(AllocationState::pending),
          count(AllocationState::running),
          std::to_string(spec.max),
          format_duration(spec.time_limit.value_or(Duration{})),
          format_duration(spec.idle_timeout),
          shell_join(spec.arguments)};
}

ExitCode list_queues(Context& context, const Arguments& /*arguments*/) {
  Console& console = context.console();
  const std::vector<QueueStatus> queues = context.client().get_queues();
  Listing listing(console, context.json(),
                  {{"ID", Column::Kind::number},
                   {"MANAGER"},
                   {"STATE"},
                   {"PENDING", Column::Kind::number},
                   {"RUNNING", Column::Kind::number},
                   {"MAX", Column::Kind::number},
                   {"TIME-LIMIT"},
                   {"IDLE-TIMEOUT"},
                   {"ARGUMENTS", Column::Kind::prose}});
  listing.add(queues, queue_row);
  listing.finish();
  // Below the table, where a narrow terminal does not cut them short.
  for (const QueueStatus& queue : queues) {
    if (context.json() || queue.error.empty()) continue;
    console.print(fmt::format("alloc {}: {}\n", queue.id, printable(queue.error)));
  }
  return ExitCode::done;
}

ExitCode remove_queue(Context& context, const Arguments& arguments) {
  const auto id =
      static_cast<std::uint64_t>(parse_integer(arguments.operands.front(), 0, INT64_MAX));
  // Asked first, because removal is idempotent, and so accepts an unknown id.
  const std::vector<QueueStatus> queues = context.client().get_queues();
  if (std::ranges::find(queues, id, &QueueStatus::id) == queues.end()) {
    throw UsageError(fmt::format("there is no alloc {}; see `jobclient alloc list`", id));
  }
  context.client().remove_queue(id);
  return context.acknowledge(
      fmt::format("alloc {} is removed, and its allocations are being cancelled", id));
}

}  // namespace

CommandGroup alloc_commands() {
  return {
      "Tasktrackers on demand",
      {{.name = "alloc add",
        .summary = "Have Slurm start tasktrackers while tasks wait, and print the queue's id",
        .operands = {"slurm [-- SBATCH_ARGS...]", 1, Operands::any},
        .options = {{"max", "N", "Allocations at a time, pending or running (default: 10)"},
                    {"time-limit", "D", "How long each lasts (default: 1h)"},
                    {"idle-timeout", "D", "Each ends after this long with no task (default: 1m)"},
                    {"label", "KEY=VALUE", "For jobs to --require", true},
                    {"resource", "NAME:N", "A count that each tasktracker offers", true},
                    {"tasktracker", "FILE", "On the nodes (default: beside the jobtracker)"},
                    {"setup", "SCRIPT", "Bash commands to run on the node first"},
                    {"share", "PATH[:ro]", "A folder for the confined tasks of users", true},
                    {"share-network", "", "Let those use the network"},
                    {"trust-users", "",
                     "Do not confine them: they run as the jobtracker's OS user"}},
        .details = "The jobtracker runs sbatch, as its own OS user. Each allocation is one "
                   "tasktracker on one node, which offers the CPUs, memory and GPUs that Slurm "
                   "gave it.",
        .examples = "jobclient alloc add slurm --max 20 --time-limit 4h -- -p short -c 16\n"
                    "jobclient alloc add slurm --max 2 -- -p gpu --gres=gpu:4 -c 8",
        .run = add_queue},
       {.name = "alloc list",
        .summary = "List the queues, their allocations and their errors",
        .examples = "jobclient alloc list",
        .run = list_queues},
       {.name = "alloc remove",
        .summary = "Remove a queue, and cancel its allocations",
        .operands = {"ID", 1, 1},
        .details = "Tasks that run in them wait for another tasktracker, with nothing charged.",
        .examples = "jobclient alloc remove 1",
        .run = remove_queue}}};
}

}  // namespace muster::jobclient
