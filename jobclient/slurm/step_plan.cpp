#include "jobclient/slurm/step_plan.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/nodes/node_group.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/slurm/needs.h"

namespace muster::slurm {
namespace {

std::optional<std::uint32_t> number_in(const char* variable) {
  return to_number<std::uint32_t>(environment_variable(variable));
}

std::optional<std::uint32_t> node_named(const Allocation& job, const std::string& name) {
  for (std::uint32_t node = 0; node < job.nodes.size(); ++node) {
    if (job.nodes[node] == name || std::ranges::count(job.other_names[node], name) > 0) return node;
  }
  return std::nullopt;
}

/// Those of --nodelist, then the rest from --relative on, without those of --exclude.
std::vector<std::uint32_t> candidate_nodes(const Options& given, const Allocation& job,
                                           std::size_t wanted) {
  std::vector<std::uint32_t> nodes;
  for (const std::string& name : given_hosts(given)) {
    const std::optional<std::uint32_t> node = node_named(job, name);
    if (!node)
      throw UsageError(
          fmt::format("Unable to create step: {} is not a node of this job", quote(name)));
    nodes.push_back(*node);
  }
  if (!nodes.empty() && nodes.size() >= wanted) return nodes;
  const auto last = static_cast<std::int64_t>(job.nodes.size()) - 1;
  const auto first = given.read(
      "relative", [last](const std::string& text) { return parse_integer(text, 0, last); });
  const Words excluded = excluded_hosts(given);
  const bool is_fixed = first || !nodes.empty();
  for (auto node = static_cast<std::uint32_t>(first.value_or(0)); node <= last; ++node) {
    const auto names_it = [&](const std::string& name) { return node_named(job, name) == node; };
    if (is_fixed && wanted > 0 && nodes.size() == wanted) break;
    if (std::ranges::none_of(excluded, names_it) && std::ranges::count(nodes, node) == 0)
      nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

std::optional<Allocation> Allocation::of_this_process() {
  const std::optional<std::uint32_t> cpus = number_in("MUSTER_CPUS");
  if (!cpus || environment_variable("MUSTER_JOB").empty()) return std::nullopt;
  Allocation job{.nodes = {environment_variable("MUSTER_TRACKER")},
                 .other_names = {{}},
                 .cpus = *cpus,
                 .script = environment_variable(script_variable)};
  job.gpus = job.number("SLURM_GPUS_ON_NODE")
                 .value_or(split(environment_variable("MUSTER_RESOURCE_GPU")).size());
  if (number_in("MUSTER_NODE_COUNT") > 1U) {
    const NodeGroup group = NodeGroup::of_this_task();
    job = {.here = group.rank, .cpus = job.cpus, .gpus = job.gpus, .script = job.script};
    for (const NodeContact& node : group.nodes) {
      job.nodes.push_back(node.host);
      job.other_names.push_back({node.tracker});
    }
  }
  job.other_names[job.here].insert(job.other_names[job.here].end(), {host_name(), "localhost"});
  return job;
}

std::optional<std::uint32_t> Allocation::number(const char* variable) const {
  const std::optional<std::uint32_t> value = script.empty() ? std::nullopt : number_in(variable);
  return value > 0U ? value : std::nullopt;
}

StepPlan StepPlan::of(const Options& given, const Allocation& job) {
  const std::optional<std::uint32_t> nodes = given_nodes(given);
  std::optional<std::uint32_t> tasks = given.count("ntasks");
  std::optional<std::uint32_t> per_node = given_tasks_per_node(given);
  const bool picks_nodes =
      nodes || !given_hosts(given).empty() || given.has("exclude") || given.has("relative");
  if (!per_node && !tasks && picks_nodes) per_node = job.number("SLURM_NTASKS_PER_NODE");
  if (!per_node && !tasks) tasks = job.number("SLURM_NTASKS");

  StepPlan plan{.candidates = candidate_nodes(given, job, nodes.value_or(tasks == 1U ? 1 : 0))};
  Layout& layout = plan.layout;
  layout.nodes = nodes.value_or(plan.candidates.size());
  if (tasks && per_node && !nodes) layout.nodes = divide_up(*tasks, *per_node);
  layout.tasks = tasks.value_or(layout.nodes * per_node.value_or(1));
  layout.nodes = std::min(layout.nodes, layout.tasks);
  if (layout.nodes == 0 || layout.nodes > plan.candidates.size()) {
    throw UsageError(fmt::format("Unable to create step: it has only {} to run on",
                                 plural(plan.candidates.size(), "node")));
  }

  const std::uint64_t most_tasks = layout.tasks_on(0);
  const std::uint32_t inherited = job.number("SLURM_CPUS_PER_TASK").value_or(1);
  layout.cpus_per_task =
      given.count("cpus-per-task").value_or(most_tasks * inherited <= job.cpus ? inherited : 1);
  plan.gpus_per_node = slurm::gpus_per_node(given, layout);
  if (given.has("gpus-per-task")) plan.gpus_per_task = plan.gpus_per_node / most_tasks;
  if (const auto each = job.number("SLURM_GPUS_PER_TASK");
      each && plan.gpus_per_node == 0 && !given.has("gres")) {
    plan.gpus_per_task = *each;
    plan.gpus_per_node = *each * most_tasks;
  }
  if (plan.gpus_per_node > job.gpus)
    throw UsageError("Unable to create step: More GPUs requested than the job has");
  if (given.has("overcommit") || job.number("SLURM_OVERCOMMIT")) return plan;
  if (most_tasks * layout.cpus_per_task > job.cpus)
    throw UsageError("Unable to create step: More processors requested than permitted");
  plan.cpus_per_node = most_tasks * layout.cpus_per_task;
  return plan;
}

}  // namespace muster::slurm
