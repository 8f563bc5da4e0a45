#include <csignal>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include "common/command/shell_command.h"
#include "common/os/file_io.h"
#include "common/os/host.h"
#include "common/os/signals.h"
#include "common/os/spawn.h"
#include "common/text/text.h"
#include "jobclient/cli/job_guard.h"
#include "jobclient/display/phrases.h"
#include "jobclient/output/job_output.h"
#include "jobclient/slurm/commands.h"
#include "jobclient/slurm/job_flags.h"
#include "jobclient/slurm/jobs.h"
#include "jobclient/slurm/step.h"
#include "jobclient/slurm/submission.h"

namespace muster::slurm {
namespace {

/// The job's script is srun once more, with what concerns its step.
ScriptJob job_around_step(Options given, const Words& command, bool passes_input) {
  Words step{"srun"};
  for (const char* name :
       {"error", "input", "kill-on-bad-exit", "label", "mpi", "open-mode", "output", "wait"}) {
    if (given.has(name))
      step.push_back(
          fmt::format("--{}{}{}", name, given.text(name).empty() ? "" : "=", given.text(name)));
    given.erase(name);
  }
  if (passes_input) step.emplace_back("--input-from-submitter");
  given.add("no-requeue", {});
  const std::string script =
      fmt::format("#!{} -p\nexec {} -- \"$@\"\n", script_shell, shell_join(step));
  return {BatchScript::of(script, std::string{base_name(command.front())}), std::move(given),
          command};
}

/// It ends only with the input or the program.
void pass_input(JobClient& client, JobId job) {
  try {
    for (InputPiece piece{job};; piece.offset += piece.data.size()) {
      piece.data = read_input_piece();
      while (!client.offer_input(piece)) continue;
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "srun: error: {}\n", error.what());
    ::kill(::getpid(), SIGTERM);
  }
}

/// A process that cancels the job if this one dies: see jobclient/commands/companions.h.
pid_t start_companion(const JobClient& client, JobId job, const Pipe& lifeline) {
  const Descriptor null = open_file("/dev/null", O_WRONLY);
  const Words words{"muster-guard",
                    "kill",
                    std::to_string(raw(client.get_cluster_status().store)),
                    std::to_string(raw(job)),
                    "",
                    "",
                    ""};
  return spawn_process("/proc/self/exe", c_strings(words),
                       {.streams = {lifeline.read.get(), null.get(), null.get()},
                        .group = ChildSetup::Group::own_session,
                        .reset_inherited = true});
}

int exit_code_of_job(Cluster& cluster, JobId id) {
  const Job job = find_jobs(cluster, {.ids = {{id}}}).at(0);
  if (job.state == JobState::completed) return 0;
  const bool is_commands_own =
      job.state == JobState::failed && job.attempt && job.attempt->exit_code > 0;
  if (is_commands_own) return *job.attempt->exit_code;
  const std::string cause =
      job.attempt ? jobclient::describe_end(*job.attempt) : job.status->reason;
  fmt::print(stderr, "srun: error: job {} {}{}{}\n", raw(id), state_name(job.state),
             cause.empty() ? "" : ": ", printable(cause));
  if (!job.attempt) return EXIT_FAILURE;
  if (job.attempt->signal) return 128 + parse_signal(*job.attempt->signal);
  return std::max(job.attempt->exit_code.value_or(0), EXIT_FAILURE);
}

int run_own_job(Call& call) {
  const std::string input = call.options.text("input");
  const bool passes_input = (input == "all" || is_all_digits(input)) && has_input();
  jobclient::JobDraft draft = draft_of(job_around_step(call.options, call.operands, passes_input),
                                       jobclient::Submitter::this_process(), call.cluster);
  if (call.options.has("test-only")) return 0;
  JobClient& client = call.cluster.client();
  jobclient::JobGuard guard{client, call.console, kill_wait};
  const JobId id =
      guard.start([&] { return submit_draft(std::move(draft), call.cluster, "srun"); });
  const Pipe lifeline = make_pipe();
  const pid_t companion = start_companion(client, id, lifeline);
  std::signal(SIGTTIN, SIG_IGN);
  if (passes_input) std::thread{pass_input, std::ref(client), id}.detach();

  // From here on the client must outlive that thread, so the program ends without destroying it.
  int status = EXIT_FAILURE;
  try {
    const jobclient::OutputPlan plan{
        client, call.console, id, {{Stream::out, Stream::out}, {Stream::err, Stream::err}},
        false,  /*live=*/true};
    jobclient::JobWatcher watcher{client, call.console, id, {}};
    print_in_order(plan, watcher, std::nullopt);
    if (companion > 0) ::kill(companion, SIGKILL);
    call.console.flush();
    status = exit_code_of_job(call.cluster, id);
  } catch (const jobclient::OutputClosed&) {
    status = 128 + SIGPIPE;
  } catch (const std::exception& error) {
    fmt::print(stderr, "srun: error: {}\n", printable(error.what()));
  }
  const auto interrupted = guard.exit_code();
  std::_Exit(interrupted ? static_cast<int>(*interrupted) : status);
}

int srun(Call& call) {
  const Options& given = call.options;
  if (call.operands.empty()) throw UsageError("No command given to execute");
  const std::optional<Allocation> job = Allocation::of_this_process();
  given.use("jobid", [&job](const std::string& id) {
    if (!is_one_of(id,
                   {environment_variable("SLURM_JOB_ID"), environment_variable("MUSTER_JOB")}) ||
        !job)
      throw UsageError("a step can only be started from inside its job");
  });
  if (!job) return run_own_job(call);
  // A thread may still wait for input.
  std::_Exit(run_step(given, call.operands, *job));
}

}  // namespace

Command srun_command() { return {srun_flags(), Operands::end_options, "COMMAND...", srun}; }

}  // namespace muster::slurm
