#include "tasktracker/process/running_attempt.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <functional>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/command/variables.h"
#include "common/os/signals.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/process/confined_task.h"
#include "tasktracker/process/process_tree.h"
#include "tasktracker/process/spawn.h"
#include "tasktracker/process/task_folder.h"

namespace muster::tasktracker {
namespace {

/// New output is reported after this delay, so a short task's travels only with its result.
constexpr Duration growth_delay = std::chrono::milliseconds{100};
constexpr Duration time_limit_grace = std::chrono::seconds{5};
/// A process may fork while the tree is read, so SIGKILL goes out until nobody is left.
constexpr Duration kill_period = std::chrono::milliseconds{20};

/// A process that has changed its user may only be passing a signal on, and end by itself.
constexpr Duration unkillable_wait = std::chrono::seconds{1};

Duration to_duration(const timeval& time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
}

Descriptor open_input(const std::string& path) {
  Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);  // Opening a FIFO would wait.
  ::fcntl(file.get(), F_SETFL, 0);
  if (std::filesystem::is_directory(path)) {
    errno = EISDIR;
    throw_errno("read", path);
  }
  return file;
}

/// Runs one step of the start. If that fails, `is_tasks_own()` says whether the cause is this
/// task's alone, so that other tasks of the job may still start here.
template <class Step, class IsTasksOwn>
auto start_step(Step step, IsTasksOwn is_tasks_own) {
  try {
    return step();
  } catch (const std::exception& error) {
    const FaultOf fault = is_tasks_own() ? FaultOf::machine_for_task : FaultOf::machine_for_job;
    throw AttemptError(fault_of(error, fault), error.what());
  }
}

/// Between two samples a task may pass its limit and fail to allocate, or the kernel may kill it
/// for want of memory, which it does by SIGKILL.
bool probably_lacked_memory(const AttemptResult& result, std::uint64_t limit) {
  constexpr std::int32_t sigkill_in_a_shell = 137;
  if (limit == 0 || result.exit_code == 0) return false;
  const bool killed = result.signal == "SIGKILL" || result.exit_code == sigkill_in_a_shell;
  return killed ? result.peak_memory > limit / 2 : result.used_memory > limit;
}

}  // namespace

RunningAttempt::RunningAttempt(JobContext& job, std::optional<Worker>& worker, TaskSetup task,
                               Instant now)
    : job_(job),
      worker_(worker),
      file_prefix_(task.file_prefix),
      output_(task.file_prefix),
      time_limit_(job.setup(), task),
      memory_(task.memory_limit, now) {
  if (!task.node) time_limit_.start(now);
  try {
    start(std::move(task), now);
    if (!unreported_staleness_.empty()) growth_due_ = now + growth_delay;
  } catch (const std::exception& error) {
    over_ = true;
    result_.command_started = false;
    fail(error, FaultOf::machine_for_task);
  }
}

void RunningAttempt::start(TaskSetup task, Instant now) {
  if (worker_) return start_call(task, now);
  const JobSetup& job = job_.setup();
  std::string folder = start_step(
      [&] {
        if (!needs_job_folder(task)) return std::string{};
        unshared_folder_ = unshared_folder(job, task);
        // A confined runner waits in the empty folder.
        return unshared_folder_.empty() ? enter_task_folder(job, task) : empty_folder_path;
      },
      [&] { return task.cwd.starts_with('/') || (!task.cwd.empty() && can_enter(job.cwd)); });
  if (task.reuse && reuse_earlier_run(std::move(*task.reuse))) return;
  if (!task.cpus.empty()) start_step([&] { binding_.emplace(task.cpus); }, [] { return false; });
  if (task.call) {
    if (folder.starts_with('/') && folder.find("/..") == folder.npos)
      task.env.push_back("PWD=" + folder);
    start_step([&] { worker_.emplace(job_, task); }, [] { return false; });
    return start_call(task, now);
  }
  Descriptor input = start_step(
      [&] {
        if (!task.stdin_data.empty()) return sealed_file(task.stdin_data);
        return task.stdin_path.empty() ? job_.open_input() : open_input(task.stdin_path);
      },
      [&] { return !task.cwd.empty() || can_enter(job.input_folder); });
  const std::array<int, 2> output = start_step(
      [&] { return output_.open(task, job_); },
      [&] { return !task.cwd.empty() || std::ranges::all_of(job.output_folders, can_write_in); });
  if (declared_) declared_->begin_run(std::bind_front(&TaskOutput::staged_file_for, &output_));

  if (!task.sandbox.empty()) {
    in_work_folder([&] { enter_folder(folder = task.sandbox); });
    unshared_folder_.clear();
  }
  // A shell resolves `..` in PWD as text, which after a symbolic link names another folder.
  if (folder.find("/..") != folder.npos) folder = std::filesystem::current_path();
  if (folder.starts_with('/')) task.env.push_back("PWD=" + folder);
  if (!job.script.empty()) {
    const auto write = [&] { return script_folder_.emplace(file_prefix_).write(job.script); };
    task.env.push_back(fmt::format("{}={}", script_variable, in_work_folder(write)));
  }
  if (task.node) return start_node({std::move(task), std::move(input), output});
  spawn(task, job.env, input, output);
}

