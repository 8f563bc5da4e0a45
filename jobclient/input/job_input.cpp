#include "jobclient/input/job_input.h"

#include <limits>

#include <fmt/format.h>

#include "common/command/placeholders.h"
#include "common/job/job_check.h"
#include "common/job/job_naming.h"
#include "common/os/system_time.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/input/batches.h"
#include "jobclient/input/blocks.h"
#include "jobclient/input/environment.h"
#include "jobclient/input/growth_input.h"
#include "jobclient/input/item_placement.h"
#include "jobclient/input/jobs_option.h"
#include "jobclient/input/needs_options.h"
#include "jobclient/input/output_check.h"
#include "jobclient/input/program_input.h"
#include "jobclient/input/ranges.h"
#include "jobclient/input/shipped_files.h"
#include "jobclient/input/sources/array_source.h"
#include "jobclient/input/sources/source_file.h"
#include "jobclient/input/submit_checks.h"
#include "jobclient/input/time_options.h"

namespace muster::jobclient {
namespace {

JobOptions scheduling_options(const OptionValues& given) {
  JobOptions options{.hold = given.contains("hold"), .speculate = given.contains("speculate")};
  const auto number = [&]<class Field>(std::string_view name, Field& field, std::int64_t least,
                                       std::int64_t most) {
    given.each(name, [&](const std::string& text) {
      field = static_cast<Field>(parse_integer(text, least, most));
    });
  };
  using Priority = std::numeric_limits<decltype(options.priority)>;
  read_needs(given, options);
  number("priority", options.priority, Priority::min(), Priority::max());
  number("max-running", options.max_running, 1, limits::task_number);
  number("max-failures", options.max_failures, 1, limits::task_number);
  number("retries", options.retries, 0, limits::retries);
  number("max-lost", options.max_lost, 0, limits::retries);
  given.each("begin", [&](const auto& text) { options.begin = parse_begin(text, now().wall); });
  given.each("signal", [&](const auto& text) { options.warning = parse_warning(text); });
  given.each("time-limit", [&](const auto& text) { options.time_limit = parse_duration(text); });
  given.each("retry-delay", [&](const auto& text) { options.retry_delay = parse_duration(text); });
  return options;
}

std::vector<Dependency> given_dependencies(const OptionValues& options) {
  std::vector<Dependency> dependencies;
  const auto add = [&](std::string_view option, DependencyKind kind) {
    options.each(option, [&](const std::string& job) {
      dependencies.push_back({.kind = kind, .name = job});
    });
  };
  add("after", DependencyKind::after);
  add("after-any", DependencyKind::after_any);
  add("after-each", DependencyKind::after_each);
  return dependencies;
}

void check_stdin_is_read_once(const OptionValues& options) {
  int readers = 0;
  for (const auto* name : {"lines", "csv", "items", "stdin"}) {
    options.each(name, [&](const std::string& path) {
      if (path == "-" && ++readers > 1) throw UsageError("stdin already supplies the items");
    });
  }
}

/// A file that all tasks share is read here and travels with the job.
void load_stdin(const OptionValues& options, JobSpec& spec) {
  if (spec.array.piped) return spec.program.stdin_path.clear();  // The blocks came from it.
  options.each("stdin", [&](const std::string& /*typed*/) {
    const std::string& path = spec.program.stdin_path;
    if (has_placeholder(PlaceholderParser{spec.array}.parse(path))) return;
    spec.program.stdin_data = SourceFile::read_bytes(path, limits::stdin_bytes).text;
    spec.program.stdin_path.clear();
  });
}

}  // namespace

JobDraft make_job(const OptionValues& given, const std::vector<std::string>& words,
                  const Submitter& submitter, bool shares_env, std::string script) {
  const auto command = CommandWords::split(words);
  JobDraft draft{{.spec = {.program = given_program(given, command.command, submitter),
                           .options = scheduling_options(given),
                           .dependencies = given_dependencies(given)},
                  .shares_env = shares_env,
                  .env_is_inherited = exports_all(given)}};
  JobSpec& spec = draft.job.spec;
  spec.program.script = std::move(script);
  if (!shares_env) spec.program.env = job_environment(given, submitter.env);
  spec.name = default_job_name(spec.program);
  given.each("name", [&](const std::string& name) {
    check_name("job", name);
    spec.name = name;
  });

  read_jobs_option(given, submitter.runs_locally, draft);

  check_stdin_is_read_once(given);
  draft.items = read_items(given, command, spec.program, submitter.first_lines);
  if (given.contains("pipe"))
    draft.items = read_blocks(given, spec.program.stdin_path, submitter.describe_part);
  spec.array = {.items = draft.items.count,
                .fields = draft.items.fields,
                .allow_empty = given.contains("allow-empty") && has_item_source(given, command),
                .piped = given.contains("pipe")};
  given.each("array", [&](const std::string& text) { spec.array = parse_ranges(text); });
  read_growth_options(given, draft);
  group_into_batches(given, spec.array, draft.items);
  refuse_foreign_syntax(spec);
  if (spec.array.piped) refuse_item_of_block(spec);
  load_stdin(given, spec);
  if (spec.program.script.empty()) {
    draft.warnings.push_back(check_batch_script(spec, submitter));
    draft.warnings.push_back(check_program_name(spec, submitter));
  }
  const bool is_table = given.contains("csv") || given.contains("items");
  const bool has_words =
      !command.groups.empty() || given.contains("lines") || (spec.array.open && !is_table);
  if (has_words && !places_item(spec)) {
    draft.warnings.push_back(append_item(spec, given.contains("shell")));
  }
  std::erase(draft.warnings, "");
  if (spec.program.script.empty()) run_function_with_bash(spec.program, submitter);
  read_sandbox_options(given, submitter.describe_file, spec, draft.items);
  check_job(spec);
  check_each_task(spec, draft.items);
  check_one_writer({&draft, 1});
  return draft;
}

}  // namespace muster::jobclient
