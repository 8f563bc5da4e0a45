#include "tasktracker/process/node_folder.h"

#include <algorithm>

#include <fmt/format.h>

#include <muster/ipc/binary_archive.h>

#include "common/os/file_io.h"
#include "common/os/host.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/process/node_messages.h"
#include "tasktracker/process/spawn.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr const char* hosts_name = "hosts";
constexpr const char* open_mpi_hosts_name = "open-mpi-hosts";
constexpr const char* mpich_hosts_name = "mpich-hosts";
constexpr const char* programs_name = "bin";

/// `mpirun` then starts a rank for each CPU of each node, through our remote shell. It must not
/// take a Slurm allocation that the tasktracker runs in for its own.
void add_mpi_variables(Environment& env, const fs::path& folder, const NodeGroup& group) {
  // Open MPI passes these to its other nodes, where the folder has another path.
  env["OMPI_MCA_plm_rsh_agent"] = env["PRTE_MCA_plm_ssh_agent"] = remote_shell_name;
  env["OMPI_MCA_orte_default_hostfile"] = env["PRTE_MCA_prte_default_hostfile"] =
      folder / open_mpi_hosts_name;
  env["OMPI_MCA_plm"] = "rsh";
  env["PRTE_MCA_plm"] = "ssh";
  env["OMPI_MCA_ras"] = env["PRTE_MCA_ras"] = "^slurm,tm,pbs,lsf,gridengine";
  // On a cluster of one machine it would pass over the loopback, and the nodes would take each
  // other's shared memory for their own.
  if (group.nodes.size() > 1 && group.nodes.front().host.starts_with("127.")) {
    env.try_emplace("OMPI_MCA_btl", "self,tcp");
    if (!env.contains("OMPI_MCA_btl_tcp_if_exclude"))
      env.try_emplace("OMPI_MCA_btl_tcp_if_include", "lo");
    // Its daemons name their session folder after the host, and crash when they share one. Each
    // must keep its own node's value; the remote shell brings the variables that a script sets.
    env.try_emplace("OMPI_MCA_orte_tmpdir_base", folder);
    env["OMPI_MCA_plm_rsh_pass_environ_mca_params"] = "0";
  }

  env["HYDRA_RMK"] = "user";
  env["HYDRA_LAUNCHER"] = "rsh";
  env["HYDRA_LAUNCHER_EXEC"] = folder / programs_name / remote_shell_name;
  env["HYDRA_HOST_FILE"] = folder / mpich_hosts_name;
  // The remote shell brings the variables. MPICH would lay the first node's GPUs over the others'.
  env["HYDRA_ENV"] = "none";
}

void add_torch_variables(Environment& env, const NodeGroup& group) {
  env["MASTER_ADDR"] = env["PET_MASTER_ADDR"] = env.at("MUSTER_HEAD_ADDR");
  env["MASTER_PORT"] = env["PET_MASTER_PORT"] = env.at("MUSTER_HEAD_PORT");
  env["WORLD_SIZE"] = env["PET_NNODES"] = env.at("MUSTER_NODE_COUNT");
  env["RANK"] = env["NODE_RANK"] = env["PET_NODE_RANK"] = env.at("MUSTER_NODE_RANK");
  // Gloo would go by the host name, which many machines take for a loopback address.
  const std::string interface = interface_of(group.nodes.at(group.rank).host);
  if (!interface.empty()) env.try_emplace("GLOO_SOCKET_IFNAME", interface);
}

/// MPI wants each host once, also if several tasktrackers run there.
std::string mpi_hosts(const NodeGroup& group, std::string_view before_count) {
  std::map<std::string, std::uint64_t> cpus;
  for (const NodeContact& node : group.nodes) cpus[node.host] += node.cpus;
  std::string lines;
  for (const NodeContact& node : group.nodes) {
    if (const auto host = cpus.extract(node.host))
      lines += fmt::format("{}{}{}\n", host.key(), before_count, host.mapped());
  }
  return lines;
}

std::string hosts_of(const NodeGroup& group, char separator) {
  std::string text;
  for (const NodeContact& node : group.nodes) text += node.host + separator;
  text.pop_back();
  return text;
}

void write_new_file(const fs::path& path, std::string_view bytes) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL).get(), bytes, path);
}

}  // namespace

NodeFolder::NodeFolder(const std::string& file_prefix) : path_(node_folder(file_prefix)) {
  for (const fs::path& folder : {path_, path_ / programs_name}) {
    if (::mkdir(folder.c_str(), 0700) != 0) throw_errno("make the folder", folder);
  }
}

NodeFolder::~NodeFolder() { remove_tree(path_); }

void add_to_search_path(Environment& env, const fs::path& node_folder) {
  std::string& path = env.try_emplace("PATH", default_search_path).first->second;
  const std::string entry = ':' + (node_folder / programs_name).native();
  if (!path.ends_with(entry)) path += entry;
}

void NodeFolder::add_variables(Environment& env, const NodeGroup& group, bool each_node) const {
  env["MUSTER_NODES"] = hosts_of(group, ',');
  env[node_file_variable] = path_ / hosts_name;
  env["MUSTER_NODE_COUNT"] = std::to_string(group.nodes.size());
  env["MUSTER_NODE_RANK"] = std::to_string(group.rank);
  env["MUSTER_HEAD_ADDR"] = group.nodes.front().host;
  env["MUSTER_HEAD_PORT"] = std::to_string(group.nodes.front().free_port);
  add_to_search_path(env, path_);
  each_node ? add_torch_variables(env, group) : add_mpi_variables(env, path_, group);
}

void NodeFolder::fill(const NodeGroup& group, pid_t agent) const {
  write_new_file(path_ / hosts_name, hosts_of(group, '\n') + '\n');
  write_new_file(path_ / open_mpi_hosts_name, mpi_hosts(group, " slots="));
  write_new_file(path_ / mpich_hosts_name, mpi_hosts(group, ":"));
  // This leads to our program also in a confined task, and after an upgrade has replaced the file.
  fs::create_symlink(fmt::format("/proc/{}/exe", agent), path_ / programs_name / remote_shell_name);
  const fs::path draft = new_draft_in(path_);
  write_new_file(draft, ipc::to_binary(group));
  fs::rename(draft, path_ / node_group_file_name);
}

}  // namespace muster::tasktracker
