#include "jobclient/cli/suggestions.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "common/text/spelling.h"
#include "common/text/text.h"

namespace muster::jobclient {
namespace {

/// Words of Slurm, PBS, LSF, GNU parallel, xargs, HyperQueue, Docker and kubectl.
struct Habit {
  std::string_view theirs;  ///< Separated by spaces.
  std::string_view ours;    ///< A command, or an option's name.
  std::string_view advice;  ///< If `ours` alone would mislead.
};

constexpr std::array command_habits{
    Habit{"cancel scancel qdel bkill stop abort terminate", "kill"},
    Habit{"ls ps jobs job queue squeue qstat bjobs history", "list"},
    Habit{"sbatch", "submit --script FILE"},
    Habit{"qsub bsub", "submit"},
    Habit{"sacct", "tasks"},
    Habit{"srun exec parallel", "run"},
    Habit{"show info describe inspect stat", "status"},
    Habit{"log cat output stdout bpeek", "logs"},
    Habit{"tail follow attach", "logs --follow"},
    Habit{"progress watch", "wait"},
    Habit{"sinfo nodes node workers worker hosts bhosts machines tasktrackers", "trackers"},
    Habit{"rm delete remove del purge clean prune", "forget"},
    Habit{"resubmit rerun requeue restart", "retry"},
    Habit{"pause suspend qhold", "hold"},
    Habit{"resume unhold unpause qrls", "release"},
    Habit{"update modify scontrol qalter", "set"},
    Habit{"explain", "why"},
    Habit{"download get", "fetch"},
    Habit{"cordon", "drain"},
    Habit{"uncordon", "undrain"},
    Habit{"ui web", "dashboard"},
};

// The first that the command has is suggested.
constexpr std::array option_habits{
    Habit{"--mem --mem-per-cpu --memfree", "memory"},
    Habit{"--time -t --timeout --walltime", "time-limit",
          "write --time-limit with a unit, as in 10m or 01:30:00"},
    Habit{"--cpus-per-task -c --cores --threads --ncpus", "cpus"},
    Habit{"--gres --gpu -G --gpus-per-task --gpus-per-node", "gpus"},
    Habit{"--job-name -J --jobname", "name"},
    Habit{"--output -o", "log", "write --log PATH for both streams, or --stdout PATH"},
    Habit{"--error -e", "stderr"},
    Habit{"--chdir -D --workdir --wd", "cwd"},
    Habit{"-N", "nodes"},
    Habit{"--ntasks --ntasks-per-node -n", "nodes",
          "for MPI write --nodes N --cpus N, for N copies --array 1-N, and for N items in each "
          "task --batch N"},
    Habit{"--max-args", "batch"},
    Habit{"--max-procs -P", "jobs"},
    Habit{"--nodelist -w --sshlogin -S", "on"},
    Habit{"--exclude -x", "not-on"},
    Habit{"--partition -p --queue -q --constraint -C", "require",
          "tasktrackers have labels, so write --require KEY=VALUE"},
    Habit{"--dependency -d --depend", "after"},
    Habit{"--wrap", "shell"},
    Habit{"--exclusive", "cpus", "write --cpus all"},
    Habit{"--nice", "priority"},
    Habit{"-a", "array", "write --array RANGES, or --lines FILE for a task for each line"},
    Habit{"--arg-file --each-line", "lines"},
    Habit{"--from-json", "items"},
    Habit{"--colsep --delimiter", "csv",
          "write --csv FILE, which finds the separator itself; with --no-header the cells are "
          "{1}, {2}, ..."},
    Habit{"-I --replace", "lines", "{} stands for the item without that; --lines - reads stdin"},
    Habit{"--halt --halt-on-error --max-fails", "max-failures"},
    Habit{"--retry --requeue", "retries"},
    Habit{"--line-buffer --lb --ungroup -u", "live"},
    Habit{"--transfer --transferfile --basefile", "file"},
    Habit{"--return", "collect"},
    Habit{"--test-only", "dry-run"},
    Habit{"-W", "wait"},
    Habit{"-u -A", "user"},
    Habit{"--me", "mine"},
    Habit{"-n", "name"},
    Habit{"-t --states --status --filter", "state"},
    Habit{"--failed", "state", "write --state failed"},
    Habit{"--running", "state", "write --state running"},
    Habit{"-S --starttime", "since"},
    Habit{"-a -A --all-users", "all"},
    Habit{"--bar --eta --progress", "live", "a progress bar shows by itself on a terminal"},
    Habit{"--all", "mine", "write --mine for all your jobs"},
    Habit{"-9 -KILL -SIGKILL --force -f", "grace", "write --grace 0 for SIGKILL at once"},
    Habit{"-s", "signal"},
    Habit{"-w --node --worker --host", "tracker"},
    Habit{"--err", "stderr"},
    Habit{"--output-mode --format -o", "json"},
};

bool is_habit(const Habit& habit, std::string_view typed) {
  bool found = false;
  for_each_piece(habit.theirs, ' ', [&](std::string_view word) { found |= word == typed; });
  return found;
}

std::string write_option(const Option& option) {
  return fmt::format("write --{}{}{}", option.name, option.is_flag() ? "" : " ", option.value);
}

std::string translate_option(std::string_view typed, const std::vector<Option>& options) {
  for (const Habit& habit : option_habits) {
    const auto ours = std::ranges::find(options, habit.ours, &Option::name);
    if (ours == options.end() || !is_habit(habit, typed)) continue;
    return habit.advice.empty() ? write_option(*ours) : std::string(habit.advice);
  }
  return "";
}

}  // namespace

std::string suggest_command(std::string_view typed, const std::vector<CommandGroup>& groups) {
  const auto write = [](std::string_view name) {
    return fmt::format("write `jobclient {}`", name);
  };
  for (const Habit& habit : command_habits) {
    if (is_habit(habit, typed)) return write(habit.ours);
  }
  std::vector<std::string_view> names;
  for (const CommandGroup& group : groups) {
    for (const Command& command : group.commands) {
      if (command.name.ends_with(fmt::format(" {}", typed))) return write(command.name);
      names.push_back(command.name);
    }
  }
  const std::string_view closest = closest_word(typed, names);
  return closest.empty() ? "" : write(closest);
}

std::string suggest_option(std::string_view typed, const std::vector<Option>& options) {
  typed = typed.substr(0, typed.find('='));
  if (std::string advice = translate_option(typed, options); !advice.empty()) return advice;
  std::vector<std::string_view> names(options.size());
  std::ranges::transform(options, names.begin(), &Option::name);
  const std::string_view closest =
      closest_word(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())), names);
  if (!closest.empty()) return write_option(*std::ranges::find(options, closest, &Option::name));
  return typed.starts_with("--") ? "" : translate_option(typed.substr(0, 2), options);  // -N4
}

}  // namespace muster::jobclient
