/// check_each_task() of submit_checks.h.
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

}  // namespace

void check_each_task(const JobSpec& spec, const Items& items) {
  const CommandTemplate command{spec.program, spec.array};
  TaskNumber task = 0;
  items.for_each([&](const Item& item) {
    check_item(item);
    command.check_values_in_code(item);
    ++task;
    check_collected(command.expand(task, item), task);
  });
}

}  // namespace muster::jobclient
