#include "jobclient/slurm/jobs.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "common/os/signals.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "jobclient/slurm/file_names.h"
#include "jobclient/slurm/notes.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

using StateWords = std::pair<std::string_view, std::string_view>;

/// Those of JobState, in its order, and then those that no job of ours has.
constexpr std::array<StateWords, 24> state_words{
    {{"PENDING", "PD"},      {"RUNNING", "R"},         {"COMPLETING", "CG"},
     {"COMPLETED", "CD"},    {"CANCELLED", "CA"},      {"FAILED", "F"},
     {"TIMEOUT", "TO"},      {"OUT_OF_MEMORY", "OOM"}, {"NODE_FAIL", "NF"},
     {"BOOT_FAIL", "BF"},    {"CONFIGURING", "CF"},    {"DEADLINE", "DL"},
     {"PREEMPTED", "PR"},    {"REQUEUED", "RQ"},       {"REQUEUE_FED", "RF"},
     {"REQUEUE_HOLD", "RH"}, {"RESIZING", "RS"},       {"RESV_DEL_HOLD", "RD"},
     {"REVOKED", "RV"},      {"SIGNALING", "SI"},      {"SPECIAL_EXIT", "SE"},
     {"STAGE_OUT", "SO"},    {"STOPPED", "ST"},        {"SUSPENDED", "S"}}};

}  // namespace

std::string_view state_name(JobState state) {
  return state_words.at(static_cast<std::size_t>(state)).first;
}
std::string_view state_code(JobState state) {
  return state_words.at(static_cast<std::size_t>(state)).second;
}

std::set<JobState> parse_states(const Words& words) {
  std::set<JobState> states;
  for (const std::string& word : words) {
    bool is_known = false;
    for (std::size_t place = 0; place < state_words.size(); ++place) {
      const auto [name, code] = state_words.at(place);
      if (!is_one_of(lower_case(word), {"all", lower_case(name), lower_case(code)})) continue;
      is_known = true;
      if (place <= static_cast<std::size_t>(JobState::node_fail))
        states.insert(static_cast<JobState>(place));
    }
    if (!is_known) throw UsageError("Invalid job state specified: " + printable(word));
  }
  return states;
}

bool Job::in_array() const { return status->tasks.total != 1 || !note("array", "").empty(); }

std::string Job::id() const {
  if (!in_array()) return std::to_string(raw(status->id));
  return fmt::format(fmt::runtime(is_group() ? "{}_[{}]" : "{}_{}"), raw(status->id), index());
}

std::string Job::number() const {
  const bool is_element = in_array() && !is_group();
  return std::to_string(is_element ? element_number(status->id, indices[0].first)
                                   : raw(status->id));
}

std::string Job::index() const {
  if (!in_array()) return "N/A";
  const std::optional<std::uint64_t> at_once = status->options.max_running;
  return ranges_text(indices) + (is_group() && at_once ? fmt::format("%{}", *at_once) : "");
}

std::string Job::name() const { return note("name", status->name); }

std::string Job::partition() const { return partition_of(status->options); }

std::string Job::note(std::string_view key, std::string_view otherwise) const {
  return note_of(status->options, key, otherwise);
}

std::string Job::reason() const {
  const JobOptions& options = status->options;
  if (state == JobState::failed)
    return attempt && attempt->exit_code ? "NonZeroExitCode" : "JobLaunchFailure";
  if (state == JobState::timeout) return "TimeLimit";
  if (state == JobState::out_of_memory) return "OutOfMemory";
  if (state == JobState::node_fail) return "NodeDown";
  if (state == JobState::cancelled && status->tasks.skipped > 0 && !attempt)
    return "DependencyNeverSatisfied";
  if (state != JobState::pending) return "None";
  if (options.hold) return "JobHeldUser";
  if (status->awaits_jobs) return "Dependency";
  if (options.begin > now().wall) return "BeginTime";
  return options.max_running && status->tasks.running >= *options.max_running ? "JobArrayTaskLimit"
                                                                              : "Resources";
}

std::string Job::exit_code() const {
  if (!attempt || !has_ended()) return "0:0";
  if (attempt->signal) return fmt::format("0:{}", parse_signal(*attempt->signal));
  const int code = attempt->exit_code.value_or(0);
  return fmt::format("{}:0", code == 0 && state == JobState::failed ? 1 : code);
}

std::string Job::path(std::string_view stream, const std::string& login) const {
  const std::string pattern = note(stream, stream == "error" ? note("output", "") : "");
  if (pattern.empty()) return stream == "input" ? "/dev/null" : "(null)";
  const std::map<char, std::string> values{
      {'A', std::to_string(raw(status->id))},
      {'a', in_array() && !is_group() ? index() : no_array_index},
      {'j', number()},
      {'J', number()},
      {'N', attempt ? attempt->tracker : "%N"},
      {'n', "0"},
      {'s', "batch"},
      {'t', "0"},
      {'u', login},
      {'x', name()}};
  return std::filesystem::path{note("chdir", "")} /
         fill_pattern(pattern, [&values](char letter, std::size_t digits) {
           return with_digits(values.at(letter), digits);
         });
}

Words Job::nodes() const {
  if (!attempt) return {};
  Words names = attempt->other_nodes;
  names.insert(names.begin(), attempt->tracker);
  return names;
}

std::string Job::resources() const {
  const Resources& each = status->options.resources;
  std::string text = fmt::format("cpu={}", cpus());
  if (each.memory > 0) text += ",mem=" + memory_text(each.memory * node_count());
  text += fmt::format(",node={}", node_count());
  for (const auto& [name, count] : each.named)
    text += fmt::format(",gres/{}={}", name, count * node_count());
  return text;
}

std::optional<Timestamp> Job::start() const {
  return attempt ? std::optional(attempt->started) : std::nullopt;
}

std::optional<Timestamp> Job::end() const {
  if (!has_ended()) return std::nullopt;
  return attempt ? attempt->started + attempt->elapsed : status->ended;
}

std::optional<Timestamp> Job::latest_end() const {
  const std::optional<Duration> limit = status->options.time_limit;
  return !has_ended() && attempt && limit ? attempt->started + *limit : end();
}

}  // namespace muster::slurm
