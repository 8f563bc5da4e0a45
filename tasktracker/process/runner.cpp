#include "tasktracker/process/runner.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <deque>
#include <optional>
#include <string_view>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/system_time.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/process/channel.h"
#include "tasktracker/process/confined_task.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/process/memory_watch.h"
#include "tasktracker/process/process_tree.h"
#include "tasktracker/process/running_attempt.h"

namespace muster::tasktracker {
namespace {

/// Attempts that are queued wait no longer than this for the one that runs.
constexpr Duration queue_patience = std::chrono::milliseconds{10};
constexpr int idle_worker_period_ms = 1000;
constexpr Duration worker_exit_grace = std::chrono::milliseconds{500};
constexpr int dismissal_period_ms = 20;

/// A runner obeys only its daemon, so it blocks every signal. It installs no handler and ignores no
/// signal, so a task only needs an empty mask.
Descriptor watch_children() {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  Descriptor descriptor{::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (!descriptor) throw_errno("wait for child processes");
  return descriptor;
}

/// Tasks inherit this. When a container runs out of memory, the kernel then ends one of them and
/// not the daemon, which is larger than many a task and would take them all with it.
void raise_oom_score() {
  constexpr std::string_view highest = "1000";
  const Descriptor score{::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)};
  [[maybe_unused]] const ssize_t written = ::write(score.get(), highest.data(), highest.size());
}

class Runner {
 public:
  void serve() {
    while (!orphaned_ || attempt_) wait_once();
    if (worker_) FileAccess{}.remove({worker_->folder()});
    dismiss_worker();
  }
  void serve_in(const std::string& workspace);

 private:
  enum Source : std::uint8_t {
    daemon_socket,
    children,
    worker_socket,
    task_out,
    task_err,
    source_count
  };

  void wait_once();
  void read_requests(Instant now);
  void start(std::uint64_t id, TaskSetup task, Instant now);
  void advance_attempt(Instant now);
  void report_progress(Instant now);
  bool may_take_next(const AttemptEvent& end) const;
  void end_attempt();
  void close_queue();
  void drop_queue();
  bool reap_idle_children();
  bool idle_worker_has_grown() const;
  void dismiss_worker();
  void tidy_up();

