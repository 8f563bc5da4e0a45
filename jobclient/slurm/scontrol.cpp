#include <array>
#include <csignal>
#include <map>

#include <fmt/core.h>

#include "common/os/host.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/library/task_link.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/host_list.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/needs.h"
#include "jobclient/slurm/notes.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

JobStatus job_to_change(Cluster& cluster, const JobRef& ref) {
  std::vector<JobStatus> found = find_statuses(cluster, {.ids = {ref}});
  if (found.empty())
    throw UsageError(fmt::format("Invalid job id specified for job {}", raw(ref.job)));
  if (has_ended(found.front().state))
    throw UsageError(fmt::format("Job has already finished for job {}", raw(ref.job)));
  if (!ref.elements.empty() && found.front().tasks.total > 1)
    throw UsageError("one element of an array is not supported; name the whole job");
  return std::move(found.front());
}

/// Of `7,8`, `JobId=7` or `Name=align`.
std::vector<JobRef> named_jobs(Call& call) {
  std::vector<JobRef> refs;
  for (const std::string& word : call.operands) {
    const std::string value = word.substr(word.find('=') + 1);
    if (!is_one_of(lower_case(word.substr(0, word.find('='))), {"name", "jobname"})) {
      std::ranges::move(parse_job_refs({value}), std::back_inserter(refs));
      continue;
    }
    for (const JobId job : call.cluster.client().find_jobs(muster_name(value)).unfinished)
      refs.push_back({job});
  }
  if (call.operands.empty()) throw UsageError("name a job");
  return refs;
}

int set_hold(Call& call, bool hold) {
  for (const JobRef& ref : named_jobs(call))
    call.cluster.client().update_job({.job = job_to_change(call.cluster, ref).id, .hold = hold});
  return 0;
}

bool is_this_task(const JobRef& ref) {
  if (!TaskLink::is_available() ||
      environment_variable("MUSTER_JOB") != std::to_string(raw(ref.job)))
    return false;
  if (ref.elements.empty()) return environment_variable("SLURM_ARRAY_TASK_ID").empty();
  return ranges_text(ref.elements) == environment_variable("MUSTER_TASK");
}

int requeue(Call& call) {
  for (const JobRef& ref : named_jobs(call)) {
    if (is_this_task(ref)) {
      std::signal(SIGTERM, SIG_IGN);  // Its caller may look at how it ends.
      TaskLink{}.requeue(kill_wait);
      continue;
    }
    const std::vector<Job> jobs =
        find_jobs(call.cluster, {.ids = {ref}, .one_by_one = !ref.elements.empty()});
    if (jobs.empty())
      throw UsageError(fmt::format("Invalid job id specified for job {}", raw(ref.job)));
    for (const Job& job : jobs) {
      if (job.state == JobState::completed && (jobs.size() == 1 || !ref.elements.empty()))
        throw UsageError(
            fmt::format("job {} has succeeded, and cannot run again; submit it anew", job.id()));
    }
    const auto restart = [&](std::optional<TaskNumber> task) {
      call.cluster.client().kill_job(
          {.job = ref.job, .task = task, .grace = kill_wait, .requeue = true});
      call.cluster.client().retry_job({.job = ref.job, .task = task});
    };
    ref.elements.empty() ? restart(std::nullopt) : for_each_index(ref.elements, restart);
  }
  return 0;
}

/// `30`, `+30` or `-30`.
Duration changed_time_limit(const JobStatus& job, const std::string& text) {
  const bool is_change = (text.starts_with('+') || text.starts_with('-')) && text != "-1";
  const Duration time = parse_time_limit(text.substr(is_change ? 1 : 0)).value_or(Duration{});
  if (!is_change) return time;
  if (!job.options.time_limit) throw UsageError("the job has no time limit to change");
  const Duration limit = *job.options.time_limit + (text.starts_with('+') ? time : -time);
  if (limit <= Duration{}) throw UsageError("that would leave it no time");
  return limit;
}

