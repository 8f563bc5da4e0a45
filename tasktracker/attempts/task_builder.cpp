#include "tasktracker/attempts/task_builder.h"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "common/command/shell_command.h"
#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/job/shipping_check.h"
#include "common/protocol/task_umbilical_protocol.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

constexpr std::size_t recent_jobs = 32;

std::string item_of(const JobProgram& job, const Launch& launch) {
  const bool is_index = !job.array.ranges.empty() && job.array.items == 0;
  return is_index ? index_text(launch.task, job.array.digits) : launch.item.text;
}

/// The folder part of a path before its first placeholder, which is the same for all tasks.
std::string fixed_folder(const std::string& path) {
  return path.substr(0, path.rfind('/', path.find('{')) + 1);
}

std::vector<std::string> output_folders(const Program& program) {
  std::vector<std::string> folders;
  for (const auto* path : {&program.stdout_path, &program.stderr_path, &program.log_path}) {
    if (names_output_file(*path)) folders.push_back(fixed_folder(*path));
  }
  return folders;
}

std::string draft_id(StoreId store, LaunchId launch) {
  return fmt::format("{:x}-{}", raw(store), raw(launch));
}

/// Among all stores.
std::string job_key(const StartAttempt& start) {
  return fmt::format("{:x}-{}", raw(start.store), raw(start.launch.job));
}

/// Whether two tasks could send a stream to one file unnoticed. A job with a lease has one client,
/// which compares the paths.
bool may_share_stream_files(const JobProgram& job) {
  const auto may_repeat = [](const std::string& path) {
    return names_output_file(path) && path.find("{#}") == path.npos;
  };
  return job.array.open && !job.array.lease &&
         (may_repeat(job.program.stdout_path) || may_repeat(job.program.stderr_path));
}

/// Also makes a shipped program win over an installed one, both as the command and on the PATH.
void move_into_sandbox(TaskSetup& task, SandboxPlan& plan, const JobSetup& job) {
  task.sandbox = sandbox_folder(plan.file_prefix);
  if (task.argv.empty()) return;

  const std::optional<std::string> program = plain_name(task.argv.front());
  const std::string input = plain_name(task.stdin_path).value_or("");
  for (ShippedFile& file : plan.files) {
    if (!file.archive && file.name == program) {
      file.executable = true;
      task.argv.front() = "./" + file.name;
    }
    if (input == file.name || input.starts_with(file.name + '/')) {
      task.stdin_path = fmt::format("{}/{}", task.sandbox, input);
    }
  }
  if (std::ranges::none_of(plan.files, &ShippedFile::executable)) return;
  constexpr std::string_view path = "PATH";
  auto entry = std::ranges::find(task.env, path, variable_name);
  if (entry == task.env.end()) {
    entry = task.env.insert(entry, *std::ranges::find(job.env, path, variable_name));
  }
  entry->insert(path.size() + 1, task.sandbox + ':');
}

/// The streams and the collected files are the first node's.
void leave_to_first_node(TaskBuilder::Task& task) {
  TaskSetup& setup = task.setup;
  setup.stdout_path = "none";
  setup.stdin_path = setup.stderr_path = setup.log_path = "";
  setup.stale_draft_ids.clear();
  if (task.sandbox) task.sandbox->collect.clear();
}

}  // namespace