  Channel daemon_{Descriptor{STDIN_FILENO}};
  Descriptor children_ = watch_children();
  Descriptor home_{::open(".", O_PATH | O_CLOEXEC)};
  bool away_ = false;  ///< The last task took it out of `home_`.
  bool orphaned_ = false;
  bool retired_ = false;           ///< The daemon lives, and will give its work to another runner.
  mode_t own_umask_ = ::umask(0);  ///< For a job that has none.
  std::optional<JobContext> job_;
  std::optional<Worker> worker_;
  std::optional<RunningAttempt> attempt_;
  std::uint64_t attempt_id_ = 0;
  std::uint64_t memory_limit_ = 0;  ///< Of the last attempt.
  std::deque<std::pair<std::uint64_t, TaskSetup>> queue_;
  std::optional<Instant> queue_open_until_;
};

void Runner::serve_in(const std::string& workspace) {
  ::prctl(PR_SET_DUMPABLE, 0);  // Its tasks cannot look into it, or steer it.
  make_private_folder(workspace);
  daemon_.send(HelperReply{});
  serve();
  if (retired_) return;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator{workspace, gone}) {
    remove_attempt_file(entry);
  }
}

void Runner::wait_once() {
  std::array<pollfd, source_count> sources{};
  const auto events = static_cast<short>(daemon_.has_unsent() ? POLLIN | POLLOUT : POLLIN);
  sources[daemon_socket] = {orphaned_ ? -1 : daemon_.descriptor(), events};
  sources[children] = {children_.get(), POLLIN};
  int timeout = worker_ ? idle_worker_period_ms : -1;
  if (attempt_) {
    const bool sends = worker_ && worker_->has_unsent();
    sources[worker_socket] = {worker_ ? worker_->socket() : -1,
                              static_cast<short>(sends ? POLLIN | POLLOUT : POLLIN)};
    sources[task_out] = {attempt_->pipe(Stream::out), POLLIN};
    sources[task_err] = {attempt_->pipe(Stream::err), POLLIN};
    const Instant deadline =
        std::min(attempt_->deadline(), queue_.empty() ? Instant::max() : queue_open_until_.value());
    const Duration left = std::max(deadline - now().instant, Duration{});
    timeout = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
  }
  const int ready = ::poll(sources.data(), attempt_ ? source_count : worker_socket, timeout);
  if (ready == 0 && !attempt_ && idle_worker_has_grown()) dismiss_worker();

  const Instant instant = now().instant;
  if (sources[task_out].revents != 0) attempt_->on_readable(Stream::out, instant);
  if (sources[task_err].revents != 0) attempt_->on_readable(Stream::err, instant);
  if ((sources[worker_socket].revents & POLLOUT) != 0) worker_->flush();
  if ((sources[worker_socket].revents & ~POLLOUT) != 0) attempt_->on_worker_readable(instant);
  if (sources[children].revents != 0) {
    signalfd_siginfo signal{};
    [[maybe_unused]] const ssize_t count = ::read(children_.get(), &signal, sizeof signal);
    if (attempt_) {
      attempt_->on_child_ended(instant);
    } else if (reap_idle_children()) {
      dismiss_worker();  // The next call starts another.
    }
  }
  if ((sources[daemon_socket].revents & POLLOUT) != 0) daemon_.flush();
  if ((sources[daemon_socket].revents & ~POLLOUT) != 0) read_requests(instant);
  if (attempt_) advance_attempt(instant);
}

void Runner::read_requests(Instant now) {
  if (!daemon_.fill()) {
    orphaned_ = true;
    if (attempt_) attempt_->stop({}, now);
    return;
  }
  while (auto request = daemon_.receive<RunnerRequest>()) {
    if (request->dismiss_worker) {
      dismiss_worker();
      daemon_.send(AttemptEvent{.worker_is_gone = true});
    }
    if (request->job) {
      ::umask(request->job->process.umask.value_or(own_umask_));
      job_.emplace(std::move(*request->job));
    }
    if (request->start) start(request->attempt, std::move(*request->start), now);
    if (request->drop_queue && queue_open_until_) drop_queue();
    if (request->queue && queue_open_until_)
      queue_.emplace_back(request->attempt, std::move(*request->queue));
    if (!attempt_ || request->attempt != attempt_id_) continue;
    if (request->refused) attempt_->on_refused(*request->refused);
    if (request->side_effect) attempt_->note_side_effect(*request->side_effect);
    if (!request->meeting.empty()) attempt_->meet(std::move(request->meeting), now);
    if (request->adjust) attempt_->adjust(*request->adjust, now);
    if (request->stop) attempt_->stop(*request->stop, now);
  }
}

void Runner::start(std::uint64_t id, TaskSetup task, Instant now) {
  attempt_id_ = id;
  memory_limit_ = task.memory_limit;
  queue_open_until_ = now + queue_patience;
  away_ = !job_.value().setup().cwd.empty() || !task.cwd.empty() || !task.sandbox.empty();
  attempt_.emplace(*job_, worker_, std::move(task), now);
  if (!worker_) job_->make_pipes_ahead();
}

void Runner::close_queue() {
  queue_.clear();
  queue_open_until_.reset();
}

void Runner::drop_queue() {
  close_queue();
  daemon_.send(AttemptEvent{.queue_dropped = true});
}

/// The next of the queue may be over at once, because it cannot start.
void Runner::advance_attempt(Instant now) {
  attempt_->on_time(now);
  if (!attempt_->over()) return report_progress(now);
  while (attempt_ && attempt_->over()) end_attempt();
}

void Runner::report_progress(Instant now) {
  if (!queue_.empty() && now >= queue_open_until_) drop_queue();
  // While the daemon does not read, growth is dropped: the next event tells of it as well.
  const auto growth = attempt_->take_growth(now);
  if (growth && !daemon_.has_unsent()) daemon_.send(*growth);
  const std::uint64_t memory = daemon_.has_unsent() ? 0 : attempt_->take_memory_growth();
  if (memory > 0) daemon_.send(AttemptEvent{.used_memory = memory});
}

/// A command's failure may be the machine's, or the last that its job allows.
bool Runner::may_take_next(const AttemptEvent& end) const {
  if (queue_.empty()) return false;
  return queue_.front().second.call ? worker_.has_value()
                                    : end.result.value().state == AttemptState::succeeded;
}

void Runner::end_attempt() {
  bool next_starts = false;
  if (orphaned_) {
    FileAccess{}.remove(attempt_files(attempt_->file_prefix()));
  } else {
    AttemptEvent end = attempt_->conclude();
    retired_ = end.left_processes;
    end.next_starts = next_starts = may_take_next(end);
    daemon_.send(end);
  }
  attempt_.reset();
  if (!worker_) tidy_up();
  if (!next_starts) return close_queue();
  // Should this process die, the daemon must know that the next attempt may have run.
  for (pollfd room{daemon_.descriptor(), POLLOUT}; daemon_.has_unsent(); daemon_.flush())
    ::poll(&room, 1, -1);
  start(queue_.front().first, std::move(queue_.front().second), now().instant);
  queue_.pop_front();
}

/// Returns whether the worker was among them.
bool Runner::reap_idle_children() {
  bool has_lost_worker = false;
  for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
    has_lost_worker |= worker_ && child == worker_->process();
  }
  return has_lost_worker;
}

