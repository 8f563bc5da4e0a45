#include "tasktracker/attempts/task_environment.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "common/protocol/task_umbilical_protocol.h"
#include "common/text/usage_error.h"
#include "tasktracker/process/spawn.h"

namespace muster::tasktracker {
namespace {

Environment login_environment(const Environment& own) {
  Environment login{{"PATH", std::string{default_search_path}}};
  if (const passwd* account = ::getpwuid(::geteuid())) {
    login.insert({{"HOME", account->pw_dir},
                  {"SHELL", account->pw_shell},
                  {"USER", account->pw_name},
                  {"LOGNAME", account->pw_name}});
  } else if (own.contains("HOME")) {
    login["HOME"] = own.at("HOME");  // A container may run it as a number that has no account.
  }
  return login;
}

bool sets_variable(const std::vector<std::string>& entries, std::string_view name) {
  return std::ranges::find(entries, name, variable_name) != entries.end();
}

/// Others that end in PATH, such as CUDA_PATH, name one folder.
bool is_search_path(std::string_view name) {
  return matches_any(name, {"PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH",
                            "PYTHONPATH", "PERL5LIB", "R_LIBS", "CLASSPATH", "MANPATH"});
}

/// The job's folders come first, so that it finds what it would at home.
void append_folders(std::string& list, const std::string& more) {
  std::istringstream folders{more};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (folder.empty() || (':' + list + ':').find(':' + folder + ':') != std::string::npos)
      continue;
    list += (list.empty() ? "" : ":") + folder;
  }
}

void describe_parents(Environment& env, const std::vector<ParentEnd>& parents) {
  const auto word_for = [](State state) { return boost::describe::enum_to_string(state, "ended"); };
  std::vector<std::string> ends;
  ends.reserve(parents.size());
  for (const auto& [job, name, state] : parents)
    ends.push_back(fmt::format("job {} ({}) {}", raw(job), name, word_for(state)));
  env["MUSTER_PARENTS"] = fmt::format("{}", fmt::join(ends, ", "));
  env["MUSTER_PARENTS_STATE"] = word_for(parents.front().state);
}

std::string variable_for(std::string prefix, std::string_view name) {
  for (const unsigned char c : name) {
    prefix += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  }
  return prefix;
}

}  // namespace

std::string resource_variable(std::string_view resource) {
  return variable_for("MUSTER_RESOURCE_", resource);
}

TaskEnvironment::TaskEnvironment(const Options& options)
    : options_(options), base_(login_environment(options.own)) {
  if (options.own.contains(cuda_order_variable)) cuda_order_ = options.own.at(cuda_order_variable);
  for (const auto& [name, value] : options.own) {
    const bool passed = std::ranges::find(options.passed, name) != options.passed.end();
    if (describes_machine(name) || (passed && !describes_task(name))) base_[name] = value;
    if (name != "MUSTER_ACCESS" && !describes_task(name)) own_[name] = value;
  }
  isolated_base_ = base_;
  std::erase_if(isolated_base_, [&options](const auto& variable) {
    return std::ranges::count(options.passed, variable.first) == 0 &&
           matches_any(variable.first, {"HOME", "LOGNAME", "SHELL", "USER", "TMPDIR", "TMP", "TEMP",
                                        "XDG_RUNTIME_DIR"});
  });
}