TaskBuilder::Task TaskBuilder::build(const StartAttempt& start, const std::string& tracker_name,
                                     const Placement& placement) {
  const PreparedJob& job = prepare(start, placement.isolation);
  Invocation invocation;
  if (job.command) invocation = job.command->expand(start.launch.task, start.launch.item);
  std::optional<ReusePlan> reuse;
  if (job.reuse) reuse = plan_reuse(job, start, invocation);

  std::vector<std::string> env = std::move(invocation.env);
  const auto set = [&env](std::string_view name, const auto& value) {
    env.push_back(fmt::format("{}={}", name, value));
  };
  set("MUSTER_TASK", start.launch.task);
  set("MUSTER_ATTEMPT", start.launch.attempt);
  set("MUSTER_ITEM", item_of(*start.program, start.launch));
  set("MUSTER_TRACKER", tracker_name);
  set(umbilical_token_variable, placement.token);
  const std::uint64_t memory_limit = start.launch.memory_limit(*start.program);
  if (memory_limit > 0) set("MUSTER_MEMORY", memory_limit);
  if (!start.cpus.empty()) set("MUSTER_PINNED_CPUS", fmt::format("{}", fmt::join(start.cpus, ",")));
  for (const auto& [resource, units] : start.units) {
    const std::string list = fmt::format("{}", fmt::join(units, ","));
    set(resource_variable(resource), list);
    if (resource != gpu_resource) continue;
    const std::vector<std::string>& names = placement.gpu_names;
    environment_.give_gpus(env, names.empty() ? list : fmt::format("{}", fmt::join(names, ",")));
  }
  Task task{job.setup,
            {.argv = std::move(invocation.argv),
             .env = std::move(env),
             .cwd = std::move(invocation.cwd),
             .stdin_path = std::move(invocation.stdin_path),
             .stdout_path = std::move(invocation.stdout_path),
             .stderr_path = std::move(invocation.stderr_path),
             .log_path = std::move(invocation.log_path),
             .file_prefix = placement.file_prefix,
             .reuse = std::move(reuse)}};
  task.setup.memory_limit = memory_limit;
  task.setup.cpus = start.cpus;
  if (start.tracker_stops) task.setup.tracker_stops = start.tracker_stops->time_since_epoch();
  const Program& program = start.program->program;
  const std::vector<ShippedFile>& own = start.launch.item.files;
  const bool piped = start.program->array.piped;
  if (start.program->array.calls) {
    task.setup.call = {.data = start.launch.item.data};
    return task;
  }
  const bool has_own_files = own.size() > (piped ? 1U : 0U);
  task.setup.has_own_program = has_own_files || !task.setup.cwd.empty() ||
                               (job.command && task.setup.argv[0] != program.command[0]);
  if (!task.setup.stdout_path.empty() || !task.setup.stderr_path.empty() || program.map_reduce) {
    task.setup.draft_id = draft_id(start.store, start.launch.id);
    for (const LaunchId stale : start.launch.superseded) {
      task.setup.stale_draft_ids.push_back(draft_id(start.store, stale));
    }
  }
  if (may_share_stream_files(*start.program))
    task.setup.claimant = {job_key(start), start.launch.task};
  const bool runs_in_sandbox =
      !program.files.empty() || has_own_files || !program.collect.empty() || program.map_reduce;
  if (runs_in_sandbox || piped) {
    SandboxPlan& plan = task.sandbox.emplace(SandboxPlan{.file_prefix = placement.file_prefix,
                                                         .files = program.files,
                                                         .collect = std::move(invocation.collect),
                                                         .access = placement.access,
                                                         .read_only = program.read_only});
    std::ranges::copy(own, std::back_inserter(program.map_reduce ? plan.links : plan.files));
    if (runs_in_sandbox) move_into_sandbox(task.setup, plan, *task.job);
    if (piped) task.setup.stdin_path = sandbox_folder(plan.file_prefix) / block_file_name;
  }
  // With -p it reads no BASH_ENV, and passes exported functions on unread.
  if (!program.launcher.empty())
    task.setup.argv.insert(task.setup.argv.begin(), {script_shell, "-p", "-c", program.launcher});
  if (start.launch.rank) task.setup.node = {*start.launch.rank, start.program->each_node};
  if (start.launch.rank > 0U) leave_to_first_node(task);
  return task;
}

ReusePlan TaskBuilder::plan_reuse(const PreparedJob& job, const StartAttempt& start,
                                  const Invocation& invocation) {
  const Launch& launch = start.launch;
  ReusePlan plan = job.reuse.value().plan(invocation, launch.task, item_of(*start.program, launch),
                                          launch.item.files);
  if (start.program->array.open) plan.claimant = {job_key(start), launch.task};
  return plan;
}

std::optional<ReusePlan> TaskBuilder::plan_reuse(const StartAttempt& start, Isolation isolation) {
  const PreparedJob& job = prepare(start, isolation);
  if (!job.reuse || !start.program->program.task_cwd.empty()) return std::nullopt;
  return plan_reuse(job, start, job.command.value().expand(start.launch.task, start.launch.item));
}

const TaskBuilder::PreparedJob& TaskBuilder::prepare(const StartAttempt& start,
                                                     Isolation isolation) {
  const std::shared_ptr<const JobProgram>& program = start.program;
  const auto found = std::ranges::find(recent_, program, &PreparedJob::program);
  if (found != recent_.end()) return *found;
  if (recent_.size() == recent_jobs) recent_.pop_back();
  std::optional<CommandTemplate> command;
  if (!program->program.map_reduce) command.emplace(program->program, program->array);
  JobSetup setup{
      .cwd = program->program.cwd,
      .resolved_cwd = program->program.resolved_cwd,
      .env = environment_.of_job(*program, isolation, start.launch.rank && !program->each_node,
                                 command ? command->fixed_env() : std::vector<std::string>{}),
      .stdin_data = program->program.stdin_data,
      .time_limit = program->time_limit,
      .linger = program->array.calls ? Duration{} : program->program.linger.value_or(Duration{}),
      .process = program->program.process,
      .input_folder = fixed_folder(program->program.stdin_path),
      .output_folders = output_folders(program->program),
      .shell = is_from_first_release(program->program) ? "/bin/sh" : script_shell,
      .needs_login = isolation != Isolation::none,
      .warning = program->warning,
      .script = program->program.script};
  if (isolation == Isolation::confined) setup.confined = view_;
  std::optional<ReusePlanner> reuse;
  if (command && !(program->program.creates.empty() && program->program.needs.empty())) {
    reuse.emplace(program->program, command->fixed_env());
  }
  recent_.push_front({program, std::move(command),
                      std::make_shared<const JobSetup>(std::move(setup)), std::move(reuse)});
  return recent_.front();
}

}  // namespace muster::tasktracker
