#include "jobclient/slurm/submission.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/options/option_parser.h"
#include "common/os/signals.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/input/ranges.h"
#include "jobclient/slurm/job_ids.h"
#include "jobclient/slurm/launcher.h"
#include "jobclient/slurm/needs.h"
#include "jobclient/slurm/notes.h"
#include "jobclient/slurm/values.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;
using jobclient::JobDraft;
using jobclient::Submitter;

constexpr std::size_t longest_note = 4096;

std::string in_seconds(Duration duration) {
  return fmt::format("{}s", std::chrono::ceil<std::chrono::seconds>(duration).count());
}

void translate_array(const Options& given, OptionValues& native) {
  given.use("array", [&native](std::string text) {
    std::erase_if(text, [](char mark) { return mark == '[' || mark == ']'; });
    const std::string ranges = text.substr(0, text.find('%'));
    if (jobclient::parse_ranges(ranges).ranges.back().last >= element_factor)
      throw UsageError("an index has at most ten digits");
    native["array"] = {ranges};
    if (ranges == text) return;
    const std::int64_t at_once = parse_integer(text.substr(ranges.size() + 1), 0, element_factor);
    if (at_once > 0) native["max-running"] = {std::to_string(at_once)};
  });
}

void translate_order(const Options& given, OptionValues& native) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (given.has("hold")) native["hold"];
  given.use("nice", [&native](const std::string& text) {
    native["priority"] = {std::to_string(text.empty() ? -100 : -parse_integer(text, -most, most))};
  });
  given.use("priority", [&native](const std::string& text) {
    native["priority"] = {std::to_string(text == "TOP" ? most : parse_integer(text, 0, most))};
  });
}

/// `afterok:7:8,afterany:9`.
std::vector<Dependency> parse_dependencies(const std::string& text, const std::string& job_name,
                                           Cluster& cluster) {
  const std::map<std::string, DependencyKind> kinds{{"afterok", DependencyKind::after},
                                                    {"afterany", DependencyKind::after_any},
                                                    {"aftercorr", DependencyKind::after_each},
                                                    {"afternotok", DependencyKind::after_failure}};
  if (text.find('?') != text.npos)
    throw UsageError("? is not supported: a job waits for all its dependencies");
  std::vector<Dependency> all;
  DependencyKind kind = DependencyKind::after_any;
  for (const std::string& part : split(text)) {
    Words ids = split(part, ':');
    const std::string word = ids.empty() ? "" : lower_case(ids.front());
    if (word == "singleton") {
      for (const JobId job : cluster.client().find_jobs(job_name).unfinished)
        all.push_back({.kind = DependencyKind::after_any, .name = std::to_string(raw(job))});
      continue;
    }
    if (kinds.contains(word)) {
      if (ids.size() == 1) throw UsageError(quote(part) + " has no job id");
      kind = kinds.at(word);
      ids.erase(ids.begin());
    } else if (word.empty() || !is_all_digits(word.substr(0, 1))) {
      throw UsageError(quote(part) +
                       " is not supported; give afterok, afterany, afternotok or aftercorr with "
                       "job ids, or singleton");
    }
    for (const JobRef& ref : parse_job_refs(ids)) {
      if (!ref.elements.empty())
        throw UsageError("one element of an array is not supported; name the whole job");
      all.push_back({.kind = kind, .name = std::to_string(raw(ref.job))});
    }
  }
  return all;
}

/// `B:USR1@90` is for the script, and `USR1@90` for its steps.
TimeWarning parse_slurm_warning(std::string_view text, std::optional<Duration> time_limit) {
  const std::size_t colon = text.find(':');
  const bool is_for_script =
      colon != text.npos && text.substr(0, colon).find_first_of("Bb") != text.npos;
  text.remove_prefix(colon + 1);
  const std::size_t at = text.find('@');
  Duration lead =
      std::chrono::seconds{at == text.npos ? 60 : parse_integer(text.substr(at + 1), 0, 65535)};
  // At its very start a program has no handler yet.
  if (time_limit && lead >= *time_limit) lead = *time_limit / 2;
  return {signal_name(parse_signal(text.substr(0, at))), std::max<Duration>(lead, 1s),
          is_for_script ? "" : step_program};
}

void export_variables(const Exports& exports, const Submitter& submitter, Program& program) {
  Words entries = exports.settings;
  for (const std::string& name : exports.names) {
    if (const auto value = submitter.variable(name))
      entries.push_back(fmt::format("{}={}", name, *value));
  }
  for (std::string& entry : entries) {
    std::erase_if(program.env, [&entry](const std::string& old) {
      return variable_name(old) == variable_name(entry);
    });
    program.env.push_back(std::move(entry));
  }
}

/// An error in an option of a #MUSTER line names that line.
JobDraft make_native_job(const ScriptJob& job, const OptionValues& native,
                         const Submitter& submitter) {
  Words words{job.script.name};
  std::ranges::replace(words.front(), '{', '_');
  words.insert(words.end(), job.native_words.begin(), job.native_words.end());
  try {
    return jobclient::make_job(native, words, submitter, /*shares_env=*/false, job.script.text);
  } catch (const UsageError& error) {
    const std::string_view message = error.what();
    for (const auto& [name, origin] : job.origins) {
      if (message.starts_with("--" + name + ':')) throw UsageError(origin + error.what());
    }
    throw;
  }
}

