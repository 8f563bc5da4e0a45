#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/input/environment.h"
#include "jobclient/input/job_input.h"
#include "jobclient/input/output_check.h"
#include "jobclient/input/pairing.h"
#include "jobclient/input/sources/json_value.h"
#include "jobclient/input/sources/source_file.h"

namespace muster::jobclient {
namespace {

using JsonKind = JsonValue::Kind;

/// `Max_Running` is `max-running`.
std::string option_name(std::string_view key) {
  auto name = lower_case(trim(key));
  std::ranges::replace(name, '_', '-');
  return name;
}

const Option& find_option(std::string_view name) {
  const auto& table = job_option_table();
  const auto found = std::ranges::find(table, name, &Option::name);
  if (found != table.end()) return *found;
  std::string known = "command";
  for (const auto& option : table) known.append(", ").append(option.name);
  throw UsageError("no such key; a job can have " + known);
}

std::string single_value(const JsonValue& value) {
  if (value.is_scalar() && value.kind != JsonKind::null) return value.text;
  throw UsageError("expected a string or a number, not " + quote(value.as_text()));
}

/// One value, a list of them, or an object such as `{"gpu": 1}` whose pairs `joint` joins.
std::vector<std::string> repeated_values(const JsonValue& value, char joint) {
  if (value.is_scalar()) return {value.text};
  std::vector<std::string> values;
  for (std::size_t i = 0; i < value.members.size(); ++i) {
    const auto prefix = value.kind == JsonKind::object ? value.keys[i] + joint : "";
    values.push_back(prefix + single_value(value.members[i]));
  }
  return values;
}

void set_option(OptionValues& options, const std::string& name, const JsonValue& value) {
  const auto& option = find_option(name);
  if (value.kind == JsonKind::null) return;
  if (option.repeatable) {
    // A job's variables lie over those of the command line, and do not replace them all.
    if (name != "env") options[name].clear();
    std::ranges::move(repeated_values(value, name == "resource" ? ':' : '='),
                      std::back_inserter(options[name]));
  } else if (!option.is_flag()) {
    auto text = single_value(value);
    // Programs that write JSON often spell a whole number 2.0.
    if (value.kind == JsonKind::number && text.ends_with(".0")) text.resize(text.size() - 2);
    options[name] = {text};
  } else if (lower_case(value.text) == "true") {
    options[name] = {};
  } else if (lower_case(value.text) == "false") {
    options.erase(name);
  } else {
    throw UsageError("expected true or false, not " + quote(value.as_text()));
  }
}

std::vector<std::string> command_of(const JsonValue& value) {
  if (value.kind == JsonKind::null) return {};
  if (value.kind == JsonKind::array) return repeated_values(value, ' ');
  throw UsageError(R"(expected a list of words, as in ["gzip", "-k"]; for a script, use "shell")");
}

JobDraft workflow_job(const SourceFile& file, const JsonValue& object, OptionValues options,
                      const Submitter& submitter) {
  if (object.kind != JsonKind::object) file.refuse(object.line, "a job must be a JSON object");
  std::vector<std::string> words;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < object.keys.size(); ++i) {
    try {
      const auto name = option_name(object.keys[i]);
      if (!seen.insert(name).second) throw UsageError("the job has this key twice");
      if (name == "command") {
        words = command_of(object.members[i]);
      } else {
        set_option(options, name, object.members[i]);
      }
    } catch (const UsageError& error) {
      file.refuse(object.members[i].line, quote(object.keys[i]) + ": " + error.what());
    }
  }
  if (!options.contains("name")) file.refuse(object.line, R"(the job has no "name")");
  try {
    std::vector<std::string> files_read;
    for (const auto* name : {"lines", "csv", "items", "stdin"}) {
      const auto found = options.find(name);
      if (found == options.end()) continue;
      if (found->second.back() == "-") {
        throw UsageError("the jobs of a workflow cannot read stdin; name a file");
      }
      files_read.push_back(
          (std::filesystem::path{submitter.cwd} / found->second.back()).lexically_normal());
    }
    if (options.contains("pipe") && !options.contains("stdin")) {
      throw UsageError(R"(the jobs of a workflow cannot read stdin; name a file with "stdin")");
    }
    JobDraft draft =
        make_job(options, words, submitter, /*shares_env=*/!options.contains("export"));
    draft.files_read = std::move(files_read);
    return draft;
  } catch (const UsageError& error) {
    file.refuse(object.line,
                fmt::format("job {}: {}", quote(options["name"].back()), error.what()));
  }
}

const std::vector<JsonValue>& job_list(const SourceFile& file, const std::vector<JsonValue>& top) {
  constexpr std::string_view shape = R"(a workflow is {"jobs": [{"name": ...}, ...]})";
  if (top.size() > 1) file.refuse(top[1].line, fmt::format("more follows the end; {}", shape));
  if (top.empty()) throw UsageError(fmt::format("{} is empty; {}", file.name, shape));
  const auto* list = &top.front();
  for (std::size_t i = 0; i < top.front().keys.size(); ++i) {
    list = &top.front().members[i];
    if (i > 0 || option_name(top.front().keys[i]) != "jobs") {
      file.refuse(list->line,
                  fmt::format("unexpected key {}; {}", quote(top.front().keys[i]), shape));
    }
  }
  if (list->kind != JsonKind::array || list->members.empty()) {
    file.refuse(list->line, fmt::format("there are no jobs; {}", shape));
  }
  if (list->members.size() > limits::workflow_jobs) {
    file.refuse(list->line, fmt::format("there are more than {} jobs", limits::workflow_jobs));
  }
  return list->members;
}

using JobsByName = std::unordered_map<std::string_view, std::size_t>;

/// A name that the file lacks is a typo, or would bind to whichever old job happens to have it.
void check_dependency_names(const JobSpec& spec, const JobsByName& by_name,
                            const OptionValues& defaults) {
  for (const Dependency& dependency : spec.dependencies) {
    const std::string& name = dependency.name;
    const auto is_default = [&name](const auto& option) {
      return (option.first.starts_with("after") || option.first == "lines-from") &&
             std::ranges::count(option.second, name) > 0;
    };
    if (by_name.contains(name) || is_all_digits(name) ||
        std::ranges::any_of(defaults, is_default)) {
      continue;
    }
    throw UsageError(
        fmt::format("job {} depends on {}, which is no job of this file; give a job outside the "
                    "file by its number",
                    quote(spec.name), quote(name)));
  }
}

/// Jobs that wait for each other in a ring, or none. A depth-first search without recursion, as a
/// chain may be as long as the workflow.
std::vector<std::size_t> find_cycle(const std::vector<JobDraft>& jobs, const JobsByName& by_name) {
  std::vector<std::size_t> followed(jobs.size());  // How many of each job's dependencies.
  std::vector<bool> on_path(jobs.size());
  for (std::size_t start = 0; start < jobs.size(); ++start) {
    for (std::vector<std::size_t> path{start}; !path.empty();) {
      const auto job = path.back();
      const auto& dependencies = jobs[job].job.spec.dependencies;
      on_path[job] = followed[job] < dependencies.size();
      if (!on_path[job]) {
        path.pop_back();
        continue;
      }
      const auto next = by_name.find(dependencies[followed[job]++].name);
      if (next == by_name.end()) continue;
      if (on_path[next->second]) return {std::ranges::find(path, next->second), path.end()};
      path.push_back(next->second);
    }
  }
  return {};
}

std::string describe_cycle(const std::vector<JobDraft>& jobs,
                           const std::vector<std::size_t>& cycle) {
  constexpr std::size_t most_shown = 10;
  std::string text = "the dependencies form a cycle: ";
  for (std::size_t i = 0; i < std::min(cycle.size(), most_shown); ++i) {
    text += quote(jobs[cycle[i]].job.spec.name) + " after ";
  }
  if (cycle.size() > most_shown) text += "... after ";
  return text + quote(jobs[cycle.front()].job.spec.name);
}

}  // namespace