void RunningAttempt::spawn(const TaskSetup& task, const std::vector<std::string>& job_env,
                           const Descriptor& input, std::array<int, 2> output) {
  leader_ = start_step(
      [&] {
        return spawn_task(task.argv, job_env, task.env,
                          {input ? input.get() : job_.null(), output[0], output[1]},
                          {task.executable, job_.limits(), job_.setup().shell.c_str()});
      },
      [&] { return task.has_own_program; });
}

bool RunningAttempt::reuse_earlier_run(ReusePlan plan) {
  DeclaredFiles files{std::move(plan)};
  if (files.outputs().empty()) return false;
  if (const std::string clash = files.claim_outputs(); !clash.empty()) {
    throw AttemptError(FaultOf::task, clash);
  }
  unreported_staleness_ = files.why_stale();
  if (unreported_staleness_.empty()) {
    files.replay_stdout(std::bind_front(&OutputSink::write, &output_.sink(Stream::out)));
    result_.exit_code = 0;
    return over_ = result_.reused = true;
  }
  if (const std::optional<ConfinedView>& view = job_.setup().confined) {
    for (const std::string& path : files.outputs())
      check_output_is_shared(*view, resolve_output(path).file);
  }
  declared_.emplace(std::move(files));
  return false;
}

void RunningAttempt::note_side_effect(SideEffect effect) {
  if (effect == SideEffect::requeued) requeued_ = true;
  if (effect == SideEffect::changed_a_job && declared_) declared_->note_changed_job();
}

void RunningAttempt::record_run() {
  if (!declared_) return;
  const OutputSink& out = output_.sink(Stream::out);
  try {
    if (requeued_) return declared_->suspend_run();
    if (ending_ == Ending::by_itself && result_.exit_code == 0 && survivor_.empty()) {
      return declared_->accept_run(std::bind_front(&TaskOutput::staged_file_for, &output_),
                                   out.extent().size,
                                   std::bind_front(&OutputSink::read_back, &out));
    }
  } catch (const std::exception& error) {
    ending_ = Ending::outputs;
    result_.error = error.what();
  }
  try {
    declared_->abandon_run();
  } catch (const std::exception&) {
    return;  // The record of its start says enough.
  }
}

void RunningAttempt::on_refused(const RefusedOutput& refused) {
  output_.drop_spool(refused.stream);
  fail(std::runtime_error(refused.error));
}

void RunningAttempt::on_readable(Stream stream, Instant now) {
  try {
    output_.copy(stream);
  } catch (const std::exception& error) {
    fail(error);
  }
  if (!growth_due_) growth_due_ = now + growth_delay;
}

std::optional<AttemptEvent> RunningAttempt::take_growth(Instant now) {
  if (!growth_due_ || now < *growth_due_) return std::nullopt;
  growth_due_.reset();
  AttemptEvent event{.stale = std::exchange(unreported_staleness_, {})};
  for (const Stream stream : {Stream::out, Stream::err}) {
    const OutputExtent& extent = output_.sink(stream).extent();
    std::uint64_t& reported = reported_sizes_[static_cast<std::size_t>(stream)];
    if (std::exchange(reported, extent.size) != extent.size) event.output.push_back(extent);
  }
  return event.output.empty() && event.stale.empty() ? std::nullopt
                                                     : std::optional{std::move(event)};
}