/// A call may leave a thread or a process at work, and the daemon counts on the figure that it has.
bool Runner::idle_worker_has_grown() const {
  const std::vector<pid_t> tree = with_descendants(children_of(::getpid()));
  const std::uint64_t known = worker_.value().memory.resident;
  const std::uint64_t held = resident_memory(tree);
  return held > known + std::max(known / 4, small_memory) ||
         (memory_limit_ > 0 && held > memory_limit_ && proportional_memory(tree) > memory_limit_);
}

/// Blocks until the worker and all that its calls have started are gone, or will not go.
void Runner::dismiss_worker() {
  if (!worker_) return;
  // With its socket closed, a worker exits as its program would: it flushes files that are open.
  worker_->hang_up();
  const Instant start = now().instant;
  for (bool exiting = ::kill(worker_->process(), 0) == 0;;) {
    const Duration waited = now().instant - start;
    exiting &= !reap_idle_children() && waited < worker_exit_grace;
    const std::vector<pid_t> tree = with_descendants(children_of(::getpid()));
    if (tree.empty() || waited >= longest_dismissal) break;
    if (!exiting) std::ranges::for_each(tree, [](pid_t process) { ::kill(process, SIGKILL); });
    pollfd ended{children_.get(), POLLIN};
    ::poll(&ended, 1, dismissal_period_ms);
    signalfd_siginfo signal{};
    [[maybe_unused]] const ssize_t count = ::read(children_.get(), &signal, sizeof signal);
  }
  worker_.reset();
  tidy_up();
  shrink_footprint();
}

void Runner::tidy_up() {
  if (job_.value().setup().confined) empty_private_folders();
  // An idle runner must not keep a job's file system busy.
  if (away_) {
    [[maybe_unused]] const int status = ::fchdir(home_.get());
  }
}

}  // namespace

int run_runner(std::uint64_t descriptor_limit, const std::string& workspace) {
  try {
    ::prctl(PR_SET_NAME, runner_name);
    rlimit descriptors{};
    ::getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptor_limit;
    ::setrlimit(RLIMIT_NOFILE, &descriptors);
    adopt_orphans();
    raise_oom_score();
    Runner runner;
    shrink_footprint();
    workspace.empty() ? runner.serve() : runner.serve_in(workspace);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", runner_name, error.what());
    return 1;
  }
}

}  // namespace muster::tasktracker
