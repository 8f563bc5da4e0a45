#include "jobclient/slurm/step.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <numeric>

#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/command/shell_command.h"
#include "common/command/variables.h"
#include "common/os/host.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/library/task_link.h"
#include "jobclient/slurm/file_names.h"
#include "jobclient/slurm/job_ids.h"
#include "jobclient/slurm/launcher.h"
#include "jobclient/slurm/mpi_check.h"
#include "jobclient/slurm/step_processes.h"
#include "jobclient/slurm/step_room.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

/// Narrows a list of GPUs to those at the places that follow.
constexpr const char* keep_gpus =
    R"(for muster_list in CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES; do
  IFS=, read -ra muster_all <<<"${{!muster_list}}"
  muster_kept=
  for muster_place in {}; do muster_kept+=,${{muster_all[muster_place]}}; done
  ((${{#muster_all[@]}} == 0)) || export "$muster_list=${{muster_kept#,}}"
done
)";

/// As Slurm does, it also finds a program in the working folder.
constexpr const char* become_command =
    R"(if [[ $1 != */* && -f $1 && -x $1 ]] && ! type -P -- "$1" >/dev/null; then set -- "./$1" "${@:2}"; fi
exec -- "$@")";

class StepBuilder {
 public:
  StepBuilder(const Options& given, const Words& command, const Allocation& job,
              const StepPlan& plan, const StepRoom& room)
      : given_(given),
        command_(command),
        job_(job),
        plan_(plan),
        room_(room),
        shared_code_(shared_code()) {}

  std::vector<StepProcess> processes() {
    std::vector<StepProcess> all;
    for (std::uint32_t node = 0; node < plan_.layout.nodes; ++node) {
      const auto first = static_cast<std::uint32_t>(all.size());
      for (std::uint32_t local = 0; local < plan_.layout.tasks_on(node); ++local)
        all.push_back(process({node, first, local}));
    }
    return all;
  }

 private:
  struct Place {
    std::uint32_t node = 0;        ///< Among the step's.
    std::uint32_t first_task = 0;  ///< On that node.
    std::uint32_t local = 0;

    std::uint32_t task() const { return first_task + local; }
  };

  const std::string& name_of(std::uint32_t node) const {
    return job_.nodes[room_.nodes()[node].rank];
  }

  /// The job's variables are set anew, since another node has only those of its tasktracker.
  std::string shared_code() const {
    const Layout& layout = plan_.layout;
    Words credentials;
    std::string code = R"(export TMPDIR="${TMPDIR:-/tmp}")";
    for (char** entry = environ; *entry != nullptr && !job_.script.empty(); ++entry) {
      const std::string_view name = variable_name(*entry);
      if (!describes_machine(name)) credentials.emplace_back(name);
      if (describes_machine(name) && name.starts_with("SLURM_")) code += ' ' + shell_quote(*entry);
    }
    code.insert(0, unset_slurm_variables(credentials));
    if (job_.script.empty())
      code += " SLURM_JOB_ID=$MUSTER_JOB SLURM_JOB_NODELIST=" +
              shell_quote(fmt::format("{}", fmt::join(job_.nodes, ",")));
    Words nodes;
    for (std::uint32_t node = 0; node < layout.nodes; ++node) nodes.push_back(name_of(node));
    code += fmt::format(
        " SLURM_{{STEP_ID,STEPID}}={} SLURM_{{NTASKS,NPROCS,STEP_NUM_TASKS}}={} "
        "SLURM_{{NNODES,STEP_NUM_NODES}}={}"
        " SLURM_{{,STEP_}}TASKS_PER_NODE={} SLURM_STEP_NODELIST={} SLURM_TASK_PID=$$",
        room_.step_id(), layout.tasks, layout.nodes, shell_quote(layout.tasks_per_node_text()),
        shell_quote(fmt::format("{}", fmt::join(nodes, ","))));
    if (given_.has("cpus-per-task"))
      code += fmt::format(" SLURM_CPUS_PER_TASK={}", layout.cpus_per_task);
    // If all have one value, it is Muster's.
    const auto is_as_first = [](const char* name) {
      return environment_variable(name) == environment_variable(thread_variables[0]);
    };
    if ((given_.has("cpus-per-task") || layout.tasks > 1) &&
        std::ranges::all_of(thread_variables, is_as_first))
      code += fmt::format(" {{{}}}={}", fmt::join(thread_variables, ","), layout.cpus_per_task);
    for (const std::string& setting : Exports{given_}.settings) code += ' ' + shell_quote(setting);
    if (given_.has("chdir"))
      code += fmt::format("\ncd -- {} || exit", shell_quote(given_.text("chdir")));
    return code + '\n';
  }

  std::string own_code(const Place& place) const {
    std::vector<std::uint32_t> tasks(plan_.layout.tasks_on(place.node));
    std::iota(tasks.begin(), tasks.end(), place.first_task);
    std::string code = fmt::format(
        "export SLURM_PROCID={} SLURM_LOCALID={} SLURM_NODEID={} SLURM_GTIDS={} "
        "SLURMD_NODENAME={}\n",
        place.task(), place.local, place.node, fmt::join(tasks, ","),
        shell_quote(name_of(place.node)));
    std::span gpus{room_.nodes()[place.node].gpus};
    if (plan_.gpus_per_task > 0)
      gpus = gpus.subspan(std::size_t{place.local} * plan_.gpus_per_task, plan_.gpus_per_task);
    return gpus.empty() ? code : code + fmt::format(fmt::runtime(keep_gpus), fmt::join(gpus, " "));
  }

  /// A descriptor of the file that the option names for that process.
  int open_output(const std::string& pattern, const Place& place) {
    const std::string id =
        environment_variable(job_.script.empty() ? "MUSTER_JOB" : "SLURM_JOB_ID");
    const std::string index = environment_variable("SLURM_ARRAY_TASK_ID");
    const std::map<char, std::string> values{{'A', environment_variable("MUSTER_JOB")},
                                             {'a', index.empty() ? no_array_index : index},
                                             {'j', id},
                                             {'J', fmt::format("{}.{}", id, room_.step_id())},
                                             {'N', name_of(place.node)},
                                             {'n', std::to_string(place.node)},
                                             {'s', std::to_string(room_.step_id())},
                                             {'t', std::to_string(place.task())},
                                             {'u', environment_variable("USER")},
                                             {'x', environment_variable("SLURM_JOB_NAME")}};
    const std::string path =
        pattern == "none" ? "/dev/null"
                          : fill_pattern(pattern, [&values](char letter, std::size_t digits) {
                              return with_digits(values.at(letter), digits);
                            });
    const bool keeps =
        given_.has("open-mode") ? appends(given_) : environment_variable("SLURM_OPEN_MODE") == "a";
    Descriptor& file = files_[path];
    if (!file)
      file = open_file(path, O_WRONLY | O_CREAT | O_APPEND | (keeps ? 0 : O_TRUNC), DEFFILEMODE);
    return file.get();
  }

  StepProcess process(const Place& place) {
    const std::uint32_t rank = room_.nodes()[place.node].rank;
    const std::string input = given_.text("input");
    StepProcess process{
        .argv = {script_shell, "-p", "-c", shared_code_ + own_code(place) + become_command, "srun"},
        .name = fmt::format("{}: task {}", printable(name_of(place.node)), place.task()),
        .output = {STDOUT_FILENO, STDERR_FILENO},
        .reads_input = input != "none" &&
                       to_number<std::uint32_t>(input).value_or(place.task()) == place.task()};
    process.argv.insert(process.argv.end(), command_.begin(), command_.end());
    if (rank != job_.here)
      process.argv.insert(process.argv.begin(), {"/proc/self/exe", "task", "exec", "--linger=0",
                                                 std::to_string(rank), "--"});
    const auto names_file = [this](const char* option) {
      return given_.has(option) && given_.text(option) != "all";
    };
    if (names_file("output")) process.output.fill(open_output(given_.text("output"), place));
    if (names_file("error")) process.output[1] = open_output(given_.text("error"), place);
    if (given_.has("label"))
      process.label =
          fmt::format("{:{}}: ", place.task(), std::to_string(plan_.layout.tasks - 1).size());
    return process;
  }

  const Options& given_;
  const Words& command_;
  const Allocation& job_;
  const StepPlan& plan_;
  const StepRoom& room_;
  const std::string shared_code_;
  std::map<std::string, Descriptor> files_;
};

StepRules rules_of_step(const Options& given, const StepPlan& plan) {
  StepRules rules{
      .time_limit = given.read("time", parse_time_limit).value_or(std::nullopt),
      .stops_at_failure = given.has("kill-on-bad-exit") && given.text("kill-on-bad-exit") != "0"};
  if (given.has("wait") && given.text("wait") != "0")
    rules.time_after_first_end = std::chrono::seconds{given.count("wait").value()};

  const std::string input = given.text("input");
  if (!is_one_of(input, {"all", "none"}) && !is_all_digits(input))
    ::dup2(open_file(input, O_RDONLY).get(), STDIN_FILENO);
  if (given.has("input-from-submitter")) {
    rules.read_input = [link = std::shared_ptr<TaskLink>{}, offset = std::uint64_t{0}]() mutable {
      if (!link) link = std::make_shared<TaskLink>();
      std::string piece = link->take_input(offset);
      offset += piece.size();
      return piece;
    };
  } else if (plan.layout.tasks > 1 && has_input()) {
    rules.read_input = read_input_piece;
  }
  return rules;
}

}  // namespace

bool has_input() {
  std::error_code other;
  return !std::filesystem::is_character_file("/proc/self/fd/0", other) ||
         std::filesystem::read_symlink("/proc/self/fd/0", other) != "/dev/null";
}

std::string read_input_piece() {
  std::string piece(limits::input_piece_bytes, '\0');
  // Whoever shares it may have made it non-blocking.
  for (pollfd input{STDIN_FILENO, POLLIN}; ::poll(&input, 1, -1) < 0;) continue;
  const ssize_t count = ::read(STDIN_FILENO, piece.data(), piece.size());
  // In the background of a shell, a terminal gives nothing.
  if (count < 0 && errno != EIO && errno != EBADF) throw_errno("read", "stdin");
  piece.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return piece;
}

int run_step(const Options& given, const Words& command, const Allocation& job) {
  // A step that waits for room has nobody to pass a warning to.
  for (const int warning : {SIGUSR1, SIGUSR2}) std::signal(warning, [](int /*signal*/) {});
  const StepPlan plan = StepPlan::of(given, job);
  if (plan.layout.tasks > 1 && given.text("mpi") != "none") {
    if (given.has("mpi"))
      throw OptionError(
          "--mpi is not supported; for an MPI program write mpirun in place of srun, else leave it "
          "out");
    refuse_mpi_program(command);
  }
  const bool is_within_step = !job.script.empty() && !environment_variable("SLURM_STEP_ID").empty();
  const StepRoom room{plan, job, given.has("overlap") || is_within_step};

  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = std::min<rlim_t>(
      descriptors.rlim_cur + rlim_t{5} * (plan.layout.tasks - 1), descriptors.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  StepBuilder builder{given, command, job, plan, room};
  return run_step_processes(builder.processes(), rules_of_step(given, plan));
}

}  // namespace muster::slurm
