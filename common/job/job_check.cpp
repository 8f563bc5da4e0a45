#include "common/job/job_check.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "common/command/command_template.h"
#include "common/command/placeholders.h"
#include "common/command/variables.h"
#include "common/job/declared_files_check.h"
#include "common/job/shipping_check.h"
#include "common/os/signals.h"
#include "common/protocol/limits.h"
#include "common/protocol/message_size.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster {
namespace {

constexpr std::size_t linux_path_bytes = 4095;
constexpr std::size_t most_fields = 1000;
constexpr std::size_t most_digits = 100;

bool is_control_byte(unsigned char c) { return c < 0x20 || c == 0x7f; }

bool reads_as_job_reference(std::string_view name) { return name == "last" || is_all_digits(name); }

void check_between(std::string_view what, std::uint64_t value, std::uint64_t least,
                   std::uint64_t most) {
  if (value >= least && value <= most) return;
  throw UsageError(fmt::format("{} must be from {} to {}, not {}", what, least, most, value));
}

void check_size(std::string_view what, std::size_t bytes, std::size_t most) {
  if (bytes <= most) return;
  throw UsageError(fmt::format("{} is too long: {} bytes, and the limit is {}", what, bytes, most));
}

/// The message never quotes `text`, which may be a secret.
void check_c_string(std::string_view what, std::string_view text, std::size_t most) {
  check_size(what, text.size(), most);
  if (text.find('\0') != std::string_view::npos) {
    throw UsageError(fmt::format("{} holds a NUL byte, which no program can be given", what));
  }
}

void check_duration(std::string_view what, Duration value, bool may_be_zero) {
  if (value >= Duration{may_be_zero ? 0 : 1} && value <= limits::duration) return;
  throw UsageError(fmt::format("{} must be {} and at most {}", what,
                               may_be_zero ? "0 or more" : "more than 0",
                               format_duration(limits::duration)));
}

/// Returns the entries' total size in bytes.
std::size_t check_variables(const std::vector<std::string>& entries) {
  std::size_t bytes = 0;
  for (const std::string_view entry : entries) {
    const std::string_view name = variable_name(entry);
    if (name.empty() || name == entry) {
      throw UsageError("an entry of the environment is not of the form NAME=value");
    }
    if (entry.size() > limits::argument_bytes || entry.find('\0') != std::string_view::npos) {
      check_c_string("the variable " + quote(name), entry, limits::argument_bytes);
    }
    bytes += entry.size() + 1;
  }
  return bytes;
}

void check_process(const ProcessSettings& process) {
  check_between("the umask", process.umask.value_or(0), 0, 0777);
  for (const auto& limit : {process.stack_limit, process.open_files_limit, process.core_limit}) {
    if (limit.value_or(0) >= ProcessSettings::unlimited) continue;
    throw UsageError("a limit of the task's process must be 0 or more, or -1 for none");
  }
}

void check_program(const Program& program) {
  std::size_t bytes = check_variables(program.env) + check_variables(program.task_env);
  for (const auto& argument : program.command) {
    check_c_string("an argument of the command", argument, limits::argument_bytes);
    bytes += argument.size() + 1;
  }
  for (const std::string& entry : program.task_env) {
    if (!describes_task(variable_name(entry))) continue;
    throw UsageError(fmt::format("the job cannot set {}, which Muster sets for each task",
                                 quote(variable_name(entry))));
  }
  check_process(program.process);
  if (program.linger) check_duration("linger", *program.linger, /*may_be_zero=*/true);
  if (program.map_reduce &&
      !(program.task_env.empty() && program.task_cwd.empty() && program.log_path.empty())) {
    throw UsageError("a map/reduce has no task_env, task_cwd or log_path");
  }
  check_size("the command with its environment", bytes, limits::command_and_env_bytes);
  for (const std::string* folder : {&program.cwd, &program.resolved_cwd, &program.task_cwd}) {
    check_c_string("the working folder's path", *folder, linux_path_bytes);
  }
  check_c_string("the log's path", program.log_path, linux_path_bytes);
  check_c_string("the stdin path", program.stdin_path, linux_path_bytes);
  check_c_string("the stdout path", program.stdout_path, linux_path_bytes);
  check_c_string("the stderr path", program.stderr_path, linux_path_bytes);
  check_size("the job's script", program.script.size(), limits::script_bytes);
  check_c_string("the code that launches the command", program.launcher, limits::argument_bytes);
  check_size("the job's stdin", program.stdin_data.size(), limits::stdin_bytes);
  if (!program.stdin_data.empty() && !program.stdin_path.empty()) {
    throw UsageError("a job's stdin is either data or a path, not both");
  }
}

void check_array(const ArraySpec& array) {
  if (!array.ranges.empty() && array.has_items() && array.items == 0) {
    throw UsageError("ranges cannot number the items of an array that has none");
  }
  if (!array.fields.empty() && !array.has_items()) {
    throw UsageError("an array that has fields needs at least one item");
  }
  if ((array.batch > 0 || array.piped) && !array.has_items()) {
    throw UsageError("only an array of items has batches or blocks");
  }
  check_between("the number of items", array.items, 0, limits::task_number);
  check_between("the number of ranges", array.ranges.size(), 0, limits::ranges);
  check_between("the number of columns or groups used", array.fields.size(), 0, most_fields);
  check_between("the digits of an index", array.digits, 0, most_digits);
  std::optional<TaskNumber> previous;
  std::uint64_t numbers = 0;
  for (const auto& range : array.ranges) {
    check_between("an index", std::max(range.first, range.last), 0, limits::task_number);
    check_between("a range's step", range.step, 1, limits::task_number);
    if (range.first > range.last) {
      throw UsageError(fmt::format("the range {}-{} runs backwards", range.first, range.last));
    }
    if (previous && range.first <= *previous) {
      throw UsageError(
          fmt::format("ranges must ascend without overlap, but one starts at {} after one that "
                      "reaches {}",
                      range.first, *previous));
    }
    previous = range.last;
    numbers += (range.last - range.first) / range.step + 1;
  }
  if (numbers > 0 && array.items > 0 && (numbers != array.items || array.reducers > 0)) {
    throw UsageError(
        "an array with both ranges and items needs one number for each item, and no reducers");
  }
  std::size_t bytes = 0;
  for (const auto& field : array.fields) bytes += field.size() + 1;
  check_size("the list of fields", bytes, limits::argument_bytes);
}

void check_output_path(std::string_view stream, const std::string& path, const JobSpec& spec) {
  if (!names_output_file(path)) return;
  if (path == spec.program.log_path) {
    throw UsageError(fmt::format("the {} would replace the log, {}; --log alone takes both streams",
                                 stream, quote(path)));
  }
  const PlaceholderParser parser{spec.array};
  if (!has_several_tasks(spec.array) || has_placeholder(parser.parse(path))) return;
  if (!path.starts_with('/') && has_placeholder(parser.parse(spec.program.task_cwd))) return;
  throw UsageError(
      fmt::format("all tasks would write their {} to the same file, {}; put {{#}} in the path",
                  stream, quote(path)));
}

void check_dependencies(const std::vector<Dependency>& dependencies) {
  check_between("the number of dependencies", dependencies.size(), 0, limits::dependencies);
  std::map<std::pair<JobId, std::string_view>, bool> must_fail_of;
  for (const auto& dependency : dependencies) {
    if (dependency.kind > DependencyKind::after_failure) {
      throw UsageError("a dependency is of an unknown kind");
    }
    if ((dependency.job == JobId{}) == dependency.name.empty()) {
      throw UsageError("a dependency needs either a job's id or a job's name");
    }
    if (!dependency.name.empty()) check_name("dependency", dependency.name);
    if (dependency.kind == DependencyKind::after_any) continue;
    const bool must_fail = dependency.kind == DependencyKind::after_failure;
    if (must_fail_of.try_emplace({dependency.job, dependency.name}, must_fail).first->second !=
        must_fail) {
      throw UsageError("a job cannot wait for another both to succeed and to fail");
    }
  }
}

void check_growth(const JobSpec& spec) {
  const ArraySpec& array = spec.array;
  if (array.open && spec.program.map_reduce) throw UsageError("a map/reduce cannot be open");
  if (array.lease) check_duration("the lease", *array.lease, /*may_be_zero=*/false);
  bool has_source = false;
  for (const Dependency& dependency : spec.dependencies) {
    if (array.open && dependency.kind == DependencyKind::after_each) {
      throw UsageError(
          "--after-each needs the job's tasks at submit, so it cannot go with --open or "
          "--lines-from; use --after");
    }
    if (!dependency.lines) continue;
    if (array.batch > 0) {
      throw UsageError(
          "--batch cannot go with --lines-from; have the other job print fewer lines, with several "
          "words in each");
    }
    if (std::exchange(has_source, true) || dependency.kind != DependencyKind::after ||
        !array.open || array.items > 0 || !array.fields.empty() || array.lease) {
      throw UsageError(
          "a job that takes lines from another has one such dependency, of the kind `after`; it "
          "is open, and has no items, fields or lease");
    }
  }
}

/// A worker has one folder and one set of streams for all its calls.
void check_calls(const JobSpec& spec) {
  const Program& program = spec.program;
  const auto refuse_if = [](bool given, std::string_view what) {
    if (given) throw UsageError(fmt::format("a job of calls cannot have {}", what));
  };
  refuse_if(!spec.array.has_items() || spec.array.batch > 0 || spec.array.piped ||
                program.map_reduce || std::ranges::any_of(spec.dependencies, &Dependency::lines),
            "other tasks than one for each item that a client gives it");
  refuse_if(!(program.stdin_data + program.stdin_path + program.stdout_path + program.stderr_path +
              program.log_path)
                 .empty(),
            "--stdin, --stdout, --stderr or --log");
  refuse_if(!program.collect.empty() || !program.creates.empty() || !program.needs.empty(),
            "--collect, --creates or --needs");
  refuse_if(!program.task_cwd.empty(), "a placeholder in --cwd");
}

void check_shares(const Resources& need) {
  check_between("the number of shares", need.shares.size(), 0, limits::resources_and_labels);
  for (const auto& [name, share] : need.shares) {
    check_name("resource", name);
    if (need.named.contains(name)) {
      throw UsageError(fmt::format("{} is asked for both whole and as a share", quote(name)));
    }
    if (share >= limits::smallest_share && share < 1) continue;
    throw UsageError(fmt::format("a share of {} must be from {} to below 1, not {}", quote(name),
                                 limits::smallest_share, share));
  }
}

void check_machines(const JobOptions& options) {
  check_between("the number of nodes", options.nodes, 0, limits::nodes);
  if (options.each_node && options.nodes == 0) throw UsageError("--each-node needs --nodes N");
  if (options.nodes > 0 && (options.speculate || options.auto_memory || options.max_memory > 0)) {
    throw UsageError("--nodes cannot go with --speculate, or with a --memory that grows");
  }
  for (const auto* names : {&options.on, &options.not_on}) {
    check_between("the number of tasktrackers named", names->size(), 0, limits::named_trackers);
    for (const std::string& name : *names) check_name("tasktracker", name);
  }
  const auto both = std::ranges::find_first_of(options.on, options.not_on);
  if (both != options.on.end()) throw UsageError(quote(*both) + " is in both --on and --not-on");
}

void check_times(const JobOptions& options) {
  constexpr std::chrono::sys_days last_day = std::chrono::year{9999} / 1 / 1;
  if (options.begin && (*options.begin < Timestamp{} || *options.begin > last_day)) {
    throw UsageError("the time to begin must be between the years 1970 and 9999");
  }
  if (options.time_limit) check_duration("time-limit", *options.time_limit, /*may_be_zero=*/false);
  check_duration("retry-delay", options.retry_delay, /*may_be_zero=*/true);
  if (!options.warning) return;
  parse_signal(options.warning->signal);
  check_c_string("the name of the program to warn", options.warning->program, limits::name_bytes);
  check_duration("the time of --signal", options.warning->lead, /*may_be_zero=*/false);
  if (options.time_limit && options.warning->lead >= *options.time_limit) {
    throw UsageError(fmt::format(
        "--signal comes {} before the time limit, which is only {}, so it would come at the start",
        format_duration(options.warning->lead), format_duration(*options.time_limit)));
  }
}

}  // namespace

