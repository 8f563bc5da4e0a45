#include "jobtracker/alloc/slurm.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>
#include <unistd.h>

#include "common/command/variables.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::jobtracker {
namespace {

struct SbatchOption {
  std::string_view name;
  char letter = '\0';
  std::string_view refusal;  ///< Why a queue may not use it; empty if it may.
};

constexpr std::string_view one_job = "each allocation is one job on one node; use --max for more";
constexpr std::string_view no_job = "it keeps sbatch from submitting a tasktracker and returning";

/// The options that the jobtracker reads or refuses. sbatch accepts any prefix of a name, so a name
/// must come before those that it is a prefix of.
constexpr std::array sbatch_options{
    SbatchOption{"time", 't'},
    SbatchOption{"cpus-per-task", 'c'},
    SbatchOption{"mem"},
    SbatchOption{"nodes", 'N'},
    SbatchOption{"ntasks", 'n'},
    SbatchOption{"ntasks-per-node"},
    SbatchOption{"ntasks-per-gpu"},
    SbatchOption{"mincpus"},
    SbatchOption{"exclusive"},
    SbatchOption{"gres"},
    SbatchOption{"gpus", 'G'},
    SbatchOption{"gpus-per-node"},
    SbatchOption{"gpus-per-task"},
    SbatchOption{"gpus-per-socket"},
    SbatchOption{"tres-per-task"},
    SbatchOption{"job-name", 'J', "the jobtracker finds its allocations by a name of its own"},
    SbatchOption{"clusters", 'M', "allocations must be on the jobtracker's own Slurm cluster"},
    SbatchOption{"time-min", '\0', "a tasktracker must know how long it has; use --time-limit"},
    SbatchOption{"uid", '\0', "the jobtracker finds its allocations among its own OS user's"},
    SbatchOption{"requeue", '\0', "the jobtracker itself replaces an allocation that has ended"},
    SbatchOption{"array", 'a', one_job},
    SbatchOption{"wrap", '\0', "the jobtracker writes the script; add to it with --setup"},
    SbatchOption{"wait", 'W', no_job},
    SbatchOption{"test-only", '\0', no_job},
    SbatchOption{"quiet", 'Q', "the jobtracker needs the job id that sbatch prints"},
};

/// sbatch also takes these options from variables, such as SBATCH_GPUS_PER_NODE.
constexpr std::array<std::pair<const char*, std::string_view>, 7> sbatch_variables{
    {{"SBATCH_EXCLUSIVE", "exclusive"},
     {"SBATCH_GRES", "gres"},
     {"SBATCH_GPUS", "gpus"},
     {"SBATCH_GPUS_PER_NODE", "gpus-per-node"},
     {"SBATCH_GPUS_PER_TASK", "gpus-per-task"},
     {"SBATCH_GPUS_PER_SOCKET", "gpus-per-socket"},
     {"SBATCH_TRES_PER_TASK", "tres-per-task"}}};

/// Options after which sbatch would take a word for a script, to run in place of ours.
constexpr std::array<std::string_view, 18> take_no_next_word{
    "contiguous", "exclusive",  "get-user-env",  "hold",          "ignore-pbs", "nice",
    "no-kill",    "no-requeue", "overcommit",    "oversubscribe", "parsable",   "propagate",
    "reboot",     "spread-job", "use-min-nodes", "verbose",       "help",       "usage"};
/// These have no value, so another option may follow in the same word: -vc8.
constexpr std::string_view lone_letters = "hHOsvV";

struct OptionWord {
  const SbatchOption* option = nullptr;  ///< Null unless it is in `sbatch_options`.
  std::optional<std::string> value;      ///< Empty if the value may be the next word.
};

OptionWord read_option_word(std::string_view word) {
  const auto find = [](const auto& matches) {
    const auto* option = std::ranges::find_if(sbatch_options, matches);
    return option == sbatch_options.end() ? nullptr : option;
  };
  if (word.starts_with("--")) {
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string_view name = word.substr(2, equals - 2);
    OptionWord read{find([name](const SbatchOption& each) { return each.name.starts_with(name); })};
    if (equals < word.size()) return {read.option, std::string(word.substr(equals + 1))};
    if (std::ranges::count(take_no_next_word, name) > 0) read.value = "";
    return read;
  }
  const std::size_t at = word.find_first_not_of(lone_letters, 1);
  if (at == std::string_view::npos) return {nullptr, ""};
  OptionWord read{find([&](const SbatchOption& each) { return each.letter == word[at]; })};
  if (at + 1 < word.size() || word[at] == 'k') read.value = word.substr(at + 1);
  return read;
}

/// The values of `sbatch_options`, by their full names.
std::map<std::string_view, std::string> read_sbatch_options(const std::vector<std::string>& words) {
  std::map<std::string_view, std::string> values;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == ":") throw UsageError(fmt::format("sbatch's ':' is not allowed: {}", one_job));
    if (word->size() < 2 || !word->starts_with('-') || *word == "--") {
      throw UsageError(fmt::format(
          "{} is not an option of sbatch; the jobtracker writes the script", quote(*word)));
    }
    OptionWord read = read_option_word(*word);
    // An unknown option may take no value, so a next word that looks like an option is one.
    if (!read.value && word + 1 != words.end() && !word[1].starts_with('-') && word[1] != ":") {
      read.value = *++word;
    }
    if (read.option == nullptr) continue;
    if (!read.option->refusal.empty()) {
      throw UsageError(
          fmt::format("sbatch's --{} is not allowed: {}", read.option->name, read.option->refusal));
    }
    values[read.option->name] = read.value.value_or("");
  }
  return values;
}

/// MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]].
Duration parse_slurm_time(const std::string& text) {
  if (text.find_first_of("123456789") == std::string::npos) {
    throw UsageError(quote(text) + " sets no limit, and an allocation needs one, such as 4:00:00");
  }
  constexpr std::array<std::int64_t, 4> seconds_in{86400, 3600, 60, 1};
  const auto colons = std::ranges::count(text, ':');
  std::size_t unit = text.find('-') != std::string::npos ? 0 : colons == 2 ? 1 : 2;
  std::string fields = text;
  std::ranges::replace(fields, '-', ':');
  std::istringstream stream{fields};
  std::chrono::seconds total{};
  for (std::string field; std::getline(stream, field, ':'); ++unit) {
    if (unit == seconds_in.size()) throw UsageError(quote(text) + " is not a time");
    total += std::chrono::seconds{parse_integer(field, 0, 1'000'000) * seconds_in.at(unit)};
  }
  return total;
}

bool is_job_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Variables that would filter a listing, or be mistaken for what a new allocation was granted.
bool misleads_slurm(std::string_view name) {
  // These tell Slurm's commands where the cluster is, who calls, and what the user prefers.
  if (matches_any(name, {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_SACK_*",
                         "SLURM_HINT", "SLURM_UMASK", "SLURM_DEBUG_FLAGS"})) {
    return false;
  }
  return describes_gpus(name) ||
         matches_any(name, {"SLURM_*", "SQUEUE_*", "SCANCEL_*", "SBATCH_ARRAY_INX",
                            "SBATCH_CLUSTERS", "SBATCH_WAIT"});
}

/// The state on one line of squeue. In a federation a job has a line for each cluster that knows
/// it, and the phase listed last here wins. A revoked job was started by another cluster, so it
/// counts as running if that cluster has no line.
enum class JobPhase : std::uint8_t { revoked, ended, ending, pending, running };

JobPhase phase_of(std::string_view state) {
  if (state == "RV") return JobPhase::revoked;
  if (matches_any(state, {"BF", "CA", "CD", "DL", "F", "NF", "OOM", "PR", "TO"})) {
    return JobPhase::ended;
  }
  if (matches_any(state, {"CG", "SO"})) return JobPhase::ending;
  if (matches_any(state, {"PD", "RD", "RF", "RH", "RQ", "SE"})) return JobPhase::pending;
  return JobPhase::running;
}

struct ListedJob {
  std::string id;
  JobPhase phase = JobPhase::revoked;
  std::string reason;
};

