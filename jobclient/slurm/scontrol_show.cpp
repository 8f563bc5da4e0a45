// `scontrol show`.
#include <algorithm>

#include <fmt/format.h>

#include "common/os/host.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/listing.h"
#include "jobclient/slurm/nodes.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

/// Lines of `Key=Value`.
using Record = std::vector<std::vector<std::pair<std::string_view, std::string>>>;

/// Only a path may hold a blank, and none a line break.
void print_record(Call& call, const Record& record) {
  const bool is_one_line = call.options.has("oneliner");
  Words lines;
  for (const auto& line : record) {
    Words entries;
    for (const auto& [key, value] : line)
      entries.push_back(fmt::format(
          "{}={}", key,
          as_one_field(value, value.starts_with('/') && value.find('=') == value.npos ? "" : " ")));
    lines.push_back(fmt::format("{}", fmt::join(entries, " ")));
  }
  call.console.print(fmt::format("{}\n{}", fmt::join(lines, is_one_line ? " " : "\n   "),
                                 is_one_line ? "" : "\n"));
}

Record record_of_job(const Job& job, const std::string& login) {
  const JobOptions& options = job.status->options;
  const auto hosts = [](const Words& names) {
    return names.empty() ? "(null)" : compress_hosts(names);
  };
  Record record{
      {{"JobId", job.number()}},
      {{"UserId", login},
       {"Priority", std::to_string(options.priority)},
       {"Account", job.note("account")},
       {"QOS", job.note("qos")}},
      {{"JobState", std::string{state_name(job.state)}},
       {"Reason", job.reason()},
       {"Dependency", job.note("dependency")}},
      {{"Requeue", options.max_lost > 0 ? "1" : "0"},
       {"Restarts", std::to_string(job.restarts)},
       {"BatchFlag", "1"},
       {"ExitCode", job.exit_code()}},
      {{"RunTime", long_duration(job.elapsed())},
       {"TimeLimit", options.time_limit ? long_duration(*options.time_limit) : "UNLIMITED"}},
      {{"SubmitTime", moment_text(job.status->submitted, "")},
       {"EligibleTime", moment_text(options.begin.value_or(job.status->submitted), "")}},
      {{"StartTime", moment_text(job.start(), "Unknown")},
       {"EndTime", moment_text(job.latest_end(), "Unknown")}},
      {{"Partition", job.partition()}},
      {{"ReqNodeList", hosts(options.on)}, {"ExcNodeList", hosts(options.not_on)}},
      {{"NodeList", compress_hosts(job.nodes())}},
      {{"BatchHost", job.attempt ? job.attempt->tracker : "(null)"}},
      {{"NumNodes", std::to_string(job.node_count())},
       {"NumCPUs", std::to_string(job.cpus())},
       {"NumTasks", job.note("ntasks", "1")},
       {"CPUs/Task", job.note("cpus-per-task", "1")}},
      {{"TRES", job.resources()}},
      {{"MinCPUsNode", std::to_string(options.resources.cpus)},
       {"MinMemoryNode", memory_text(options.resources.memory)}},
      {{"Features", job.note("constraint")}},
      {{"Command", job.note("command")}},
      {{"WorkDir", job.note("chdir")}},
      {{"Comment", job.note("comment")}},
      {{"StdErr", job.path("error", login)}},
      {{"StdIn", job.path("input", login)}},
      {{"StdOut", job.path("output", login)}}};
  auto& first = record.front();
  if (job.in_array())
    first.insert(first.end(), {{"ArrayJobId", std::to_string(raw(job.status->id))},
                               {"ArrayTaskId", job.index()}});
  if (options.max_running)
    first.emplace_back("ArrayTaskThrottle", std::to_string(*options.max_running));
  first.emplace_back("JobName", job.name());
  return record;
}

void show_jobs(Call& call, const std::string& ids) {
  Selection selection{.ids = parse_job_refs({ids})};
  if (selection.ids.empty()) selection.ended_since = now().wall - min_job_age;
  const std::vector<Job> jobs = find_jobs(call.cluster, selection);
  if (jobs.empty() && !selection.ids.empty()) throw UsageError("Invalid job id specified");
  if (jobs.empty()) call.console.print("No jobs in the system\n");
  for (const Job& job : jobs)
    print_record(call, record_of_job(job, call.cluster.login_of(job.status->user)));
}

