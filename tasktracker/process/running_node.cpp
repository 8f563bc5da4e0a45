// The part of a RunningAttempt that is particular to a task that has nodes. On each it first starts
// an agent (tasktracker/nodes/helpers.h), which stands in as the first process. When the nodes have
// met, the first starts the command beside its agent. The others stay as they are until they are
// stopped, and what their agents start is the attempt's like any other process.
#include <algorithm>

#include <unistd.h>

#include <muster/ipc/binary_archive.h>

#include "common/os/host.h"
#include "common/protocol/task_umbilical_protocol.h"
#include "common/text/text.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/node_messages.h"
#include "tasktracker/process/running_attempt.h"
#include "tasktracker/process/spawn.h"

namespace muster::tasktracker {
namespace {

constexpr const char* own_program = "/proc/self/exe";

Environment environment_of(const JobSetup& job, const TaskSetup& task) {
  Environment env;
  set_variables(env, job.env);
  set_variables(env, task.env);
  return env;
}

/// A helper is this program, and must load as this one did, whatever the job's variables say.
std::vector<std::string> helper_environment() {
  const std::string path = environment_variable("LD_LIBRARY_PATH");
  return path.empty() ? std::vector<std::string>{} : std::vector{"LD_LIBRARY_PATH=" + path};
}

}  // namespace

void RunningAttempt::start_node(BeforeMeeting prepared) {
  in_work_folder([&] { node_folder_.emplace(file_prefix_); });
  const Environment env = environment_of(job_.setup(), prepared.task);
  const Descriptor order = sealed_file(ipc::to_binary(
      AgentOrder{prepared.task.node.value(), node_folder_->path(),
                 env.at(umbilical_socket_variable), env.at(umbilical_token_variable)}));
  leader_ = agent_ = spawn_task({node_agent_name}, helper_environment(), {},
                                {order.get(), job_.null(), prepared.output[1]},
                                {.executable = own_program,
                                 .limits = job_.limits(),
                                 .group = ChildSetup::Group::own_session});
  before_meeting_ = std::move(prepared);
}

void RunningAttempt::meet(std::vector<NodeContact> nodes, Instant now) {
  if (!before_meeting_ || leader_ == 0 || kill_at_) return;
  BeforeMeeting prepared = std::exchange(before_meeting_, std::nullopt).value();
  TaskSetup& task = prepared.task;
  const NodeSetup& node = task.node.value();
  try {
    NodeGroup group{.nodes = std::move(nodes),
                    .rank = node.rank,
                    .folder = std::filesystem::current_path(),
                    .runner = ::getpid(),
                    .linger = job_.setup().linger};
    Environment env = environment_of(job_.setup(), task);
    node_folder_->add_variables(env, group, node.each_node);
    task.env = group.env = as_entries(env);
    in_work_folder([&] { node_folder_->fill(group, agent_); });
    if (node.rank > 0) return;

    if (node.each_node) {
      task.executable = own_program;
      task.argv.insert(task.argv.begin(), each_node_name);
      task.env = helper_environment();
      task.env.push_back(std::string{node_file_variable} + '=' + env.at(node_file_variable));
    }
    leader_ = 0;
    time_limit_.start(now);
    spawn(task, {}, prepared.input, prepared.output);
  } catch (const std::exception& error) {
    result_.command_started = false;
    fail(error, FaultOf::machine_for_task);
  }
}

void RunningAttempt::conclude_before_meeting() {
  result_.command_started = false;
  if (ending_ != Ending::by_itself || !result_.exit_code) return;
  result_.exit_code.reset();
  result_.error = printable(trim(output_.stderr_tail()));
  result_.fault = FaultOf::machine_for_task;
}

}  // namespace muster::tasktracker
