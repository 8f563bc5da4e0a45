/// check_each_task() of submit_checks.h.
#include <algorithm>
#include <filesystem>
#include <functional>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "common/command/command_template.h"
#include "common/job/job_check.h"
#include "common/job/shipping_check.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/input/submit_checks.h"

namespace muster::jobclient {
namespace {

void check_collected(const Invocation& invocation, TaskNumber task) {
  for (const std::string& glob : invocation.collect) {
    if (plain_name(glob)) continue;
    throw UsageError(fmt::format(
        "task {} would collect {}, which is outside its sandbox; such a file is shipped without "
        "its folder, so write {{/}} for {{}} in --collect and in the command",
        task, quote(glob)));
  }
}

/// The files that the task replaces, each once, and each by one spelling.
std::vector<std::string> output_files(const Program& program, const Invocation& task) {
  std::vector<std::string> files;
  for (const std::string* path : {&task.stdout_path, &task.stderr_path}) {
    if (!names_output_file(*path)) continue;
    std::string file = (std::filesystem::path{program.cwd} / task.cwd / *path).lexically_normal();
    if (files.empty() || files.front() != file) files.push_back(std::move(file));
  }
  return files;
}

/// Returns its output_files().
std::vector<std::string> check_task(const Program& program, const CommandTemplate& command,
                                    TaskNumber task, const Item& item) {
  check_item(item);
  command.check_values_in_code(item);
  const Invocation invocation = command.expand(task, item);
  check_collected(invocation, task);
  return output_files(program, invocation);
}

[[noreturn]] void refuse_writers(TaskNumber first, TaskNumber second, const Program& program,
                                 const std::string& file) {
  throw UsageError(fmt::format(
      "tasks {} and {} would write to the same file, {}; put {{#}} in the path", first, second,
      quote(std::filesystem::path{file}.lexically_proximate(program.cwd).native())));
}

/// Refuses two tasks that write the same file. Only paths with equal hashes are compared.
void check_one_writer(const JobSpec& spec, const CommandTemplate& command, const Items& items,
                      std::vector<std::size_t> hashes) {
  std::ranges::sort(hashes);
  if (std::ranges::adjacent_find(hashes) == hashes.end()) return;
  std::unordered_map<std::string, TaskNumber> writers;
  TaskNumber task = 0;
  items.for_each([&](const Item& item) {
    for (const std::string& file : output_files(spec.program, command.expand(++task, item))) {
      if (std::ranges::equal_range(hashes, std::hash<std::string>{}(file)).size() < 2) continue;
      const auto [writer, is_first] = writers.emplace(file, task);
      if (!is_first) refuse_writers(writer->second, task, spec.program, file);
    }
  });
}

}  // namespace

void check_each_task(const JobSpec& spec, const Items& items) {
  const CommandTemplate command{spec.program, spec.array};
  std::vector<std::size_t> hashes;
  TaskNumber task = 0;
  items.for_each([&](const Item& item) {
    for (const std::string& file : check_task(spec.program, command, ++task, item)) {
      hashes.push_back(std::hash<std::string>{}(file));
    }
  });
  check_one_writer(spec, command, items, std::move(hashes));
}

TaskChecker::TaskChecker(const JobSpec& spec)
    : program_(spec.program), command_(spec.program, spec.array) {}

void TaskChecker::check_next(const Item& item) {
  constexpr std::size_t paths_remembered = 100'000;
  for (const std::string& file : check_task(program_, command_, ++task_, item)) {
    const std::size_t hash = std::hash<std::string>{}(file);
    for (const Writers* writers : {&older_, &newer_}) {
      if (writers->contains(hash)) refuse_writers(writers->at(hash), task_, program_, file);
    }
    if (newer_.size() == paths_remembered) older_ = std::exchange(newer_, {});
    newer_.emplace(hash, task_);
  }
}

}  // namespace muster::jobclient
