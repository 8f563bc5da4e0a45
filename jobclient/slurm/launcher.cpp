#include "jobclient/slurm/launcher.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/command/placeholders.h"
#include "common/command/variables.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "jobclient/slurm/commands_folder.h"
#include "jobclient/slurm/file_names.h"
#include "jobclient/slurm/job_ids.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

/// All of the user's text goes in by shell_quote().
class Launcher {
 public:
  Launcher(const JobSpec& spec, const ScriptJob& job, const JobFacts& facts)
      : spec_(spec), job_(job), given_(job.options), facts_(facts), layout_(facts.layout) {}

  std::string write() {
    Words own;
    for (const std::string& entry : spec_.program.env) own.emplace_back(variable_name(entry));
    code_ = unset_slurm_variables(own) + "export";
    describe_job();
    if (is_array(spec_.array)) describe_array();
    describe_tasks();
    describe_needs();
    code_ += '\n';
    prepare_mpi();
    find_commands();
    open_streams();
    return code_ + fmt::format(R"(exec {} "$MUSTER_SCRIPT" {}{})",
                               shell_join(job_.script.interpreter), shell_join(job_.arguments),
                               spec_.program.command.size() == 1 ? "" : R"( "$@")");
  }

  bool has_several_tasks() const { return layout_.tasks > 1 || spec_.options.nodes > 0; }

 private:
  /// `value` is code.
  void set(std::initializer_list<std::string_view> names, const auto& value) {
    for (const std::string_view name : names) code_ += fmt::format(" {}={}", name, value);
  }
  void set_if_given(std::string_view name, std::string_view option) {
    if (given_.has(option)) set({name}, shell_quote(given_.text(option)));
  }

  void describe_job() {
    set({"SLURM_JOB_ID", "SLURM_JOBID"},
        is_array(spec_.array)
            ? fmt::format("$((MUSTER_JOB * {0} + (MUSTER_JOB * {1} + MUSTER_TASK) % {0}))",
                          element_factor, element_stride)
            : "$MUSTER_JOB");
    set({"SLURM_JOB_NAME"}, shell_quote(facts_.name));
    set({"SLURM_JOB_PARTITION"},
        fmt::format(R"("${{MUSTER_LABEL_PARTITION:-{}}}")", default_partition));
    set({"SLURM_SUBMIT_DIR"}, shell_quote(facts_.submit_folder));
    set({"SLURM_SUBMIT_HOST"}, shell_quote(host_name()));
    code_ +=
        R"( SLURM_JOB_USER="$USER" SLURM_JOB_UID=$UID SLURM_JOB_GID=$GROUPS SLURM_CLUSTER_NAME=muster)"
        R"( SLURM_PRIO_PROCESS=0 ENVIRONMENT=BATCH HOSTNAME TMPDIR="${TMPDIR:-/tmp}")"
        R"( ${MUSTER_RESOURCE_GPU:+"SLURM_JOB_GPUS=$MUSTER_RESOURCE_GPU"})";
    set_if_given("SLURM_JOB_ACCOUNT", "account");
    set_if_given("SLURM_JOB_QOS", "qos");
    set_if_given("SLURM_JOB_DEPENDENCY", "dependency");
    set_if_given("SLURM_JOB_CONSTRAINTS", "constraint");
    if (!Exports{given_}.all) set_if_given("SLURM_EXPORT_ENV", "export");
    if (given_.has("open-mode")) set({"SLURM_OPEN_MODE"}, appends(given_) ? 'a' : 't');
  }

  void describe_array() {
    std::vector<TaskRange> ranges = spec_.array.ranges;
    if (ranges.empty()) ranges.push_back({1, spec_.array.items});
    std::uint64_t count = 0;
    for (const TaskRange& range : ranges) count += (range.last - range.first) / range.step + 1;
    code_ += " SLURM_ARRAY_JOB_ID=$MUSTER_JOB SLURM_ARRAY_TASK_ID=$MUSTER_TASK";
    set({"SLURM_ARRAY_TASK_COUNT"}, count);
    set({"SLURM_ARRAY_TASK_MIN"}, ranges.front().first);
    set({"SLURM_ARRAY_TASK_MAX"}, ranges.back().last);
    set({"SLURM_ARRAY_TASK_STEP"}, ranges.front().step);
  }