std::vector<std::string> TaskEnvironment::of_job(const JobProgram& job, Isolation isolation,
                                                 bool for_mpi,
                                                 const std::vector<std::string>& fixed_env) const {
  const Program& program = job.program;
  const bool isolated = isolation != Isolation::none;
  Environment env = isolated ? isolated_base_ : base_;
  if (is_from_first_release(program) && !isolated) set_variables(env, as_entries(own_));
  if (program.map_reduce) {
    // The engine is this program, and must load as this one did. It gives the job's variables to
    // its commands.
    if (const auto path = own_.find("LD_LIBRARY_PATH"); path != own_.end()) env.insert(*path);
  } else {
    set_variables(env, program.env);
    for (const std::string& name : options_.passed) {
      if (is_search_path(name) && base_.contains(name)) append_folders(env[name], base_.at(name));
    }
    set_variables(env, fixed_env);
  }

  // It has no home, in which libraries would keep their caches.
  if (isolation == Isolation::confined && !sets_variable(fixed_env, "XDG_CACHE_HOME")) {
    env["XDG_CACHE_HOME"] = "/tmp/.cache";
  }

  const std::string cpus = std::to_string(job.resources.cpus);
  const auto is_set = [&](const char* name) {
    return base_.contains(name) || sets_variable(program.env, name) ||
           sets_variable(program.task_env, name);
  };
  if (program.limit_threads.value_or(false) && std::ranges::none_of(thread_variables, is_set)) {
    for (const char* name : thread_variables) env[name] = for_mpi ? "1" : cpus;
  }
  // Open MPI would start a rank for each core of the machine. More may still be asked for.
  if (program.limit_threads.value_or(false) && !for_mpi) {
    env.try_emplace("OMPI_MCA_orte_set_default_slots", cpus);
    env.try_emplace("OMPI_MCA_rmaps_base_oversubscribe", "1");
    env.try_emplace("PRTE_MCA_prte_set_default_slots", cpus);
    env.try_emplace("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
  }
  // Open MPI would bind the ranks of every task to the machine's first cores.
  env.try_emplace("OMPI_MCA_hwloc_base_binding_policy", "none");
  env.try_emplace("PRTE_MCA_hwloc_default_binding_policy", "none");
  env["MUSTER_JOB"] = std::to_string(raw(job.job));
  env["MUSTER_CPUS"] = cpus;
  for (const auto& [key, value] : job.labels) env[variable_for("MUSTER_LABEL_", key)] = value;
  env[umbilical_socket_variable] =
      isolated ? options_.users_umbilical_socket : options_.umbilical_socket;

  if (options_.offers_gpus) {
    if (chooses_gpus(program.task_env)) throw UsageError(std::string{gpu_variable_refusal});
    hide_gpus(env, job.resources.has(gpu_resource));
  }
  // A task that is given units gets their names in place of the count.
  for (const auto& [resource, amount] : job.resources.named) {
    env[resource_variable(resource)] = std::to_string(amount);
  }
  for (const auto& [resource, share] : job.resources.shares) {
    env[resource_variable(resource)] = fmt::format("{}", share);
  }
  if (job.resources.has(gpu_resource)) {
    const auto share = job.resources.shares.find(gpu_resource);
    env["MUSTER_GPU_SHARE"] =
        fmt::format("{}", share == job.resources.shares.end() ? 1 : share->second);
  }
  if (!job.parents.empty()) describe_parents(env, job.parents);
  return as_entries(env);
}

void TaskEnvironment::hide_gpus(Environment& env, bool job_gets_some) const {
  env.erase(hip_variable);  // It would take the place of CUDA's list, or pick from AMD's.
  if (!job_gets_some) {
    // AMD's runtime reads an empty CUDA list as no choice at all.
    env[cuda_variable] = env[rocr_variable] = "";
  } else if (options_.gpu_variable == rocr_variable) {
    // These count within the task's list, where the tasktracker's numbers mean nothing.
    env.erase(cuda_variable);
    env.erase("GPU_DEVICE_ORDINAL");
  }
}

void TaskEnvironment::give_gpus(std::vector<std::string>& entries, const std::string& list) const {
  std::erase_if(entries, [this](const std::string& entry) {
    return matches_any(variable_name(entry), {options_.gpu_variable, cuda_order_variable});
  });
  entries.push_back(options_.gpu_variable + '=' + list);
  entries.push_back(std::string{cuda_order_variable} + '=' + cuda_order_);
}

}  // namespace muster::tasktracker
