#include "common/command/command_template.h"
#include "common/text/text.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {
namespace {

std::string redirection_to(const std::string& path) {
  return shell_quote(path == "none" ? "/dev/null" : path);
}

}  // namespace

std::string shell_line(const Invocation& task) {
  std::string line;
  for (const std::string_view entry : task.env) {
    const auto value = entry.find('=') + 1;
    line.append(entry.substr(0, value)).append(shell_quote(entry.substr(value))).append(" ");
  }
  line += shell_join(task.argv);
  if (!task.stdin_path.empty()) line += " < " + shell_quote(task.stdin_path);
  if (!task.stdout_path.empty()) line += " > " + redirection_to(task.stdout_path);
  if (!task.stderr_path.empty()) {
    line += task.stderr_path == task.stdout_path || task.stderr_path == "/dev/stdout"
                ? " 2>&1"
                : " 2> " + redirection_to(task.stderr_path);
  }
  if (!task.log_path.empty() && task.stdout_path.empty() && task.stderr_path.empty()) {
    line += " >> " + shell_quote(task.log_path) + " 2>&1";
  }
  return task.cwd.empty() ? line : "(cd " + shell_quote(task.cwd) + " && " + line + ")";
}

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
