#include "jobclient/commands/support/run_steps.h"

#include <optional>

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/display/phrases.h"
#include "jobclient/output/job_output.h"

namespace muster::jobclient {

JobStatus print_output(Context& context, const Arguments& arguments, JobId job, Shown shown,
                       bool one_task) {
  Console& console = context.console();
  const OutputPlan plan{.client = context.client(),
                        .console = console,
                        .job = job,
                        .routes = {{Stream::out, Stream::out}, {Stream::err, Stream::err}},
                        .tag = arguments.has("tag"),
                        .live = one_task || arguments.has("live"),
                        .whole_lines = arguments.has("live")};
  // Whoever reads a pipe may be writing to the same terminal.
  JobWatcher watcher(plan.client, console, job,
                     {.progress_bar = !one_task && !console.out_is_pipe()});
  if (!shown.any) return watcher.await_end();
  if (one_task || arguments.has("keep-order")) return print_in_order(plan, watcher, std::nullopt);
  return print_as_ended(plan, watcher);
}

void note_up_to_date(Console& console, const JobStatus& job) {
  if (job.state != State::succeeded || job.reused == 0) return;
  console.warn(fmt::format("{}: {} of {} up to date", job_label(job), job.reused,
                           plural(job.tasks.total, "task")));
}

void check_fit(JobClient& client, const JobOptions& options) {
  if (options.nodes > 1)
    throw UsageError("--nodes needs a lasting cluster: --local has one tasktracker");
  Resources wanted = options.resources;
  for (const auto& [name, share] : wanted.shares) wanted.named[name] = 1;
  for (const TrackerStatus& tracker : client.get_trackers().trackers) {
    if (wanted.cpus > tracker.cpus) {
      throw UsageError(
          fmt::format("a task asks for {0} CPUs, and the local cluster has {1}; "
                      "ask for fewer, or add --cpus-total {0}",
                      wanted.cpus, tracker.cpus));
    }
    if (options.pin && !tracker.can_pin) {
      throw UsageError(
          fmt::format("--pin cannot give {} slots CPUs of their own on this machine; ask for fewer "
                      "with -j or --cpus-total",
                      tracker.cpus));
    }
    if (wanted.memory > tracker.memory) {
      throw UsageError(fmt::format("--memory asks for {}, and this machine offers {}",
                                   format_size(wanted.memory), format_size(tracker.memory)));
    }
    for (const auto& [name, count] : wanted.named) {
      if (name != gpu_resource) {
        throw UsageError(fmt::format(
            "--resource {} needs a lasting cluster: --local offers only gpu", printable(name)));
      }
      const std::uint64_t found = tracker.resources.contains(name) ? tracker.resources.at(name) : 0;
      if (count <= found) continue;
      throw UsageError(fmt::format("a task asks for {}, and this machine offers {}",
                                   plural(count, "GPU"), found));
    }
  }
}

void check_fetch(Context& context, const Arguments& arguments, bool collects) {
  if (arguments.has("fetch") && !collects) {
    throw UsageError("--fetch brings back the files that --collect names; add that");
  }
  if (collects && arguments.has("local") && !arguments.has("fetch") && !arguments.has("dry-run")) {
    context.console().warn("warning: with --local, collected files are lost without --fetch DIR");
  }
}

void refuse_json(const Context& context) {
  if (!context.json()) return;
  throw UsageError("run prints the tasks' own bytes, so it has no --json; use `submit --wait`");
}

}  // namespace muster::jobclient
