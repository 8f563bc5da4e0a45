#include "tests/e2e/slurm/slurm_cluster.h"

namespace muster::e2e {

std::optional<std::string> SlurmCluster::why_unavailable() {
  const char* probe = "command -v munged && command -v slurmctld && command -v slurmd";
  if (run({.words = {"sh", "-c", probe}}).status != 0) return "needs munge, slurmctld and slurmd";
  return Network::why_unavailable();
}

SlurmCluster::SlurmCluster()
    : daemons_(
          {.words =
               host_.enter +
               Words{
                   MUSTER_REAL_SLURM, folder_.path(), "SelectTypeParameters=CR_CPU_Memory",
                   "DefMemPerCPU=100",
                   "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
                   "NodeName=n1 CPUs=4 RealMemory=1000", "PartitionName=p Nodes=n1 Default=YES"}}) {
  wait_until("Slurm's node is idle", [this] {
    if (!daemons_.running()) throw std::runtime_error(daemons_.err());
    return folder_.has("ready");
  });
}

Words SlurmCluster::enter() const {
  return host_.enter + Words{"env", "SLURM_CONF=" + folder_ / "slurm.conf"};
}

std::string SlurmCluster::call(const Words& words) const {
  const Result result = run({.words = enter() + words});
  if (result.status != 0) throw std::runtime_error(result.command + ": " + result.err);
  return result.out;
}

Words SlurmCluster::queue(const std::string& states) const {
  return lines_of(call({"squeue", "--noheader", "--format=%A", "--sort=i", "--states=" + states}));
}

}  // namespace muster::e2e
