// shell_line() of command_template.h.
#include "common/command/command_template.h"
#include "common/text/text.h"

namespace muster {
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

}  // namespace muster
