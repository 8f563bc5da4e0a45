#include "tasktracker/nodes/served_process.h"

#include <csignal>

#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/system_time.h"
#include "common/text/units.h"
#include "tasktracker/process/node_folder.h"
#include "tasktracker/process/spawn.h"
#include "tasktracker/process/task_folder.h"

namespace muster::tasktracker {
namespace {

constexpr std::size_t output_piece_bytes = 64 << 10;
/// No event tells that the last process of a group is gone.
constexpr int group_period_ms = 10;

Environment changed_environment(const NodeGroup& group, const std::vector<std::string>& changes) {
  Environment env;
  set_variables(env, group.env);
  for (const std::string& change : changes) {
    if (change.find('=') == std::string::npos) {
      env.erase(change);
    } else {
      set_variables(env, {change});
    }
  }
  return env;
}

void read_piece(Descriptor& pipe, std::string& bytes) {
  bytes.resize(output_piece_bytes);
  const ssize_t count = ::read(pipe.get(), bytes.data(), bytes.size());
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  if (count <= 0) pipe.reset();
}

}  // namespace

ServedProcess::ServedProcess(const NodeGroup& group, const std::filesystem::path& node_folder,
                             const StartProcessRequest& request)
    : linger_(request.linger) {
  if (request.argv.empty()) throw std::runtime_error("there is no command");
  Environment env = changed_environment(group, request.variables);
  add_to_search_path(env, node_folder);
  enter_folder(group.folder);
  if (!request.folder.empty() && request.folder != ".") {
    enter_folder(request.folder);
    env["PWD"] = std::filesystem::current_path();
  }
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  process_ = spawn_task(request.argv, as_entries(env), {},
                        {in.read.get(), out.write.get(), err.write.get()});
  exit_.reset(static_cast<int>(::syscall(SYS_pidfd_open, process_, 0)));
  if (!exit_) throw_errno("watch its process");
  input_ = std::move(in.write);
  output_ = {std::move(out.read), std::move(err.read)};
}

void ServedProcess::write_input(std::string_view data) {
  const std::scoped_lock lock{input_mutex_};
  data.empty() ? input_.reset() : write_all(input_.get(), data, "its stdin");
}

void ServedProcess::signal(int number) {
  const bool is_for_group = number == SIGHUP || number == SIGINT || number == SIGQUIT ||
                            number == SIGTERM || number == SIGKILL || number == SIGCONT;
  if (is_for_group ? !group_is_gone_ : !is_reaped_)
    ::kill(is_for_group ? -process_ : process_, number);
}

void ServedProcess::reap() {
  int status = 0;
  is_reaped_ = true;
  ::waitpid(process_, &status, 0);
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  exited_ = now().instant;
  exit_.reset();
}

bool ServedProcess::has_ended(ProcessOutput& output) {
  if (!is_reaped_) return false;
  if (!group_is_gone_ && ::kill(-process_, 0) != 0) group_is_gone_ = true;
  if (!linger_) return !output_[0] && !output_[1];
  if (group_is_gone_) return true;
  if (now().instant < exited_ + *linger_) return false;

  signal(SIGKILL);
  group_is_gone_ = true;
  if (*linger_ == Duration{}) return true;
  output.err = fmt::format(
      "muster: it left a process running, which was killed after {}; end the script with `wait`\n",
      format_duration(*linger_));
  if (status_ == 0) status_ = EXIT_FAILURE;
  return true;
}

ProcessOutput ServedProcess::read_output() {
  const std::scoped_lock lock{output_mutex_};
  ProcessOutput output;
  while (output.out.empty() && output.err.empty()) {
    const bool is_last = has_ended(output);
    if (!output.err.empty()) break;
    std::array<pollfd, 3> sources{
        {{output_[0].get(), POLLIN}, {output_[1].get(), POLLIN}, {exit_.get(), POLLIN}}};
    const int timeout = is_reaped_ ? group_period_ms : -1;
    if (::poll(sources.data(), sources.size(), is_last ? 0 : timeout) == 0 && is_last) {
      output.status = status_;
      break;
    }
    if (sources[0].revents != 0) read_piece(output_[0], output.out);
    if (sources[1].revents != 0) read_piece(output_[1], output.err);
    if (sources[2].revents != 0) reap();
  }
  return output;
}

}  // namespace muster::tasktracker