void show_nodes(Call& call, const Words& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(call.cluster.nodes(), name, &TrackerStatus::name) == 0)
      throw UsageError(fmt::format("Node {} not found", name));
  }
  const Words all_partitions = call.cluster.partitions();
  for (const TrackerStatus& node : call.cluster.nodes()) {
    if (!names.empty() && std::ranges::count(names, node.name) == 0) continue;
    Words partitions = all_partitions;
    std::erase_if(partitions, [&node](const std::string& partition) {
      return !is_in_partition(node, partition);
    });
    std::string state{state_of_node(node).name};
    std::ranges::transform(state, state.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    print_record(call, {{{"NodeName", node.name}},
                        {{"CPUAlloc", std::to_string(node.in_use.cpus)},
                         {"CPUTot", std::to_string(node.cpus)}},
                        {{"AvailableFeatures", list_or_null(node.labels, '=')}},
                        {{"Gres", list_or_null(node.resources, ':')}},
                        {{"NodeAddr", node.host}, {"NodeHostName", node.host}},
                        {{"RealMemory", std::to_string(megabytes_of(node.memory))},
                         {"AllocMem", std::to_string(megabytes_of(node.in_use.memory))}},
                        {{"State", state}},
                        {{"Partitions", fmt::format("{}", fmt::join(partitions, ","))}}});
  }
}

void show_partitions(Call& call, const std::string& wanted) {
  const Words partitions = call.cluster.partitions();
  if (!wanted.empty() && std::ranges::count(partitions, wanted) == 0)
    throw UsageError(fmt::format("Partition {} not found", wanted));
  for (const std::string& partition : wanted.empty() ? partitions : Words{wanted}) {
    Words names;
    std::uint64_t cpus = 0;
    std::uint64_t memory = 0;
    for (const TrackerStatus& node : call.cluster.nodes()) {
      if (!is_in_partition(node, partition)) continue;
      names.push_back(node.name);
      cpus += node.cpus;
      memory += node.memory;
    }
    print_record(call,
                 {{{"PartitionName", partition}},
                  {{"Default", partition == default_partition ? "YES" : "NO"}},
                  {{"DefaultTime", "NONE"}, {"MaxNodes", "UNLIMITED"}, {"MaxTime", "UNLIMITED"}},
                  {{"Nodes", compress_hosts(names)}},
                  {{"State", "UP"},
                   {"TotalCPUs", std::to_string(cpus)},
                   {"TotalNodes", std::to_string(names.size())}},
                  {{"DefMemPerNode", "UNLIMITED"}, {"MaxMemPerNode", "UNLIMITED"}},
                  {{"TRES", fmt::format("cpu={},mem={}M,node={}", cpus, megabytes_of(memory),
                                        names.size())}}});
  }
}

void show_config(Call& call) {
  const auto print = [&call](std::string_view key, const auto& value) {
    call.console.print(fmt::format("{:23} = {}\n", key, value));
  };
  call.console.print(fmt::format("Configuration data as of {}\n", moment_text(now().wall, "")));
  print("ClusterName", "muster");
  print("DefMemPerNode", "UNLIMITED");
  print("KillWait", fmt::format("{} sec", kill_wait.count()));
  print("MaxArraySize", element_factor);
  print("MaxMemPerNode", "UNLIMITED");
  print("MinJobAge", fmt::format("{} sec", min_job_age.count()));
  print("SLURM_VERSION", slurm_version);
}

}  // namespace

int show(Call& call) {
  const std::string first = call.operands.empty() ? "" : call.operands.front();
  const std::string what = lower_case(first.substr(0, first.find('=')));
  std::string which = first.substr(std::min(what.size() + 1, first.size()));
  if (call.operands.size() > 1) which = call.operands[1];

  if (is_one_of(what, {"job", "jobs", "jobid"})) {
    show_jobs(call, which);
  } else if (is_one_of(what, {"node", "nodes"})) {
    show_nodes(call, expand_hosts(which));
  } else if (is_one_of(what, {"part", "partition", "partitions"})) {
    show_partitions(call, which);
  } else if (is_one_of(what, {"conf", "config"})) {
    show_config(call);
  } else if (is_one_of(what, {"hostname", "hostnames"})) {
    const Words hosts =
        expand_hosts(which.empty() ? environment_variable("SLURM_JOB_NODELIST") : which);
    if (hosts.empty()) throw UsageError("host list is empty");
    for (const std::string& host : hosts) call.console.print(printable(host) + '\n');
  } else if (what == "hostlist") {
    call.console.print(printable(compress_hosts(expand_hosts(which))) + '\n');
  } else {
    throw UsageError(fmt::format(
        "show {} is not supported; there are job, node, partition, config, hostnames and hostlist",
        quote(what)));
  }
  return 0;
}

}  // namespace muster::slurm
