#include <array>
#include <thread>

#include <fmt/format.h>

#include "common/os/host.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/listing.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

constexpr std::string_view short_queue_format = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
constexpr std::string_view long_queue_format = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
constexpr std::string_view start_queue_format = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";

std::string nodes_or_reason(const Job& job) {
  const bool has_no_cause = job.state != JobState::pending && job.state != JobState::failed &&
                            job.state != JobState::timeout;
  return has_no_cause ? compress_hosts(job.nodes()) : '(' + job.reason() + ')';
}

std::string time_left_after(const Job& job, Duration used) {
  const std::optional<Duration> limit = job.status->options.time_limit;
  return limit ? short_duration(*limit - used) : "UNLIMITED";
}

std::string gres_per_node(const Job& job) {
  Words entries;
  for (const auto& [name, count] : job.status->options.resources.named)
    entries.push_back(fmt::format("gres:{}:{}", name, count));
  return entries.empty() ? "N/A" : fmt::format("{}", fmt::join(entries, ","));
}

std::vector<Field<Job>> queue_fields(Cluster& cluster) {
  constexpr bool text = true;
  const auto note = [](const char* key, const char* otherwise = "(null)") {
    return [key, otherwise](const Job& job) { return job.note(key, otherwise); };
  };
  const auto path = [&cluster](const char* stream) {
    return [&cluster, stream](const Job& job) {
      return job.path(stream, cluster.login_of(job.status->user));
    };
  };
  const auto always = [](const char* value) {
    return [value](const Job&) { return std::string{value}; };
  };
  const auto user = [&cluster](const Job& job) { return cluster.login_of(job.status->user); };
  const auto priority = [](const Job& job) { return std::to_string(job.status->options.priority); };
  return {
      {{'i', "jobarrayid", "JOBID"}, &Job::id},
      {{'A', "jobid", "JOBID"}, &Job::number},
      {{'F', "arrayjobid", "ARRAY_JOB_ID"},
       [](const Job& job) { return std::to_string(raw(job.status->id)); }},
      {{'K', "arraytaskid", "ARRAY_TASK_ID"}, &Job::index},
      {{'j', "name", "NAME", text}, &Job::name},
      {{'T', "state", "STATE"}, [](const Job& job) { return std::string{state_name(job.state)}; }},
      {{'t', "statecompact", "ST"},
       [](const Job& job) { return std::string{state_code(job.state)}; }},
      {{'r', "reason", "REASON"}, &Job::reason},
      {{'R', "reasonlist", "NODELIST(REASON)"}, nodes_or_reason},
      {{'P', "partition", "PARTITION", text}, &Job::partition},
      {{'u', "username", "USER", text}, user},
      {{'U', "userid", "UID", text}, user},
      {{'M', "timeused", "TIME"}, [](const Job& job) { return short_duration(job.elapsed()); }},
      {{'l', "timelimit", "TIME_LIMIT"}, [](const Job& job) { return time_left_after(job, {}); }},
      {{'L', "timeleft", "TIME_LEFT"},
       [](const Job& job) { return time_left_after(job, job.elapsed()); }},
      {{'V', "submittime", "SUBMIT_TIME"},
       [](const Job& job) { return moment_text(job.status->submitted, ""); }},
      {{'S', "starttime", "START_TIME"},
       [](const Job& job) { return moment_text(job.start(), "N/A"); }},
      {{'e', "endtime", "END_TIME"},
       [](const Job& job) { return moment_text(job.latest_end(), job.attempt ? "NONE" : "N/A"); }},
      {{'D', "numnodes", "NODES"}, [](const Job& job) { return std::to_string(job.node_count()); }},
      {{'C', "numcpus", "CPUS"}, [](const Job& job) { return std::to_string(job.cpus()); }},
      {{'c', "mincpus", "MIN_CPUS"},
       [](const Job& job) { return std::to_string(job.status->options.resources.cpus); }},
      {{'m', "minmemory", "MIN_MEMORY"},
       [](const Job& job) { return memory_text(job.status->options.resources.memory); }},
      {{'b', "tres-per-node,gres", "TRES_PER_NODE"}, gres_per_node},
      {{'N', "nodelist", "NODELIST"}, [](const Job& job) { return compress_hosts(job.nodes()); }},
      {{'B', "batchhost", "EXEC_HOST"},
       [](const Job& job) { return job.attempt ? job.attempt->tracker : "n/a"; }},
      {{'n', "reqnodes", "REQ_NODES"},
       [](const Job& job) { return compress_hosts(job.status->options.on); }},
      {{'x', "excnodes", "EXC_NODES"},
       [](const Job& job) { return compress_hosts(job.status->options.not_on); }},
      {{'Q', "prioritylong", "PRIORITY"}, priority},
      {{'p', "priority", "PRIORITY"}, priority},
      {{'y', "nice", "NICE"},
       [](const Job& job) { return std::to_string(-std::int64_t{job.status->options.priority}); }},
      {{'a', "account", "ACCOUNT", text}, note("account")},
      {{'q', "qos", "QOS", text}, note("qos")},
      {{'k', "comment", "COMMENT", text}, note("comment")},
      {{'w', "wckey", "WCKEY", text}, note("wckey")},
      {{'f', "feature", "FEATURES", text}, note("constraint")},
      {{'E', "dependency", "DEPENDENCY"}, note("dependency")},
      {{'o', "command", "COMMAND", text}, note("command")},
      {{'Z', "workdir", "WORK_DIR"}, note("chdir")},
      {{'g', "groupname", "GROUP"}, always("(null)")},
      {{'v', "reservation", "RESERVATION"}, always("(null)")},
      {{'W', "licenses", "LICENSES"}, always("(null)")},
      {{'Y', "schednodes", "SCHEDNODES"}, always("(null)")},
      {{0, "cluster", "CLUSTER"}, always("muster")},
      {{0, "numtasks", "TASKS"}, note("ntasks", "1")},
      {{0, "cpus-per-task", "CPUS_PER_TASK"}, note("cpus-per-task", "1")},
      {{0, "tres-alloc,tres", "TRES_ALLOC"}, &Job::resources},
      {{0, "exit_code", "EXIT_CODE"}, &Job::exit_code},
      {{0, "restartcnt", "RESTART_COUNT"},
       [](const Job& job) { return std::to_string(job.restarts); }},
      {{0, "stdin", "STDIN"}, path("input")},
      {{0, "stdout", "STDOUT"}, path("output")},
      {{0, "stderr", "STDERR"}, path("error")}};
}