void take_notes(const ScriptJob& job, const JobFacts& facts, JobSpec& spec) {
  const auto note = [&spec](std::string_view key, const std::string& text) {
    if (!text.empty()) spec.options.notes[note_key(key)] = text.substr(0, longest_note);
  };
  for (const char* key : {"account", "array", "comment", "constraint", "cpus-per-task",
                          "dependency", "error", "input", "partition", "qos", "wckey"})
    note(key, job.options.text(key));
  if (facts.layout.tasks > 1) note("ntasks", std::to_string(facts.layout.tasks));
  if (facts.name != spec.name) note("name", facts.name);
  note("nodelist", job.options.text(job.options.has("nodefile") ? "nodefile" : "nodelist"));
  note("output", facts.output);
  note("chdir", spec.program.cwd);
  note("command", job.options.has("wrap") ? job.options.text("wrap") : job.script.name);
}

}  // namespace

Exports::Exports(const Options& given) : all(!given.has("export")) {
  std::string rest = given.text("export");
  while (!rest.empty()) {
    // A value in quotes may hold commas.
    const std::size_t mark = rest.find_first_of(",'\"");
    const std::size_t closed =
        mark != rest.npos && rest[mark] != ',' ? rest.find(rest[mark], mark + 1) : mark;
    const std::string entry = rest.substr(0, rest.find(',', closed == rest.npos ? mark : closed));
    rest.erase(0, entry.size() + 1);
    all |= lower_case(entry) == "all";
    if (is_one_of(lower_case(entry), {"", "all", "none", "nil"})) continue;
    (entry.find('=') == entry.npos ? names : settings).push_back(entry);
  }
}

JobDraft draft_of(ScriptJob job, const Submitter& submitter, Cluster& cluster) {
  const Options& given = job.options;
  const Exports exports{given};
  JobFacts facts{.name = given.has("job-name") ? given.text("job-name") : job.script.name,
                 .output = given.has("output") ? given.text("output") : job.default_output,
                 .submit_folder = submitter.cwd};
  OptionValues native{{"name", {muster_name(facts.name)}}, {"linger", {"0"}}};
  facts.layout = translate_needs(given, cluster, native);
  translate_array(given, native);
  translate_order(given, native);
  if (const auto limit = given.read("time", parse_time_limit); limit && *limit)
    native["time-limit"] = {in_seconds(**limit)};
  if (given.has("no-requeue")) native["max-lost"] = {"0"};
  if (!exports.all) native["export"] = {"none"};
  for (const auto& [name, values] : job.native) native[name] = values;

  JobDraft draft = make_native_job(job, native, submitter);
  JobSpec& spec = draft.job.spec;
  if (job.native.contains("name")) facts.name = spec.name;
  if (job.native.contains("nodes")) {
    facts.layout.tasks = facts.layout.tasks_on(0) * spec.options.nodes;
    facts.layout.nodes = spec.options.nodes;
  }
  spec.options.all_cpus |=
      given.has("exclusive") && given.text("exclusive").empty() && !job.native.contains("cpus");
  if (given.has("chdir") && !job.native.contains("cwd")) {
    spec.program.cwd = std::filesystem::path{submitter.cwd} / given.text("chdir");
    spec.program.resolved_cwd.clear();
  }
  given.use("dependency", [&](const std::string& text) {
    std::ranges::move(parse_dependencies(text, spec.name, cluster),
                      std::back_inserter(spec.dependencies));
  });
  given.use("begin", [&spec](const std::string& text) {
    if (!spec.options.begin) spec.options.begin = parse_moment(text, now().wall, Day::next);
  });
  given.use("signal", [&](const std::string& text) {
    if (!spec.options.warning)
      spec.options.warning = parse_slurm_warning(text, spec.options.time_limit);
  });
  if (job.native.contains("stdout") || job.native.contains("log")) facts.output.clear();
  export_variables(exports, submitter, spec.program);
  take_notes(job, facts, spec);
  add_launcher(spec, job, facts);
  check_job(spec);
  return draft;
}

JobId submit_draft(JobDraft draft, Cluster& cluster, std::string_view command) {
  for (Dependency& dependency : draft.job.spec.dependencies)
    dependency.job = JobId{to_number<std::uint64_t>(std::exchange(dependency.name, {})).value()};
  const SubmittedJob job = cluster.client().submit_job(std::move(draft.job));
  if (!job.warning.empty())
    fmt::print(stderr, "{}: warning: {}\n", command, printable(job.warning));
  return job.id;
}

JobDraft draft_of_native_script(const std::string& path, const OptionValues& typed, Words words,
                                const Submitter& submitter, Cluster& cluster) {
  ScriptJob job{.script = BatchScript::read(path), .native_words = std::move(words)};
  job.options = job.script.options();
  const std::vector<Option>& table = jobclient::job_option_table();
  for (const auto& [line, origin] : job.script.directives("#MUSTER")) {
    ParsedWords parsed;
    try {
      parsed = parse_options(line, table, {}).value();
      if (!parsed.rest.empty())
        throw UsageError(quote(parsed.rest.front()) + " is not an option of a job");
    } catch (const UsageError& error) {
      throw UsageError(origin + error.what());
    }
    for (const auto& [name, values] : parsed.options) {
      const Option& option = *std::ranges::find(table, name, &Option::name);
      Words& all = job.native[name];
      if (!option.repeatable) all.clear();
      if (!option.is_flag()) all.insert(all.end(), values.begin(), values.end());
      job.origins[name] = origin;
    }
  }
  for (const auto& [name, values] : typed) {
    job.native[name] = values;
    job.origins.erase(name);
  }
  if (job.native.contains("shell"))
    throw UsageError("--script and --shell both give the command; keep one");
  // Only Slurm's scripts count on what they leave behind being killed at once.
  if (job.script.directives("#SBATCH").empty())
    job.native.try_emplace("linger", Words{in_seconds(default_linger)});
  return draft_of(std::move(job), submitter, cluster);
}

}  // namespace muster::slurm
