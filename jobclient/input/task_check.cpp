/// check_each_task() of submit_checks.h.
#include <functional>

#include <fmt/core.h>

#include "common/command/command_template.h"
#include "common/job/job_check.h"
#include "common/job/shipping_check.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/input/output_check.h"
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

Invocation check_task(const CommandTemplate& command, TaskNumber task, const Item& item) {
  check_item(item);
  command.check_values_in_code(item);
  Invocation invocation = command.expand(task, item);
  check_collected(invocation, task);
  return invocation;
}

}  // namespace

void check_each_task(const JobSpec& spec, const Items& items) {
  const CommandTemplate command{spec.program, spec.array};
  TaskNumber task = 0;
  items.for_each([&](const Item& item) { check_task(command, ++task, item); });
}

TaskChecker::TaskChecker(const JobSpec& spec)
    : program_(spec.program), command_(spec.program, spec.array) {}

void TaskChecker::check_next(const Item& item) {
  for (const std::string& file : files_written(program_, check_task(command_, ++task_, item))) {
    const auto [writer, is_first] = writers_.emplace(std::hash<std::string>{}(file), task_);
    if (!is_first) refuse_two_writers(program_, writer->second, task_, file);
  }
}

}  // namespace muster::jobclient
