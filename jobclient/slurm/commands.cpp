#include "jobclient/slurm/commands.h"

#include <array>
#include <csignal>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/cluster/cluster_location.h"
#include "common/text/text.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;

constexpr int bad_job_option_status = 255;
/// A workflow tool takes a command that fails for a job that has failed.
constexpr Duration patience_of_programs = 2min;

constexpr std::array<std::pair<std::string_view, Command (*)()>, 7> commands{
    {{"sacct", sacct_command},
     {"sbatch", sbatch_command},
     {"scancel", scancel_command},
     {"scontrol", scontrol_command},
     {"sinfo", sinfo_command},
     {"squeue", squeue_command},
     {"srun", srun_command}}};

/// If a jobtracker has been there, a program waits for it to come back. A person is told at once.
JobClient connect_patiently() {
  try {
    return {};
  } catch (const ipc::Error& error) {
    const bool has_been_there =
        locate_cluster({}, ClusterRole::client).target.credentials.has_value();
    if (!error.retryable() || !has_been_there || ::isatty(STDERR_FILENO) != 0) throw;
  }
  return JobClient{{.connect_timeout = patience_of_programs}};
}

std::string help_of(std::string_view name, const Command& command) {
  std::string text = fmt::format(
      "Usage: {} [OPTIONS] {}\n\nThis is Muster's stand-in for Slurm's {}. Its manual, "
      "slurm-commands.md, lists what\n"
      "differs, and which of these options have no effect.\n\n",
      name, command.usage, name);
  for (const Flag& flag : command.flags) {
    if (!flag.refusal.empty()) continue;
    const char* value = flag.usage.ends_with('=')   ? "=VALUE"
                        : flag.usage.ends_with('?') ? "[=VALUE]"
                                                    : "";
    text +=
        fmt::format("  {:4}--{}{}\n", flag.letter != '\0' ? fmt::format("-{},", flag.letter) : "",
                    flag.name(), value);
  }
  return text;
}

int run_command(jobclient::Console& console, std::string_view name, const Command& command,
                Words words) {
  auto [options, operands] = parse_command_line(std::move(words), command.flags, command.operands);
  if (options.has("version")) {
    console.print(fmt::format("slurm {}\n", slurm_version));
    return 0;
  }
  if (options.has("help") || options.has("usage")) {
    console.print(help_of(name, command));
    return 0;
  }
  std::optional<JobClient> client;
  Cluster cluster{
      [&client]() -> JobClient& { return client ? *client : client.emplace(connect_patiently()); }};
  Call call{console, cluster, std::move(options), std::move(operands)};
  return command.run(call);
}

}  // namespace

std::optional<int> run_as_slurm_command(jobclient::Console& console, const std::string& program,
                                        Words words) {
  const std::string name{base_name(program)};
  const auto* const entry =
      std::ranges::find(commands, name, [](const auto& one) { return one.first; });
  if (entry == commands.end()) return std::nullopt;
  ::prctl(PR_SET_NAME, name.c_str());
  try {
    const int status = run_command(console, name, entry->second(), std::move(words));
    console.flush();
    return status;
  } catch (const jobclient::OutputClosed&) {
    return 128 + SIGPIPE;
  } catch (const std::exception& error) {
    console.report_failure({});
    fmt::print(stderr, "{}: error: {}\n", name, printable(error.what()));
    const bool is_job_option =
        dynamic_cast<const OptionError*>(&error) != nullptr && is_one_of(name, {"sbatch", "srun"});
    return is_job_option ? bad_job_option_status : EXIT_FAILURE;
  }
}

}  // namespace muster::slurm
