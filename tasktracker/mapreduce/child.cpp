#include "tasktracker/mapreduce/child.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/paths.h"
#include "common/os/signals.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "tasktracker/process/spawn.h"

namespace muster::mapreduce {
namespace {

/// A program in the sandbox wins over one on the PATH, and need not have been shipped executable.
std::vector<std::string> with_program_found(std::vector<std::string> words) {
  namespace fs = std::filesystem;
  std::string& program = words.front();
  std::error_code ignored;  // Starting it reports the cause.
  if (program.starts_with('/') || !fs::is_regular_file(program, ignored)) return words;
  // An archive's link may lead to a file of the machine, whose mode is not ours to change.
  if (::access(program.c_str(), X_OK) != 0 &&
      lies_in(fs::canonical(program, ignored), fs::current_path())) {
    fs::permissions(program, fs::perms::owner_exec, fs::perm_options::add, ignored);
  }
  if (program.find('/') == program.npos) program.insert(0, "./");
  return words;
}

Descriptor without_blocking(Descriptor pipe) {
  ::fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  return pipe;
}

/// Returns 0 if there is nothing to read now. Closes the pipe at its end.
std::size_t read_pipe(Descriptor& pipe, std::span<char> room) {
  const ssize_t count = ::read(pipe.get(), room.data(), room.size());
  if (count == 0) pipe.reset();
  if (count < 0 && errno != EAGAIN && errno != EINTR) throw_errno("read a command's output");
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

/// Takes what the pipe holds now, and so cannot be kept reading by a process that was left behind.
void drain_pipe(const Descriptor& pipe, const std::function<std::size_t()>& read) {
  int pending = 0;
  if (pipe) ::ioctl(pipe.get(), FIONREAD, &pending);
  while (pending > 0 && pipe) pending -= static_cast<int>(read());
}

}  // namespace

Child::Child(const TaskContext& context, std::string_view role, const streaming::Step& step,
             Output output)
    : context_(context),
      step_(step),
      name_(fmt::format("the {} {}", role,
                        quote(fmt::format("{}", fmt::join(step.command.words, " "))))),
      output_(std::move(output)),
      lines_("the output of " + name_),
      errors_(context.reporter) {
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  // Room for whole blocks means fewer switches between the two processes.
  for (const Pipe* pipe : {&in, &out}) ::fcntl(pipe->read.get(), F_SETPIPE_SZ, 2 * block_bytes);
  try {
    process_ = tasktracker::spawn_task(with_program_found(step.command.words), context.env, {},
                                       {in.read.get(), out.write.get(), err.write.get()});
  } catch (const std::runtime_error& error) {
    throw TaskError(
        {fmt::format("the {} did not start: {}; was it shipped with -file?", role, error.what())});
  }
  exit_.reset(static_cast<int>(::syscall(SYS_pidfd_open, process_, 0)));
  if (!exit_) throw_errno("watch " + name_);
  stdin_ = without_blocking(std::move(in.write));
  stdout_ = without_blocking(std::move(out.read));
  stderr_ = without_blocking(std::move(err.read));
}

Child::~Child() {
  if (process_ == 0) return;
  ::kill(-process_, SIGKILL);
  ::kill(process_, SIGKILL);  // It may have left its group.
  ::waitpid(process_, nullptr, 0);
}

void Child::write(std::string_view bytes) {
  flush();
  while (stdin_ && !bytes.empty()) pump(bytes);
}

void Child::flush() {
  for (std::string_view rest = unwritten_.view(); stdin_ && !rest.empty();) pump(rest);
  unwritten_.clear();
}

void Child::finish() {
  flush();
  stdin_.reset();
  for (std::string_view nothing; process_ != 0;) pump(nothing);
}

void Child::pump(std::string_view& input) {
  std::array<pollfd, 4> watched{{{stdin_.get(), POLLOUT},
                                 {stdout_.get(), POLLIN},
                                 {stderr_.get(), POLLIN},
                                 {exit_.get(), POLLIN}}};
  const auto timeout = context_.settings.task_timeout;
  // Only time spent here counts, so a command is not blamed while the engine sorts.
  for (auto left = timeout.value_or(std::chrono::milliseconds::max());;) {
    context_.reporter.flush_if_due();
    const std::chrono::milliseconds wait = std::min(left, Reporter::period);
    const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
    if (ready > 0) break;
    if (ready < 0 && errno != EINTR) throw_errno("wait for " + name_);
    if (ready == 0) left -= wait;
    if (ready == 0 && left.count() == 0) {
      throw TaskError(
          {fmt::format("{} took no input and wrote nothing for {}, which is mapreduce.task.timeout",
                       name_, format_duration(*timeout))});
    }
  }
  if (watched[0].revents != 0) {
    const ssize_t count = ::write(stdin_.get(), input.data(), input.size());
    if (count >= 0) {
      input.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE) {
      stdin_.reset();
    } else if (errno != EAGAIN && errno != EINTR) {
      throw_errno("write to " + name_);
    }
  }
  if (watched[1].revents != 0) read_output();
  if (watched[2].revents != 0) read_errors();
  if (watched[3].revents != 0) on_exit();
}

std::size_t Child::read_output() {
  const std::size_t count = read_pipe(stdout_, lines_.room());
  if (count > 0) output_(lines_.take_lines(count));
  return count;
}

std::size_t Child::read_errors() {
  std::array<char, 64 << 10> buffer;
  const std::size_t count = read_pipe(stderr_, buffer);
  errors_.write({buffer.data(), count});
  return count;
}

void Child::on_exit() {
  int status = 0;
  if (::waitpid(std::exchange(process_, 0), &status, 0) < 0) throw_errno("wait for " + name_);
  stdin_.reset();
  drain_pipe(stderr_, [this] { return read_errors(); });
  errors_.finish();
  check_status(status);
  drain_pipe(stdout_, [this] { return read_output(); });
  lines_.room();
  output_(lines_.take_lines(0));
}

void Child::check_status(int status) const {
  if (WIFSIGNALED(status)) {
    const std::string signal = signal_name(WTERMSIG(status));
    throw TaskError({.error = fmt::format("{} was ended by {}", name_, signal), .signal = signal});
  }
  const int code = WEXITSTATUS(status);
  if (code == 0 || !context_.settings.non_zero_exit_is_failure) return;
  const std::string hint = hint_for(step_.command, code);
  throw TaskError(
      {fmt::format("{} exited with {}{}{}", name_, code, hint.empty() ? "" : ": ", hint), code});
}

}  // namespace muster::mapreduce