void read_update(Cluster& cluster, const JobStatus& job, const std::string& key,
                 const std::string& value, UpdateJobRequest& update) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  const auto needs = [&update]() -> NeedsUpdate& {
    return update.needs ? *update.needs : update.needs.emplace();
  };
  const bool has_one_task = note_of(job.options, "ntasks").empty();
  // Several partitions were turned into the list of their machines.
  const bool has_several_partitions = split(note_of(job.options, "partition")).size() > 1 &&
                                      partition_of(job.options) == default_partition;
  if (is_one_of(key, {"reqnodelist", "nodelist", "excnodelist"}) && has_several_partitions &&
      !job.options.on.empty()) {
    throw UsageError("the job has several partitions; first give it one, with Partition=NAME");
  }
  if (key == "timelimit") {
    update.time_limit = changed_time_limit(job, value);
  } else if (key == "starttime" || key == "eligibletime") {
    update.begin = parse_moment(value, now().wall, Day::next);
  } else if (key == "priority" || key == "nice") {
    update.priority = (key == "nice" ? -1 : 1) * parse_integer(value, -most, most);
    if (key == "priority") update.hold = update.priority == 0;
  } else if (key == "arraytaskthrottle") {
    update.max_running = parse_integer(value, 0, most);
  } else if (key == "minmemorynode" || key == "minmemorycpu") {
    needs().memory = parse_memory(value) * (key == "minmemorycpu" ? job.options.resources.cpus : 1);
  } else if (is_one_of(key, {"numcpus", "mincpusnode", "cpuspertask"}) && has_one_task) {
    needs().cpus = parse_integer(value, 1, most);
  } else if (key == "reqnodelist" || key == "nodelist") {
    needs().on = expand_hosts(value);
    update.notes[note_key("nodelist")] = "set";
  } else if (key == "excnodelist") {
    needs().not_on = expand_hosts(value);
  } else if (key == "partition") {
    if (has_several_partitions && note_of(job.options, "nodelist").empty() && !needs().on)
      needs().on.emplace();
    auto& labels = needs().require.emplace(job.options.require);
    labels[partition_label] = choose_partition(value, cluster);
    if (labels[partition_label] == default_partition) labels.erase(partition_label);
    update.notes[note_key(key)] = value;
  } else if (is_one_of(key, {"account", "comment", "qos", "wckey"})) {
    update.notes[note_key(key)] = value;
  } else if (!is_one_of(key, {"mailtype", "mailuser", "reservationname", "timemin"})) {
    throw UsageError("its update is not supported");
  }
}

int update_nodes(Call& call, const std::string& nodes, const std::string& state) {
  if (!is_one_of(state, {"drain", "resume", "undrain", "idle"}))
    throw UsageError("give State=DRAIN or State=RESUME");
  for (const std::string& node : expand_hosts(nodes))
    call.cluster.client().drain({node, state == "drain"});
  return 0;
}

int update(Call& call) {
  std::map<std::string, std::string> settings;
  for (auto word = call.operands.begin(); word != call.operands.end(); ++word) {
    const std::size_t equals = word->find('=');
    if (equals == word->npos && word + 1 == call.operands.end())
      throw UsageError(quote(*word) + " is not KEY=VALUE");
    std::string key = lower_case(word->substr(0, equals));
    std::string value = equals == word->npos ? *++word : word->substr(equals + 1);
    if (key.ends_with('+') || key.ends_with('-')) {
      value.insert(0, 1, key.back());
      key.pop_back();
    }
    settings[key == "job" ? "jobid" : key == "node" ? "nodename" : key] = value;
  }
  if (settings.contains("nodename"))
    return update_nodes(call, settings["nodename"], lower_case(settings["state"]));
  const auto ids = settings.extract("jobid");
  if (!ids) throw UsageError("update needs JobId=ID or NodeName=NAME");
  for (const JobRef& ref : parse_job_refs({ids.mapped()})) {
    const JobStatus job = job_to_change(call.cluster, ref);
    UpdateJobRequest request{.job = job.id};
    for (const auto& [key, value] : settings) {
      try {
        read_update(call.cluster, job, key, value, request);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", key, error.what()));
      }
    }
    if (request.needs && job.tasks.pending == 0)
      throw UsageError(fmt::format("Job is no longer pending execution for job {}", raw(job.id)));
    call.cluster.client().update_job(request);
  }
  return 0;
}

int scontrol(Call& call) {
  const std::string verb = call.operands.empty() ? "" : lower_case(call.operands.front());
  if (!verb.empty()) call.operands.erase(call.operands.begin());
  if (verb == "show") return show(call);
  if (is_one_of(verb, {"hold", "uhold", "release"})) return set_hold(call, verb != "release");
  if (verb == "requeue") return requeue(call);
  if (verb == "update") return update(call);
  if (verb == "version") {
    call.console.print(fmt::format("slurm {}\n", slurm_version));
  } else if (verb == "ping") {
    call.cluster.client();
    call.console.print("Slurmctld(primary) at muster is UP\n");
  } else {
    throw UsageError(quote(verb) +
                     " is not supported; there are show, hold, release, requeue, update and ping");
  }
  return 0;
}

constexpr auto scontrol_flags = std::to_array<Flag>({{"help", 'h'},
                                                     {"oneliner", 'o'},
                                                     {"usage"},
                                                     {"version", 'V'},
                                                     {"all", 'a'},
                                                     {"clusters=", 'M'},
                                                     {"details", 'd'},
                                                     {"federation"},
                                                     {"hide"},
                                                     {"local"},
                                                     {"quiet", 'Q'},
                                                     {"verbose", 'v'},
                                                     {"json", 0, "use `jobclient status --json`"},
                                                     {"yaml", 0, "use `jobclient status --json`"}});

}  // namespace

Command scontrol_command() {
  return {scontrol_flags, Operands::anywhere, "show|hold|release|requeue|update|ping ...",
          scontrol};
}

}  // namespace muster::slurm