void check_job(const JobSpec& spec) {
  if (!spec.name.empty()) check_name("job", spec.name);
  check_program(spec.program);
  check_array(spec.array);
  check_options(spec.options);
  check_dependencies(spec.dependencies);
  check_growth(spec);
  check_shipping(spec);
  check_declared_files(spec);
  if (spec.array.calls) check_calls(spec);
  const bool has_script = !spec.program.script.empty() || !spec.program.launcher.empty();
  if ((spec.options.nodes > 0 || has_script) && (spec.array.calls || spec.program.map_reduce)) {
    throw UsageError("only a job of commands can have --nodes or a script");
  }
  if (spec.array.piped && (spec.program.map_reduce || !spec.program.stdin_data.empty() ||
                           !spec.program.stdin_path.empty())) {
    throw UsageError("a job whose tasks read blocks has no other stdin");
  }
  if (spec.program.map_reduce) return;
  const CommandTemplate checked{spec.program, spec.array};
  check_output_path("stdout", spec.program.stdout_path, spec);
  check_output_path("stderr", spec.program.stderr_path, spec);
}

void check_options(const JobOptions& options) {
  const auto& resources = options.resources;
  check_between("the number of CPUs", resources.cpus, 1, limits::cpus);
  check_between("the memory in bytes", resources.memory, 0, limits::resource_amount);
  if (options.auto_memory && (resources.memory > 0 || options.max_memory > 0)) {
    throw UsageError("the memory is either auto or has a size, not both");
  }
  if (options.max_memory > 0) {
    check_between("the top of the memory's range", options.max_memory, 1, limits::resource_amount);
    check_between("the start of the memory's range", resources.memory, 1, options.max_memory);
  }
  check_between("the number of resources", resources.named.size(), 0, limits::resources_and_labels);
  for (const auto& [name, amount] : resources.named) {
    check_name("resource", name);
    check_between("the amount of " + quote(name), amount, 1, limits::resource_amount);
  }
  check_between("the number of labels", options.require.size(), 0, limits::resources_and_labels);
  for (const auto& [key, value] : options.require) {
    check_name("label", key);
    check_c_string("the value of the label " + quote(key), value, limits::name_bytes);
  }
  check_between("max-running", options.max_running.value_or(1), 1, limits::task_number);
  check_between("max-failures", options.max_failures.value_or(1), 1, limits::task_number);
  check_between("retries", options.retries, 0, limits::retries);
  check_between("max-lost", options.max_lost, 0, limits::retries);
  check_size("the job's notes", estimated_size(options.notes), limits::notes_bytes);
  check_shares(resources);
  check_machines(options);
  check_times(options);
}