WorkflowDraft read_workflow(const std::string& path, const OptionValues& defaults,
                            const Submitter& submitter) {
  if (defaults.contains("name")) {
    throw UsageError("--name cannot go with --workflow: each job has its name in the file");
  }
  const auto file = SourceFile::read_text(path);
  const auto top = parse_json_values(file);
  const auto& objects = job_list(file, top);

  // The submitter's variables travel once, for all the jobs that do not choose their own.
  OptionValues shared;
  auto each_job = defaults;
  shared.insert(each_job.extract("export"));
  WorkflowDraft workflow{.env = job_environment(shared, submitter.env)};

  auto& jobs = workflow.jobs;
  jobs.reserve(objects.size());  // So that `by_name` can refer to the names.
  JobsByName by_name;
  for (const auto& object : objects) {
    const auto& name =
        jobs.emplace_back(workflow_job(file, object, each_job, submitter)).job.spec.name;
    if (const auto [first, is_new] = by_name.emplace(name, jobs.size() - 1); !is_new) {
      file.refuse(object.line, fmt::format("the job in line {} is also named {}",
                                           objects[first->second].line, quote(name)));
    }
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    NewJob& job = jobs[i].job;
    if (job.shares_env) job.env_is_inherited = exports_all(shared);
    try {
      check_dependency_names(job.spec, by_name, defaults);
      for (const Dependency& dependency : job.spec.dependencies) {
        const auto parent = by_name.find(dependency.name);
        if (dependency.kind != DependencyKind::after_each || parent == by_name.end()) continue;
        check_pairing(jobs[i], quote(dependency.name), item_texts(jobs[parent->second]));
      }
    } catch (const UsageError& error) {
      file.refuse(objects[i].line, error.what());
    }
  }
  if (jobs.size() > 1) {
    check_one_writer(jobs);
    order_by_files(jobs);
    check_writers_take_turns(jobs);
    check_files_read_are_final(jobs);
  }
  if (const auto cycle = find_cycle(jobs, by_name); !cycle.empty()) {
    file.refuse(objects[cycle.front()].line, describe_cycle(jobs, cycle));
  }
  return workflow;
}

}  // namespace muster::jobclient