void RunningAttempt::on_child_ended(Instant now) {
  int status = 0;
  rusage usage{};
  pid_t process = 0;
  pid_t group = 0;
  while ((process = ::wait4(-1, &status, WNOHANG, &usage)) > 0) {
    result_.cpu_time += to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
    result_.peak_memory =
        std::max(result_.peak_memory, static_cast<std::uint64_t>(usage.ru_maxrss) << 10);
    if (process != leader_) continue;
    group = std::exchange(leader_, 0);
    if (WIFEXITED(status)) result_.exit_code = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) result_.signal = signal_name(WTERMSIG(status));
  }
  over_ = process < 0 || (over_ && leader_ != 0);  // A call may have had its reply.
  // If the attempt is being stopped, its leftovers already have a deadline in `kill_at_`.
  if (over_ || leader_ != 0 || kill_at_) return;
  if (leftovers_) return leftovers_->check_soon(now);
  if (job_.setup().linger > Duration{}) {
    leftovers_.emplace(job_.setup().linger, now, agent_);
  } else {
    ::kill(-group, SIGKILL);
    kill_at_ = now;
  }
}

void RunningAttempt::check_leftovers(Instant now) {
  const std::string names = leftovers_->check(now);
  if (names.empty()) return;
  result_.error = fmt::format(
      "it left {} running, which was killed after {}; end the script with `wait`, or give "
      "--linger 0 if that is meant to die with the task",
      names, format_duration(job_.setup().linger));
  end(Ending::leftovers, {}, now);
}

void RunningAttempt::stop(Duration grace, Instant now) { end(Ending::stopped, grace, now); }

void RunningAttempt::adjust(const Adjustment& adjustment, Instant now) {
  if (adjustment.time_limit) time_limit_.change(*adjustment.time_limit, now);
  if (!adjustment.signal.empty()) pass_signal(adjustment.signal, adjustment.program);
}

/// It is queued, which tells it from the signals of a stop: see forward_signals().
void RunningAttempt::pass_signal(const std::string& name, const std::string& program) const {
  if (leader_ == 0 || before_meeting_) return;
  const int signal = parse_signal(name);
  if (signal == SIGSTOP || signal == SIGCONT) {
    signal_all(signal);
  } else if (program.empty()) {
    ::sigqueue(leader_, signal, {});
  } else {
    for (const pid_t process : with_descendants(children_of(::getpid()))) {
      if (name_of_process(process) == program) ::sigqueue(process, signal, {});
    }
  }
}

void RunningAttempt::end(Ending why, Duration grace, Instant now) {
  if (ending_ == Ending::by_itself && (leader_ != 0 || leftovers_)) ending_ = why;
  leftovers_.reset();
  if (!kill_at_ && grace > Duration{}) {
    signal_all(SIGTERM);
    signal_all(SIGCONT);
  }
  kill_at_ = std::min(kill_at_.value_or(Instant::max()), now + grace);
}

void RunningAttempt::fail(const std::exception& error, FaultOf fault) {
  if (ending_ != Ending::error) {
    result_.error = error.what();
    result_.fault = fault_of(error, fault);
  }
  ending_ = Ending::error;
  leftovers_.reset();
  kill_at_ = muster::now().instant;
}

/// Signals the process group at once, which no fork can outrun, and then each process that has left
/// the group. Returns the processes that we may not signal.
std::vector<pid_t> RunningAttempt::signal_all(int signal) const {
  std::vector<pid_t> tree = with_descendants(children_of(::getpid()));
  if (leader_ != 0) ::kill(-leader_, signal);
  std::erase_if(tree, [&](pid_t process) {
    return ::kill(process, ::getpgid(process) != leader_ ? signal : 0) == 0 || errno != EPERM;
  });
  return tree;
}

void RunningAttempt::kill_all(Instant now) {
  kill_at_ = now + kill_period;
  const std::vector<pid_t> forbidden = signal_all(SIGKILL);
  if (forbidden.empty()) return unkillable_since_.reset();
  if (!unkillable_since_) unkillable_since_ = now;
  if (now - *unkillable_since_ < unkillable_wait) return;
  over_ = true;
  survivor_ = fmt::format("{} (pid {})", muster::quote(name_of_process(forbidden.front())),
                          forbidden.front());
}

void RunningAttempt::on_time(Instant now) {
  if (over_) return;
  if (time_limit_.take_warning(now))
    pass_signal(job_.setup().warning->signal, job_.setup().warning->program);
  if (time_limit_.take_end(now)) end(Ending::time_limit, time_limit_grace, now);
  if (now >= memory_.due()) {
    memory_.sample(now);
    if (memory_.exceeded()) end(Ending::memory_limit, {}, now);
  }
  if (leftovers_ && now >= leftovers_->due()) check_leftovers(now);
  if (kill_at_ && now >= *kill_at_) kill_all(now);
}

