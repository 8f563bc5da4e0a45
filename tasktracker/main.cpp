/// The tasktracker program: the daemon or, under their names, one of its child processes.
#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <muster/ipc/server.h>

#include "common/cluster/cluster_dir.h"
#include "common/cluster/jobtracker_search.h"
#include "common/command/variables.h"
#include "common/daemon/daemon.h"
#include "common/os/host.h"
#include "common/os/random.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "tasktracker/attempts/file_helper.h"
#include "tasktracker/daemon/options.h"
#include "tasktracker/daemon/task_tracker.h"
#include "tasktracker/daemon/topology.h"
#include "tasktracker/isolation/spawner.h"
#include "tasktracker/isolation/users_folder.h"
#include "tasktracker/launchers/runner_pool.h"
#include "tasktracker/mapreduce/engine.h"
#include "tasktracker/nodes/helpers.h"
#include "tasktracker/process/cpu_binding.h"
#include "tasktracker/process/runner.h"
#include "tasktracker/tenants/gpu_devices.h"

namespace muster::tasktracker {
namespace {

constexpr Duration detached_contact_timeout = std::chrono::seconds{3};

WorkFolder claim_work_folder(const std::filesystem::path& work_dir, const std::string& name,
                             const SharingSetup& users) {
  try {
    const bool others_pass =
        users.sharing.switches_accounts &&
        users.users_folder.parent_path() == weakly_canonical(absolute(work_dir));
    if (others_pass) make_folder(work_dir, 0711);
    return {work_dir, host_name(), name};
  } catch (const std::system_error& error) {
    throw UsageError(fmt::format("{}; choose another --work-dir", error.what()));
  }
}

/// Lowers the CPUs on offer to what the limit on open files allows. Each busy slot takes a
/// descriptor, and at times a few more for its sandbox.
void fit_to_descriptor_limit(TrackerInfo& info) {
  constexpr rlim_t own_descriptors = 48;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t usable = limit.rlim_cur - std::min(limit.rlim_cur, own_descriptors);
  const rlim_t slots = std::max<rlim_t>(usable - usable / 4, 1);
  if (info.capacity.cpus <= slots) return;
  info.problem = fmt::format(
      "offers {} of its {} CPUs, since it may open only {} files; raise `ulimit -Hn` for it", slots,
      info.capacity.cpus, limit.rlim_cur);
  info.capacity.cpus = static_cast<std::uint32_t>(slots);
  spdlog::warn("this tasktracker {}", info.problem);
}

std::function<Topology()> topology_reader(Units units, std::string gpu_variable) {
  return [cpus = allowed_cpus(), gpus = units[gpu_resource], variable = std::move(gpu_variable)] {
    std::map<std::string, std::string> addresses;
    for (const std::string& unit : gpus) addresses[unit] = pci_address_of_gpu(unit, variable);
    return read_topology(cpus, addresses);
  };
}

void log_offer(const TrackerInfo& info, const WorkFolder& folder) {
  std::string offer =
      fmt::format("cpus {}, memory {}", info.capacity.cpus, format_size(info.capacity.memory));
  for (const auto& [name, amount] : info.capacity.named)
    offer += fmt::format(", {} {}", name, amount);
  spdlog::info("tasktracker {} offers {}, and works in {}", info.version, offer,
               folder.path().native());
}

void serve(const Options& flags, Daemon& daemon) {
  RunnerPool::block_child_signal();
  const ClusterFlags cluster{daemon.options().dir, flags.access, flags.address};
  const std::filesystem::path work_dir =
      flags.work_dir.empty() ? cluster_dir(cluster.dir) / "work" : flags.work_dir;
  const SharingSetup users = set_up_sharing(flags.sharing, daemon, cluster, work_dir);
  const HostEnvironment host = HostEnvironment::of_this_process();
  const Allotment allotment = find_allotment(host);
  TaskTracker::Options options{.cluster = cluster,
                               .core = core_options(flags, allotment, host_name()),
                               .on_registered = [&daemon] { daemon.ready(); }};
  options.core.info.sharing = users.sharing;
  fit_to_descriptor_limit(options.core.info);
  options.core.info.can_pin = options.core.info.capacity.cpus <= host.cpus;
  options.core.read_topology = topology_reader(options.core.info.units, allotment.gpu_variable);
  // Before the work folder is claimed, so that a bad flag leaves no folder behind.
  const ClusterLocation location = locate_cluster(options.cluster, ClusterRole::tasktracker);
  if (daemon.options().detach) options.first_contact = detached_contact_timeout;

  WorkFolder folder = claim_work_folder(work_dir, flags.name, users);
  const auto umbilical = ipc::Address::unix_socket(folder.path() / "umbilical");
  options.core.previous_session = folder.previous_session();
  options.core.seed = random_number();
  const auto make_launcher = [&daemon](Launcher::Listener listener) {
    const RunnerPool::Options runners{.descriptor_limit = daemon.inherited_descriptor_limit()};
    return std::make_unique<RunnerPool>(runners, std::move(listener));
  };
  const TaskEnvironment::Options environment{
      .own = host.env,
      .passed = flags.pass_env,
      .umbilical_socket = umbilical.path,
      .users_umbilical_socket = umbilical_in(users.users_folder),
      .offers_gpus = options.core.info.units.contains(gpu_resource),
      .gpu_variable = allotment.gpu_variable};
  options.attempts = {
      .work_folder = folder.path(),
      .tasks = {environment, users.view},
      .make_launcher = make_launcher,
      .shuffle = {flags.listen, flags.advertise},
      .cache_size = flags.cache_size,
      .tenants = {users.sharing, users.spawner.get(), users.users_folder, users.admins_account}};
  const TrackerInfo info = options.core.info;

  ipc::RpcService service{watching_for_failover(daemon.rpc_options(), location)};
  TaskTracker tracker{service, folder, std::move(options)};
  const ipc::Server server = tracker.serve_umbilical(umbilical);
  folder.keep_socket(umbilical.path);
  log_offer(info, folder);
  if (!users.admins_account.empty())
    spdlog::info("the jobs of admins who have no account run as {}", users.admins_account);
  tracker.termination().on_complete([&daemon](const ipc::Future<void>&) { daemon.request_stop(); });
  tracker.start().get();

  daemon.wait_for_stop();
  tracker.leave();
  tracker.termination().get();
  if (const auto& failure = tracker.failure()) daemon.fail(failure->exit_status, failure->reason);
}

}  // namespace
}  // namespace muster::tasktracker

int main(int argc, char** argv) {
  using namespace muster::tasktracker;
  const std::string_view name = argc > 0 ? argv[0] : "";
  if (name == runner_name && argc >= 2) {
    return run_runner(std::strtoull(argv[1], nullptr, 10), argc > 2 ? argv[2] : "");
  }
  if (name == muster::mapreduce::engine_name) return muster::mapreduce::run_engine();
  if (name == spawner_name) return run_spawner();
  if (name == file_helper_name) return run_file_helper();
  if (name == node_agent_name) return run_node_agent();
  if (name == each_node_name) return run_on_each_node({argv + 1, argv + argc});
  if (muster::base_name(name) == remote_shell_name)
    return run_remote_shell({argv + 1, argv + argc});
  Options flags;
  muster::CommandLine command_line = make_command_line(flags);
  return run_daemon(command_line, argc, argv,
                    [&flags](muster::Daemon& daemon) { serve(flags, daemon); });
}
