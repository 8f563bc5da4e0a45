#include "jobclient/slurm/job_flags.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/core.h>

namespace muster::slurm {
namespace {

constexpr std::string_view no_containers = "start the container in the script";
constexpr std::string_view own_account = "a task runs with the rights of whoever submits it";

std::vector<Flag> job_flags_with(std::initializer_list<Flag> own) {
  std::vector<Flag> flags{
      {"begin=", 'b'},
      {"chdir=", 'D'},
      {"constraint=", 'C'},
      {"cpus-per-gpu="},
      {"cpus-per-task=", 'c'},
      {"dependency=", 'd'},
      {"error=", 'e'},
      {"exclude=", 'x'},
      {"exclusive?"},
      {"export="},
      {"gpus=", 'G'},
      {"gpus-per-node="},
      {"gpus-per-task="},
      {"gres="},
      {"help", 'h'},
      {"hold", 'H'},
      {"input=", 'i'},
      {"job-name=", 'J'},
      {"mem="},
      {"mem-per-cpu="},
      {"mem-per-gpu="},
      {"mincpus="},
      {"nice?"},
      {"nodefile=", 'F'},
      {"nodelist=", 'w'},
      {"nodes=", 'N'},
      {"ntasks=", 'n'},
      {"ntasks-per-gpu="},
      {"ntasks-per-node="},
      {"open-mode="},
      {"output=", 'o'},
      {"overcommit", 'O'},
      {"partition=", 'p'},
      {"priority="},
      {"quiet", 'Q'},
      {"signal="},
      {"tasks-per-node="},
      {"test-only"},
      {"time=", 't'},
      {"usage"},
      {"version", 'V'},

      // These are only shown again.
      {"account=", 'A'},
      {"comment="},
      {"qos=", 'q'},
      {"wckey="},

      // These cannot change a result.
      {"acctg-freq="},
      {"cluster="},
      {"cluster-constraint="},
      {"clusters=", 'M'},
      {"contiguous"},
      {"core-spec=", 'S'},
      {"cores-per-socket="},
      {"cpu-freq="},
      {"delay-boot="},
      {"distribution=", 'm'},
      {"extra="},
      {"extra-node-info=", 'B'},
      {"gpu-bind="},
      {"gpu-freq="},
      {"gres-flags="},
      {"hint="},
      {"mail-type="},
      {"mail-user="},
      {"mcs-label="},
      {"mem-bind="},
      {"network="},
      {"no-kill?", 'k'},
      {"ntasks-per-core="},
      {"ntasks-per-socket="},
      {"oversubscribe", 's'},
      {"prefer="},
      {"profile="},
      {"propagate?"},
      {"reservation="},
      {"sockets-per-node="},
      {"spread-job"},
      {"switches="},
      {"thread-spec="},
      {"threads-per-core="},
      {"time-min="},
      {"tmp="},
      {"use-min-nodes"},
      {"verbose", 'v'},

      {"bb=", 0, "there are no burst buffers"},
      {"bbf=", 0, "there are no burst buffers"},
      {"container=", 0, no_containers},
      {"container-image=", 0, no_containers},
      {"deadline=", 0, "a job waits until it runs or is cancelled"},
      {"gid=", 0, own_account},
      {"gpus-per-socket=", 0, "give --gpus-per-node"},
      {"licenses=", 'L', "resources are counted for each machine; give --gres NAME:N"},
      {"reboot", 0, "Muster does not restart machines"},
      {"uid=", 0, own_account}};
  flags.insert(flags.end(), own);
  return flags;
}

}  // namespace

std::span<const Flag> sbatch_flags() {
  static const std::vector<Flag> flags =
      job_flags_with({{"array=", 'a'},
                      {"no-requeue"},
                      {"parsable"},
                      {"requeue"},
                      {"wait", 'W'},
                      {"wrap="},
                      {"batch="},
                      {"get-user-env?"},
                      {"ignore-pbs"},
                      {"kill-on-invalid-dep="},
                      {"wait-all-nodes="},
                      {"export-file=", 0, "give the variables to --export"}});
  return flags;
}

std::span<const Flag> srun_flags() {
  static const std::vector<Flag> flags = job_flags_with(
      {{"input-from-submitter"},
       {"jobid="},
       {"kill-on-bad-exit?", 'K'},
       {"label", 'l'},
       {"mpi="},
       {"overlap"},
       {"relative=", 'r'},
       {"wait=", 'W'},
       {"accel-bind="},
       {"cpu-bind="},
       {"cpu_bind="},
       {"disable-status", 'X'},
       {"exact"},
       {"preserve-env", 'E'},
       {"resv-ports?"},
       {"slurmd-debug="},
       {"unbuffered", 'u'},
       {"whole"},
       {"bcast?", 0, "ship the program with `jobclient run --file`"},
       {"epilog=", 0, "run it after srun"},
       {"het-group=", 0, "all nodes of a job get the same"},
       {"immediate?", 'I', "a job waits until it runs or is cancelled"},
       {"multi-prog", 0, "choose the program by $SLURM_PROCID in a script"},
       {"prolog=", 0, "run it before srun"},
       {"pty", 0,
        "a task has no terminal; without it, what you type still goes to the command's stdin"},
       {"task-epilog=", 0, "run it in a script after the command"},
       {"task-prolog=", 0, "run it in a script before the command"},
       {"x11?", 0, "a task has no display"}});
  return flags;
}

Options options_of_environment() {
  constexpr std::array<std::pair<const char*, const char*>, 26> variables{
      {{"SBATCH_ACCOUNT", "account"},
       {"SBATCH_ARRAY_INX", "array"},
       {"SBATCH_CONSTRAINT", "constraint"},
       {"SBATCH_CPUS_PER_GPU", "cpus-per-gpu"},
       {"SBATCH_ERROR", "error"},
       {"SBATCH_EXCLUSIVE", "exclusive"},
       {"SBATCH_EXPORT", "export"},
       {"SBATCH_GPUS", "gpus"},
       {"SBATCH_GPUS_PER_NODE", "gpus-per-node"},
       {"SBATCH_GPUS_PER_TASK", "gpus-per-task"},
       {"SBATCH_GRES", "gres"},
       {"SBATCH_INPUT", "input"},
       {"SBATCH_JOB_NAME", "job-name"},
       {"SBATCH_MEM_PER_CPU", "mem-per-cpu"},
       {"SBATCH_MEM_PER_GPU", "mem-per-gpu"},
       {"SBATCH_MEM_PER_NODE", "mem"},
       {"SBATCH_NO_REQUEUE", "no-requeue"},
       {"SBATCH_OPEN_MODE", "open-mode"},
       {"SBATCH_OUTPUT", "output"},
       {"SBATCH_OVERCOMMIT", "overcommit"},
       {"SBATCH_PARTITION", "partition"},
       {"SBATCH_QOS", "qos"},
       {"SBATCH_REQUEUE", "requeue"},
       {"SBATCH_SIGNAL", "signal"},
       {"SBATCH_TIMELIMIT", "time"},
       {"SBATCH_WAIT", "wait"}}};
  Options options;
  for (const auto& [variable, name] : variables) {
    if (const char* value = std::getenv(variable))
      options.add(name, {value, fmt::format("${}: ", variable)});
  }
  return options;
}

void overlay_job_options(Options& lower, const Options& upper) {
  for (const Words& rivals :
       {Words{"mem", "mem-per-cpu", "mem-per-gpu"}, Words{"requeue", "no-requeue"}}) {
    if (std::ranges::none_of(rivals, [&upper](const std::string& name) { return upper.has(name); }))
      continue;
    for (const std::string& name : rivals) lower.erase(name);
  }
  lower.overlay(upper);
}

}  // namespace muster::slurm
