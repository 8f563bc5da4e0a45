#include <array>
#include <csignal>

#include <fmt/core.h>

#include "common/os/signals.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/launcher.h"

namespace muster::slurm {
namespace {

/// A job or a task.
using Target = std::pair<JobId, std::optional<TaskNumber>>;

/// Whole jobs, unless elements were named or only some are wanted.
std::vector<Target> find_targets(Cluster& cluster, const Selection& selection,
                                 bool picks_elements) {
  std::vector<Target> targets;
  if (picks_elements) {
    for (const Job& job : find_jobs(cluster, selection)) {
      for_each_index(job.indices, [&](TaskNumber index) {
        targets.emplace_back(job.status->id, job.in_array() ? std::optional(index) : std::nullopt);
      });
    }
    return targets;
  }
  for (const JobStatus& job : find_statuses(cluster, selection)) {
    if (!has_ended(job.state)) targets.emplace_back(job.id, std::nullopt);
  }
  return targets;
}

void send_signal(Call& call, const std::vector<Target>& targets, int signal) {
  Words programs;
  if (call.options.has("batch") || call.options.has("full")) programs.emplace_back();
  if (!call.options.has("batch")) programs.emplace_back(step_program);
  for (const auto& [job, task] : targets) {
    for (const std::string& program : programs)
      call.cluster.client().signal_job({job, task, signal_name(signal), program});
  }
}

int scancel(Call& call) {
  Options& given = call.options;
  if (given.has("jobname")) given.add("name", {given.text("jobname")});
  Selection selection = Selection::of(given, call.cluster);
  selection.ids = parse_job_refs(call.operands);
  selection.states = given.has("state") ? parse_states(given.list("state")) : unfinished_states;
  // A partition that does not exist must not stand for all jobs here.
  selection.partitions = given.list("partition");
  const auto names_elements = [](const JobRef& ref) { return !ref.elements.empty(); };
  const auto filters =
      std::array{"account", "me", "name", "nodelist", "partition", "state", "user"};
  if (selection.ids.empty() &&
      std::ranges::none_of(filters, [&given](const char* name) { return given.has(name); }))
    throw UsageError("No job identification provided");
  for (const char* name : filters) {
    if (given.has(name) && given.list(name).empty() && name != std::string_view{"me"})
      throw UsageError(fmt::format("--{} is empty", name));
  }
  for (const JobRef& ref : selection.ids) {
    if (!ref.step.empty()) throw UsageError("a step is not supported; name its job");
  }
  if (selection.ids.empty() && call.cluster.client().get_cluster_status().role != Role::admin &&
      selection.users.empty())
    selection.users = {call.cluster.own_user()};

  const bool picks_elements = given.has("state") || given.has("nodelist") ||
                              std::ranges::any_of(selection.ids, names_elements);
  const std::vector<Target> targets = find_targets(call.cluster, selection, picks_elements);
  const int signal = given.read("signal", parse_signal).value_or(SIGKILL);
  if (signal != SIGKILL) {
    send_signal(call, targets, signal);
    return 0;
  }
  std::vector<KillJobRequest> kills;
  kills.reserve(targets.size());
  for (const auto& [job, task] : targets) {
    kills.push_back({.job = job,
                     .task = task,
                     .grace = given.has("signal") ? Duration{} : kill_wait,
                     .only_waiting = selection.states == std::set{JobState::pending} && task});
  }
  call.cluster.client().kill_jobs(kills);
  return 0;
}

constexpr auto scancel_flags =
    std::to_array<Flag>({{"account=", 'A'},
                         {"batch", 'b'},
                         {"full", 'f'},
                         {"help"},
                         {"jobname="},
                         {"me"},
                         {"name=", 'n'},
                         {"nodelist=", 'w'},
                         {"partition=", 'p'},
                         {"signal=", 's'},
                         {"state=", 't'},
                         {"usage"},
                         {"user=", 'u'},
                         {"version", 'V'},
                         {"clusters=", 'M'},
                         {"ctld"},
                         {"hurry", 'H'},
                         {"quiet", 'Q'},
                         {"verbose", 'v'},
                         {"interactive", 'i', "look with squeue first"},
                         {"qos=", 'q', "there is one quality of service"},
                         {"reservation=", 'R', "there are no reservations"},
                         {"wckey=", 0, "select by --name or --account"}});

}  // namespace

Command scancel_command() {
  return {scancel_flags, Operands::anywhere, "[JOB[_INDEX]...]", scancel};
}

}  // namespace muster::slurm