/// Parses lines of "ID STATE REASON" into one entry for each job, in their order.
std::vector<ListedJob> read_listing(const std::string& listing) {
  std::vector<ListedJob> jobs;
  std::map<std::string, std::size_t> places;
  std::istringstream lines{listing};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields{line};
    ListedJob job;
    std::string state;
    std::getline(fields >> job.id >> state >> std::ws, job.reason);
    if (!is_job_number(job.id)) continue;
    job.phase = phase_of(state);
    const auto [place, is_new] = places.emplace(job.id, jobs.size());
    if (is_new) {
      jobs.push_back(std::move(job));
    } else if (job.phase > jobs[place->second].phase) {
      jobs[place->second] = std::move(job);
    }
  }
  return jobs;
}

}  // namespace

void Slurm::check_installed() const {
  for (const char* program : {"sbatch", "squeue", "scancel"}) Programs::find(program);
}

Grant Slurm::read_arguments(const std::vector<std::string>& arguments) const {
  auto values = read_sbatch_options(arguments);
  for (const auto& [variable, option] : sbatch_variables) {
    if (const char* value = std::getenv(variable)) values.try_emplace(option, value);
  }
  Grant grant{.gpus = 0};
  for (const auto& [name, value] : values) {
    try {
      if (name == "time") grant.time_limit = parse_slurm_time(value);
      if (name == "cpus-per-task") grant.cpus = parse_integer(value, 1, limits::cpus);
      if (name == "mem") grant.memory = parse_size(is_job_number(value) ? value + "M" : value);
      if (name == "nodes" && value != "1" && value != "1-1") throw UsageError(std::string(one_job));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("sbatch's --{}: {}", name, error.what()));
    }
    if (name.find("gpu") != name.npos || name == "gres" || name == "exclusive" ||
        (name == "tres-per-task" && value.find("gres") != value.npos)) {
      grant.gpus.reset();
    }
  }
  if (grant.memory == 0U) grant.memory.reset();  // All that the node has.
  for (const char* more : {"ntasks", "ntasks-per-node", "ntasks-per-gpu", "mincpus", "exclusive"}) {
    if (values.contains(more)) grant.cpus.reset();
  }
  return grant;
}

std::string Slurm::submit(const Order& order) {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(order.time_limit).count();
  std::vector<std::string> words{"sbatch",
                                 "--parsable",
                                 "--nodes=1",
                                 "--output=/dev/null",
                                 "--no-requeue",
                                 "--job-name=" + order.tag,
                                 fmt::format("--time={}", minutes)};
  words.insert(words.end(), order.arguments.begin(), order.arguments.end());
  const std::string output = programs_.run({std::move(words), order.script, misleads_slurm});

  // "ID" or "ID;CLUSTER", among whatever a site's wrapper prints.
  std::istringstream lines{output};
  for (std::string line; std::getline(lines, line);) {
    if (std::string id = line.substr(0, line.find(';')); is_job_number(id)) return id;
  }
  throw std::runtime_error("sbatch printed no job id, but " + quote(output));
}

// Lists by name, because asking for the id of a job that Slurm has forgotten is an error.
std::vector<AllocationStatus> Slurm::list(const std::string& tag) {
  const std::string listing =
      programs_.run({.words = {"squeue", "--noheader", "--all", "--federation", "--sibling",
                               "--states=all", "--sort=i", "--format=%A %t %r", "--name=" + tag,
                               fmt::format("--user={}", ::getuid())},
                     .hides = misleads_slurm});
  std::vector<AllocationStatus> allocations;
  for (const auto& [id, phase, reason] : read_listing(listing)) {
    if (phase == JobPhase::pending) {
      allocations.push_back({id, AllocationState::pending, reason == "None" ? "" : reason});
    } else if (phase != JobPhase::ended) {
      allocations.push_back(
          {id, phase == JobPhase::ending ? AllocationState::ending : AllocationState::running});
    }
  }
  return allocations;
}

void Slurm::cancel(const std::vector<std::string>& ids, bool only_pending) {
  std::vector<std::string> words{"scancel", "--quiet"};
  if (only_pending) words.emplace_back("--state=PENDING");
  words.insert(words.end(), ids.begin(), ids.end());
  programs_.run({.words = std::move(words), .hides = misleads_slurm});
}

}  // namespace muster::jobtracker