Instant RunningAttempt::deadline() const {
  return std::min({memory_.due(), time_limit_.due(), kill_at_.value_or(Instant::max()),
                   growth_due_.value_or(Instant::max()),
                   leftovers_ ? leftovers_->due() : Instant::max()});
}

AttemptEvent RunningAttempt::conclude() {
  for (const Stream stream : {Stream::out, Stream::err}) {
    try {
      output_.finish(stream);
    } catch (const std::exception& error) {
      fail(error);
    }
  }
  if (call_result_) conclude_call();
  if (before_meeting_) conclude_before_meeting();
  result_.used_memory = memory_.used(result_.peak_memory);
  result_.peak_memory = std::max(result_.peak_memory, memory_.peak());
  record_run();
  describe_ending();
  const std::optional<ConfinedView>& view = job_.setup().confined;
  const bool has_raised = reply_ && reply_->outcome == CallOutcome::raised;
  if (view && result_.state == AttemptState::failed && !has_raised &&
      (ending_ == Ending::by_itself || !result_.command_started)) {
    result_.error +=
        (result_.error.empty() ? "" : "; ") + confinement_advice(*view, result_, unshared_folder_);
  }

  AttemptEvent event{.left_processes = !survivor_.empty(), .stale = unreported_staleness_};
  const std::size_t most_inline =
      result_.state == AttemptState::succeeded ? max_inline_output : max_inline_failure;
  for (const Stream stream : {Stream::out, Stream::err}) {
    const OutputSink& sink = output_.sink(stream);
    if (sink.dropped()) event.dropped.push_back(stream);
    const OutputExtent& extent = sink.extent();
    StreamResult& reported = stream == Stream::out ? result_.out : result_.err;
    reported.size = extent.size;
    reported.file_stamp = sink.file_stamp();
    if (extent.size <= most_inline) reported.data = extent.head;
    if (extent.size > most_inline) {
      event.output.push_back(extent);
    } else if (sink.staged() && ending_ != Ending::error) {
      event.staged.push_back(*sink.staged());
    } else if (ending_ == Ending::error) {
      remove_stream_file(stream_file(file_prefix_, stream));
    }
  }
  if (call_result_) {
    const OutputExtent& extent = call_result_->extent();
    result_.collected = {extent.size, extent.spooled() ? std::string{} : extent.head};
    if (extent.spooled()) event.output.push_back(extent);
    if (worker_) event.idle_worker = worker_->memory.resident;
  }
  if (result_.state == AttemptState::failed && result_.err.data.empty()) {
    result_.stderr_tail = output_.stderr_tail();
  }
  event.result = std::move(result_);
  return event;
}

void RunningAttempt::describe_ending() {
  result_.state = AttemptState::failed;
  switch (ending_) {
    case Ending::by_itself:
      if (result_.exit_code == 0) result_.state = AttemptState::succeeded;
      result_.past_memory_limit = probably_lacked_memory(result_, memory_.limit());
      if (time_limit_.has_warned() &&
          result_.signal == signal_name(parse_signal(job_.setup().warning->signal))) {
        result_.error = fmt::format(
            "it was ended by the {} of its --signal, which its first process must handle",
            *result_.signal);
      }
      break;
    case Ending::stopped:
      result_.state = AttemptState::killed;
      break;
    case Ending::time_limit:
      result_.error =
          fmt::format("it ran past its time limit of {}", format_duration(time_limit_.length()));
      result_.past_time_limit = true;
      break;
    case Ending::memory_limit:
      result_.error = fmt::format("it reached a peak of {}, past its memory limit of {}",
                                  format_size(result_.peak_memory), format_size(memory_.limit()));
      result_.past_memory_limit = true;
      break;
    case Ending::leftovers:
      result_.no_retry = result_.exit_code == 0;  // Otherwise the task failed anyway.
      break;
    case Ending::outputs:
    case Ending::worker_exited:
    case Ending::error:
      break;
  }
  if (survivor_.empty()) return;
  // No retry: another attempt would run beside the surviving process.
  result_.state = AttemptState::failed;
  result_.no_retry = true;
  result_.error = fmt::format(
      "{}its process {} still runs: it has become another user's, as by "
      "sudo, and the tasktracker may not kill it",
      result_.error.empty() || ending_ == Ending::leftovers ? "" : result_.error + "; ", survivor_);
}

}  // namespace muster::tasktracker