std::vector<Job> queued_jobs(Call& call) {
  const Options& given = call.options;
  Selection selection = Selection::of(given, call.cluster);
  Words ids = given.values("jobs");
  ids.insert(ids.end(), call.operands.begin(), call.operands.end());
  selection.ids = parse_job_refs(ids);
  selection.one_by_one = given.has("array");
  selection.states = given.has("start") ? std::set{JobState::pending} : unfinished_states;
  if (given.has("states")) selection.states = parse_states(given.list("states"));
  if (selection.ids.empty() && !std::ranges::includes(unfinished_states, selection.states))
    selection.ended_since = now().wall - min_job_age;

  std::vector<Job> jobs = find_jobs(call.cluster, selection);
  if (jobs.empty() && selection.ids.size() == 1 &&
      find_statuses(call.cluster, {.ids = selection.ids}).empty())
    throw UsageError("Invalid job id specified");
  return jobs;
}

void print_queue(Call& call) {
  const Options& given = call.options;
  const std::vector<Field<Job>> fields = queue_fields(call.cluster);
  const Columns columns{Columns::names_of(fields), given,
                        given.has("start")  ? start_queue_format
                        : given.has("long") ? long_queue_format
                                            : short_queue_format};
  std::vector<Job> jobs = queued_jobs(call);
  sort_rows(jobs, fields, columns, given.has("sort") ? given.list("sort") : Words{"P", "t"});
  if (!given.has("noheader")) {
    if (given.has("long") || given.has("iterate")) call.console.print(date_line());
    call.console.print(columns.header());
  }
  for (const Job& job : jobs)
    call.console.print(columns.line([&](std::size_t field) { return fields[field].value(job); }));
}

int squeue(Call& call) {
  const std::string preferred = environment_variable("SQUEUE_FORMAT");
  if (!preferred.empty() && !call.options.has("format") && !call.options.has("long"))
    call.options.add("format", {preferred});
  print_queue(call);
  while (const auto seconds = call.options.count("iterate")) {
    call.console.print("\n");
    call.console.flush();
    std::this_thread::sleep_for(std::chrono::seconds{*seconds});
    print_queue(call);
  }
  return 0;
}

constexpr auto squeue_flags = std::to_array<Flag>({{"account=", 'A'},
                                                   {"array", 'r'},
                                                   {"format=", 'o'},
                                                   {"Format=", 'O'},
                                                   {"help"},
                                                   {"iterate=", 'i'},
                                                   {"jobs?", 'j'},
                                                   {"long", 'l'},
                                                   {"me"},
                                                   {"name=", 'n'},
                                                   {"nodelist=", 'w'},
                                                   {"noheader", 'h'},
                                                   {"partition=", 'p'},
                                                   {"sort=", 'S'},
                                                   {"start"},
                                                   {"states=", 't'},
                                                   {"usage"},
                                                   {"user=", 'u'},
                                                   {"version", 'V'},
                                                   {"all", 'a'},
                                                   {"clusters=", 'M'},
                                                   {"federation"},
                                                   {"hide"},
                                                   {"local"},
                                                   {"noconvert"},
                                                   {"only-job-state"},
                                                   {"priority", 'P'},
                                                   {"verbose", 'v'},
                                                   {"json", 0, "use `jobclient list --json`"},
                                                   {"yaml", 0, "use `jobclient list --json`"},
                                                   {"qos=", 'q', "there is one quality of service"},
                                                   {"steps?", 's', "steps are not listed"}});

}  // namespace

Command squeue_command() { return {squeue_flags, Operands::anywhere, "", squeue}; }

}  // namespace muster::slurm
