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
      if (job.has_ended()) continue;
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

Selection jobs_to_cancel(Call& call) {
  Options& given = call.options;
  if (given.has("jobname")) given.add("name", {given.text("jobname")});
  Selection selection = Selection::of(given, call.cluster);
  selection.ids = parse_job_refs(call.operands);
  selection.states = given.has("state") ? parse_states(given.list("state")) : unfinished_states;
  if (given.has("name")) selection.names = {given.text("name")};

  bool has_filter = given.has("me");
  for (const char* name : {"account", "name", "nodelist", "partition", "state", "user"}) {
    has_filter |= given.has(name);
    if (given.has(name) && given.list(name).empty())
      throw UsageError(fmt::format("--{} is empty", name));
  }
  if (selection.ids.empty() && (!has_filter || !call.operands.empty()))
    throw UsageError("No job identification provided");
  for (const JobRef& ref : selection.ids) {
    if (!ref.step.empty()) throw UsageError("a step is not supported; name its job");
  }
  const bool is_admin = call.cluster.client().get_cluster_status().role == Role::admin;
  if (selection.ids.empty() && selection.users.empty() && !is_admin)
    selection.users = {call.cluster.own_user()};
  return selection;
}

/// The newest first, or the end of a job could start one that waits for it.
void kill_targets(Cluster& cluster, const std::vector<Target>& targets, Duration grace,
                  bool only_waiting) {
  std::vector<KillJobRequest> kills;
  kills.reserve(targets.size());
  for (const auto& [job, task] : targets) kills.push_back({job, task, grace, only_waiting});
  std::ranges::reverse(kills);
  cluster.client().kill_jobs(kills);
}

int scancel(Call& call) {
  const Options& given = call.options;
  Selection selection = jobs_to_cancel(call);
  const bool names_elements =
      std::ranges::any_of(selection.ids, [](const JobRef& ref) { return !ref.elements.empty(); });
  const bool picks_elements = given.has("state") || given.has("nodelist") || names_elements;
  const int signal = given.read("signal", parse_signal).value_or(SIGKILL);
  if (signal != SIGKILL) {
    selection.states.erase(JobState::pending);
    send_signal(call, find_targets(call.cluster, selection, picks_elements), signal);
    return 0;
  }
  // However many elements of a job wait, one call ends them.
  Selection whole_jobs = selection;
  std::erase_if(whole_jobs.ids, [](const JobRef& ref) { return !ref.elements.empty(); });
  const bool has_whole_jobs = !whole_jobs.ids.empty() || !names_elements;
  if (picks_elements && has_whole_jobs && !given.has("nodelist") &&
      selection.states.contains(JobState::pending))
    kill_targets(call.cluster, find_targets(call.cluster, whole_jobs, false), {},
                 /*only_waiting=*/true);
  kill_targets(call.cluster, find_targets(call.cluster, selection, picks_elements),
               given.has("signal") ? Duration{} : kill_wait, false);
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