void check_item(const Item& item) {
  try {
    auto bytes = item.text.size() + item.data.size();
    check_c_string("it", item.text, limits::item_bytes);
    for (const auto& value : item.values) {
      check_c_string("one of its values", value, limits::item_bytes);
      bytes += value.size() + 1;
    }
    check_files(item.files);
    for (const auto& file : item.files) bytes += file.name.size() + file.sha256.size();
    check_size("with its values it", bytes, limits::item_and_values_bytes);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("the item {}: {}", quote(item.text), error.what()));
  }
}

void check_items(const JobSpec& spec, const std::vector<Item>& items) {
  std::ranges::for_each(items, check_item);
  for (const Item& item : items) {
    if (item.data.empty() != spec.array.calls) continue;
    throw UsageError(spec.array.calls
                         ? "the job's tasks are calls, so only the program that made it can add any"
                         : "an item has data only in a job of calls");
  }
  if (items.empty() || spec.program.map_reduce) return;
  const CommandTemplate command{spec.program, spec.array};
  for (const Item& item : items) command.check_values_in_code(item);
}

bool names_output_file(std::string_view path) {
  return !is_one_of(path, {"", "none", "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1",
                           "/dev/fd/2", "/proc/self/fd/1", "/proc/self/fd/2"});
}

bool has_several_tasks(const ArraySpec& array) {
  if (array.open) return true;
  if (array.ranges.size() != 1) return array.ranges.size() > 1 || array.items > 1;
  const auto& range = array.ranges.front();
  return range.last - range.first >= range.step;
}

void check_name(std::string_view kind, std::string_view name) {
  if (name.empty()) throw UsageError(fmt::format("a {} name cannot be empty", kind));
  const auto refuse = [&](std::string_view reason) {
    throw UsageError(fmt::format("the {} name {} {}", kind, quote(name), reason));
  };
  if (name.size() > limits::name_bytes) {
    refuse(fmt::format("is longer than {} bytes", limits::name_bytes));
  }
  if (std::ranges::any_of(name, is_control_byte)) refuse("holds a control character");
  if (kind == "job" && reads_as_job_reference(name)) {
    refuse("cannot be used: a number or 'last' already refers to a job");
  }
}

bool is_job_name(std::string_view name) {
  return !reads_as_job_reference(name) && name.size() <= limits::name_bytes &&
         std::ranges::none_of(name, is_control_byte);
}

}  // namespace muster
