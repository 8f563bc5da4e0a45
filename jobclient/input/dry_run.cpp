#include "common/command/command_template.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {

void print_commands(const JobDraft& draft, const std::function<void(std::string_view)>& print) {
  const NewJob& job = draft.job;
  const auto& array = job.spec.array;
  const CommandTemplate command{job.spec.program, array};
  if (!is_array(array)) print(shell_line(command.expand(1, {})));
  // The ranges are either the tasks, or the numbers of the items.
  auto range = array.ranges.begin();
  TaskNumber task = range == array.ranges.end() ? 1 : range->first;
  const auto print_next = [&](const Item& item) {
    print(shell_line(command.expand(task, item)));
    task += range == array.ranges.end() ? 1 : range->step;
    if (range == array.ranges.end() || task <= range->last) return;
    ++range;
    if (range != array.ranges.end()) task = range->first;
  };
  draft.items.for_each(print_next);
  while (range != array.ranges.end()) print_next({});
}

}  // namespace muster::jobclient