  void describe_tasks() {
    // Several nodes go by their addresses, at which they can reach each other.
    const bool has_nodes = layout_.nodes > 1;
    set({"SLURM_JOB_NODELIST", "SLURM_NODELIST"},
        has_nodes ? R"("$MUSTER_NODES")" : R"("$MUSTER_TRACKER")");
    set({"SLURMD_NODENAME"}, has_nodes ? R"("${MUSTER_NODES%%,*}")" : R"("$MUSTER_TRACKER")");
    set({"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}, layout_.nodes);
    set({"SLURM_NODEID", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_GTIDS"}, 0);
    set({"SLURM_TASK_PID"}, "$$");
    const std::string times = has_nodes ? fmt::format("'(x{})'", layout_.nodes) : "";
    set({"SLURM_CPUS_ON_NODE"}, "$MUSTER_CPUS");
    set({"SLURM_JOB_CPUS_PER_NODE"}, "$MUSTER_CPUS" + times);
    set({"SLURM_TASKS_PER_NODE"},
        counts_tasks() || !spec_.options.all_cpus
            ? shell_quote(layout_.tasks_per_node_text())
            : fmt::format("$((MUSTER_CPUS / {})){}", layout_.cpus_per_task, times));
    if (counts_tasks()) set({"SLURM_NTASKS", "SLURM_NPROCS"}, layout_.tasks);
    set_if_given("SLURM_NTASKS_PER_NODE",
                 given_.has("tasks-per-node") ? "tasks-per-node" : "ntasks-per-node");
    if (given_.has("overcommit")) set({"SLURM_OVERCOMMIT"}, 1);
  }

  bool counts_tasks() const {
    if (given_.has("gpus") && given_.has("gpus-per-task")) return true;
    return std::ranges::any_of(
        std::array{"ntasks", "ntasks-per-node", "tasks-per-node", "ntasks-per-gpu"},
        [this](const char* name) { return given_.has(name); });
  }

  /// From the task's own variables where that is the same, since a job's needs can change.
  void describe_needs() {
    const bool takes_all =
        layout_.tasks == layout_.nodes && !spec_.options.all_cpus && !given_.has("mincpus");
    const std::string cpus = takes_all ? "$MUSTER_CPUS" : std::to_string(layout_.cpus_per_task);
    if (given_.has("cpus-per-task") || job_.native.contains("cpus"))
      set({"SLURM_CPUS_PER_TASK"}, cpus);
    if (given_.has("mem-per-cpu")) {
      set({"SLURM_MEM_PER_CPU"}, megabytes_of(parse_memory(given_.text("mem-per-cpu"))));
    } else if (given_.has("mem-per-gpu")) {
      set({"SLURM_MEM_PER_GPU"}, megabytes_of(parse_memory(given_.text("mem-per-gpu"))));
    } else {
      code_ += " ${MUSTER_MEMORY:+SLURM_MEM_PER_NODE=$((MUSTER_MEMORY >> 20))}";
    }
    set_if_given("SLURM_GPUS", "gpus");
    set_if_given("SLURM_GPUS_PER_NODE", "gpus-per-node");
    set_if_given("SLURM_GPUS_PER_TASK", "gpus-per-task");
    set_if_given("SLURM_CPUS_PER_GPU", "cpus-per-gpu");
    set_if_given("SLURM_NTASKS_PER_GPU", "ntasks-per-gpu");
    const auto& named = spec_.options.resources.named;
    if (named.contains(gpu_resource)) set({"SLURM_GPUS_ON_NODE"}, named.at(gpu_resource));

    const auto is_chosen = [this](std::string_view name) {
      return std::ranges::count(spec_.program.env, name, variable_name) > 0 ||
             std::ranges::count(spec_.program.task_env, name, variable_name) > 0;
    };
    if (has_several_tasks() && std::ranges::none_of(thread_variables, is_chosen)) {
      for (const char* name : thread_variables) set({name}, cpus);
    }
  }

  /// mpirun would ask Slurm's daemons. It gets a slot for each task from files instead.
  void prepare_mpi() {
    code_ += "((MUSTER_ATTEMPT == 1)) || export SLURM_RESTART_COUNT=$((MUSTER_ATTEMPT - 1))\n";
    if (spec_.options.nodes == 0) {
      code_ +=
          "export OMPI_MCA_{ras,plm}=^slurm PRTE_MCA_{ras,plm}=^slurm HYDRA_RMK=user "
          "HYDRA_LAUNCHER=fork\n";
    }
    if (!counts_tasks() || !has_several_tasks()) return;
    code_ += R"(IFS=, read -ra muster_hosts <<<"${MUSTER_NODES:-localhost}"
export HYDRA_HOST_FILE=$MUSTER_SCRIPT.mpich {OMPI_MCA_orte,PRTE_MCA_prte}_default_hostfile="$MUSTER_SCRIPT.open-mpi"
)" + fmt::format(R"(for muster_rank in "${{!muster_hosts[@]}}"; do
  muster_slots=$(({} + (muster_rank < {})))
  echo "${{muster_hosts[muster_rank]}}:$muster_slots" >>"$HYDRA_HOST_FILE"
  echo "${{muster_hosts[muster_rank]}} slots=$muster_slots" >>"$MUSTER_SCRIPT.open-mpi"
done
)",
                 layout_.tasks / layout_.nodes, layout_.tasks % layout_.nodes);
  }

  /// Where the task does not see the submitter's commands, it gets links to any jobclient.
  void find_commands() {
    code_ += fmt::format(R"(muster_commands={}
if [[ ! -x $muster_commands/srun ]] && muster_client=$(type -P {} || type -P jobclient); then
  muster_commands=${{MUSTER_SCRIPT%/*}}
  for muster_name in {}; do ln -s "$muster_client" "$muster_commands/$muster_name"; done
fi
[[ $PATH == "$muster_commands":* ]] || PATH=$muster_commands:$PATH
)",
                         shell_quote(commands_folder().native()),
                         shell_quote(own_program().native()), fmt::join(command_names, " "));
  }

  std::string path_of(const std::string& pattern) const {
    const bool in_array = is_array(spec_.array);
    const auto value = [in_array](char letter, std::size_t digits) -> std::string {
      const std::map<char, std::string> values{{'A', "$MUSTER_JOB"},
                                               {'a', in_array ? "$MUSTER_TASK" : no_array_index},
                                               {'j', "$SLURM_JOB_ID"},
                                               {'J', "$SLURM_JOB_ID"},
                                               {'N', "$SLURMD_NODENAME"},
                                               {'n', "0"},
                                               {'s', "batch"},
                                               {'t', "0"},
                                               {'u', "$SLURM_JOB_USER"},
                                               {'x', "$SLURM_JOB_NAME"}};
      const bool is_padded =
          digits > 0 && std::string_view{"Nsux"}.find(letter) == std::string_view::npos;
      return is_padded ? fmt::format(R"sh("$(printf %0{}d {})")sh", digits, values.at(letter))
                       : '"' + values.at(letter) + '"';
    };
    return lower_case(pattern) == "none" ? "/dev/null" : fill_pattern(pattern, value, shell_quote);
  }

  /// If a file cannot be opened, the job fails, and the cause is in its stored stderr.
  void open_streams() {
    const std::string error = job_.native.contains("stderr") ? "" : given_.text("error");
    const auto open = [&](int descriptor, const std::string& pattern) {
      if (pattern.empty()) return;
      const std::string path = path_of(pattern);
      if (!appends(given_)) code_ += fmt::format(": >{} && ", path);
      code_ += fmt::format("exec {}>>{} || exit\n", descriptor, path);
    };
    if (given_.has("input"))
      code_ += fmt::format("exec <{} || exit\n", path_of(given_.text("input")));
    open(1, facts_.output);
    open(2, error);
    if (!facts_.output.empty() && error.empty() && !job_.native.contains("stderr"))
      code_ += "exec 2>&1\n";
  }

  const JobSpec& spec_;
  const ScriptJob& job_;
  const Options& given_;
  const JobFacts& facts_;
  const Layout& layout_;
  std::string code_;
};

}  // namespace

std::string unset_slurm_variables(const Words& kept) {
  std::string saved;
  std::string restored;
  std::size_t count = 0;
  for (const std::string& name : kept) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_';
    };
    if (!name.starts_with("SLURM") || !std::ranges::all_of(name, is_plain)) continue;
    saved += fmt::format(R"( "${}")", name);
    restored += fmt::format("export {}=\"${{muster_values[{}]}}\"\n", name, count++);
  }
  return fmt::format("muster_values=({})\nunset -v \"${{!SLURM_@}}\" \"${{!SLURMD_@}}\"\n{}", saved,
                     restored);
}

void add_launcher(JobSpec& spec, const ScriptJob& job, const JobFacts& facts) {
  Launcher launcher{spec, job, facts};
  spec.program.launcher = launcher.write();
  if (launcher.has_several_tasks()) spec.program.limit_threads = false;
}

bool appends(const Options& given) {
  const auto read = [](const std::string& mode) {
    if (mode.empty() || (!std::string_view{"append"}.starts_with(mode) &&
                         !std::string_view{"truncate"}.starts_with(mode))) {
      throw UsageError(quote(mode) + " is neither append nor truncate");
    }
    return mode.front() == 'a';
  };
  return given.read("open-mode", read).value_or(false);
}

}  // namespace muster::slurm
