#include "tasktracker/launchers/runner_pool.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <span>
#include <stdexcept>
#include <string>

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/spawn.h"
#include "tasktracker/process/packet.h"
#include "tasktracker/process/process_tree.h"

namespace muster::tasktracker {
namespace {

constexpr std::int64_t children_key = -1;
constexpr std::int64_t closing_key = -2;
constexpr std::int64_t dismissal_key = -3;

constexpr int sweep_period_ms = 10;
constexpr std::chrono::seconds closing_timeout{2};

sigset_t child_signal() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  return signals;
}

/// In a session of its own, so that the daemon's terminal signals neither it nor its tasks.
pid_t spawn_runner(const RunnerPool::Options& options, int socket) {
  const Descriptor null = open_file("/dev/null", O_WRONLY);
  const std::string limit = std::to_string(options.descriptor_limit);
  const pid_t process =
      spawn_process(options.program.c_str(), {runner_name, limit.c_str(), nullptr},
                    {.streams = {socket, null.get(), STDERR_FILENO},
                     .group = ChildSetup::Group::own_session,
                     .reset_inherited = true,
                     .block_signals = true});
  if (process < 0) throw_errno("start a runner from", options.program);
  return process;
}

void reap_children(int signals) {
  signalfd_siginfo signal{};
  [[maybe_unused]] const ssize_t count = ::read(signals, &signal, sizeof signal);
  while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
}

}  // namespace

void RunnerPool::block_child_signal() {
  const sigset_t signals = child_signal();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

RunnerPool::RunnerPool(Options options, Listener listener)
    : options_(std::move(options)),
      listener_(std::move(listener)),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      closing_(::eventfd(0, EFD_CLOEXEC)),
      dismissal_timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) {
  adopt_orphans();
  for (const pid_t child : children_of(::getpid())) inherited_.insert(child);
  const sigset_t signals = child_signal();
  children_.reset(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  watch(EPOLL_CTL_ADD, children_.get(), EPOLLIN, children_key);
  watch(EPOLL_CTL_ADD, closing_.get(), EPOLLIN, closing_key);
  watch(EPOLL_CTL_ADD, dismissal_timer_.get(), EPOLLIN | EPOLLET, dismissal_key);
  idle_[nullptr].push_back(add_runner(nullptr));
  thread_ = std::thread{[this] { serve(); }};
}

RunnerPool::~RunnerPool() {
  ::eventfd_write(closing_.get(), 1);
  thread_.join();
  runners_.clear();
  // Whoever waits for the daemon should find nothing left of it.
  const auto give_up = std::chrono::steady_clock::now() + closing_timeout;
  for (pollfd ended{children_.get(), POLLIN};
       kill_strays() && std::chrono::steady_clock::now() < give_up;) {
    ::poll(&ended, 1, sweep_period_ms);
    reap_children(children_.get());
  }
}

void RunnerPool::watch(int operation, int descriptor, std::uint32_t events,
                       std::int64_t key) const {
  epoll_event event{.events = events, .data = {.u64 = static_cast<std::uint64_t>(key)}};
  if (::epoll_ctl(epoll_.get(), operation, descriptor, &event) != 0) throw_errno("watch a runner");
}

RunnerPool::Key RunnerPool::add_runner(const Workspace* workspace) {
  Descriptor socket;
  pid_t process = 0;
  if (workspace != nullptr) {
    socket = workspace->start_runner();
  } else {
    SocketPair ends = make_socket_pair();
    process = spawn_runner(options_, ends.theirs.get());
    socket = std::move(ends.ours);
  }
  const Key key = socket.get();
  watch(EPOLL_CTL_ADD, key, EPOLLIN, key);
  runners_.emplace(key, Handle{.channel = Channel{std::move(socket)},
                               .process = process,
                               .workspace = workspace,
                               .starting = workspace != nullptr});
  return key;
}

RunnerPool::Key RunnerPool::take_runner(const TaskSetup& task, const Workspace* workspace) {
  if (task.call) {
    const auto warm = with_worker_.find(task.call->worker);
    if (warm != with_worker_.end()) return warm->second;
  }
  std::vector<Key>& idle = idle_[workspace];
  if (idle.empty()) return add_runner(workspace);
  const Key key = idle.back();
  idle.pop_back();
  return key;
}

void RunnerPool::start(AttemptId id, const std::shared_ptr<const JobSetup>& job, TaskSetup task,
                       const Workspace* workspace) {
  const std::lock_guard lock{mutex_};
  const Key key = take_runner(task, workspace);
  busy_.emplace(id, key);
  Handle& runner = runners_.at(key);
  runner.attempt = id;
  const auto worker = task.call ? std::optional{task.call->worker} : std::nullopt;
  runner.worker = worker;
  runner.queue_is_open = true;
  const bool is_held = task.awaits_dismissals && !dismissing_.empty();
  if (worker) with_worker_.emplace(*worker, key);
  RunnerRequest request{.attempt = raw(id), .start = std::move(task)};
  if (std::exchange(runner.job, job) != job) request.job = *job;
  if (!is_held) return send(runner, request);
  runner.held.push_back(std::move(request));
}

void RunnerPool::queue(AttemptId id, TaskSetup task, AttemptId behind) {
  const std::lock_guard lock{mutex_};
  const auto found = busy_.find(behind);
  if (found == busy_.end()) return;
  Handle& runner = runners_.at(found->second);
  if (!runner.queue_is_open) return;
  runner.queue.push_back(id);
  busy_.emplace(id, found->second);
  RunnerRequest request{.attempt = raw(id), .queue = std::move(task)};
  if (runner.held.empty()) return send(runner, request);
  runner.held.push_back(std::move(request));
}

void RunnerPool::clear_queue(Handle& runner) {
  for (const AttemptId id : std::exchange(runner.queue, {})) busy_.erase(id);
  runner.queue_is_open = false;
}

void RunnerPool::end_attempt(Handle& runner, const AttemptEvent& end) {
  const Key key = runner.channel.descriptor();
  if ((end.idle_worker && !runner.worker) ||
      (end.next_starts && ((runner.worker && !end.idle_worker) || runner.queue.empty()))) {
    throw std::runtime_error("a runner reports what it cannot have done");
  }
  busy_.erase(std::exchange(runner.attempt, {}).value());
  if (end.next_starts) {
    runner.attempt = runner.queue.front();
    return runner.queue.pop_front();
  }
  clear_queue(runner);
  if (end.idle_worker) return;
  if (const auto worker = std::exchange(runner.worker, {})) with_worker_.erase(*worker);
  idle_[runner.workspace].push_back(key);
}

void RunnerPool::dismiss(WorkerId worker) {
  const std::lock_guard lock{mutex_};
  const auto entry = with_worker_.extract(worker);
  if (!entry) return;
  Handle& runner = runners_.at(entry.mapped());
  runner.worker.reset();
  send(runner, {.dismiss_worker = true});
  // A workspace has no other runner. The daemon's own tasks need not wait for this one.
  if (runner.workspace != nullptr) idle_[runner.workspace].push_back(entry.mapped());
  if (dismissing_.empty()) {
    const itimerspec limit{.it_value = {.tv_sec = longest_dismissal.count()}};
    ::timerfd_settime(dismissal_timer_.get(), 0, &limit, nullptr);
  }
  dismissing_.insert(entry.mapped());
}

void RunnerPool::end_dismissal(Key key) {
  if (dismissing_.erase(key) > 0 && dismissing_.empty()) send_held();
}

void RunnerPool::send_held() {
  dismissing_.clear();
  for (auto& [key, runner] : runners_) {
    for (const RunnerRequest& request : std::exchange(runner.held, {})) send(runner, request);
  }
}

void RunnerPool::close(const Workspace& workspace) {
  const std::lock_guard lock{mutex_};
  const auto idle = idle_.extract(&workspace);
  if (!idle) return;
  // The pool's thread drops each when it has ended.
  for (const Key key : idle.mapped()) ::shutdown(key, SHUT_WR);
}

void RunnerPool::send(AttemptId id, RunnerRequest request) {
  request.attempt = raw(id);
  const std::lock_guard lock{mutex_};
  const auto found = busy_.find(id);
  if (found == busy_.end()) return;
  Handle& runner = runners_.at(found->second);
  if (!runner.held.empty()) return runner.held.push_back(std::move(request));
  send(runner, request);
}

void RunnerPool::send(Handle& runner, const RunnerRequest& request) {
  runner.channel.send(request);
  watch_for_room(runner);
  // A task can stop its parent.
  if (runner.process != 0 && !request.start && !request.queue) ::kill(runner.process, SIGCONT);
}

void RunnerPool::watch_for_room(Handle& runner) {
  const bool wanted = runner.channel.has_unsent();
  if (std::exchange(runner.awaits_room, wanted) == wanted) return;
  const Key key = runner.channel.descriptor();
  watch(EPOLL_CTL_MOD, key, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN, key);
}

void RunnerPool::serve() {
  std::array<epoll_event, 64> ready{};
  Events received;
  while (true) {
    const int count =
        ::epoll_wait(epoll_.get(), ready.data(), ready.size(), sweeping_ ? sweep_period_ms : -1);
    std::unique_lock lock{mutex_};
    for (const epoll_event& event : std::span{ready}.first(std::max(count, 0))) {
      const auto key = static_cast<std::int64_t>(event.data.u64);
      if (key == closing_key) return;
      if (key == children_key) {
        reap_children(children_.get());
      } else if (key == dismissal_key) {
        send_held();
      } else {
        on_runner_ready(static_cast<Key>(key), event.events, received);
      }
    }
    if (sweeping_ && !kill_strays()) {
      sweeping_ = false;
      const AttemptResult result{.state = AttemptState::lost, .error = "its runner died"};
      for (const AttemptId id : std::exchange(lost_, {}))
        received.push_back({id, {.result = result}});
    }
    lock.unlock();
    for (auto& [id, event] : received) listener_(id, std::move(event));
    received.clear();
  }
}

void RunnerPool::on_runner_ready(Key key, std::uint32_t events, Events& received) {
  Handle& runner = runners_.at(key);
  if ((events & EPOLLOUT) != 0) {
    runner.channel.flush();
    watch_for_room(runner);
  }
  try {
    if (runner.channel.fill() && receive_events(runner, received)) return;
  } catch (const std::exception&) {
    runner.starting = false;  // What a user's runner sends must not end the daemon.
  }
  if (runner.starting) fail_start(runner, {.error = died_at_start}, received);
  drop_runner(key);
}

/// Returns whether the runner stays.
bool RunnerPool::receive_events(Handle& runner, Events& received) {
  if (runner.starting) {
    const auto reply = runner.channel.receive<HelperReply>();
    if (!reply) return true;
    runner.starting = false;
    if (!reply->error.empty()) {
      fail_start(runner, *reply, received);
      return false;
    }
  }
  while (auto event = runner.channel.receive<AttemptEvent>()) {
    const Key key = runner.channel.descriptor();
    if (event->worker_is_gone) {
      if (runner.workspace == nullptr) idle_[nullptr].push_back(key);
      end_dismissal(key);
      continue;
    }
    const AttemptId id = runner.attempt.value();
    if (event->queue_dropped) clear_queue(runner);
    if (event->result) end_attempt(runner, *event);
    const bool retires = event->left_processes;
    received.emplace_back(id, std::move(*event));
    if (retires) return false;
  }
  return true;
}

void RunnerPool::fail_start(Handle& runner, const HelperReply& failure, Events& received) {
  const AttemptId id = std::exchange(runner.attempt, {}).value();
  busy_.erase(id);
  const AttemptResult result{.state = AttemptState::failed,
                             .error = failure.error,
                             .command_started = false,
                             .fault = failure.fault.value_or(FaultOf::machine_for_job)};
  received.push_back({id, {.result = result}});
}

void RunnerPool::drop_runner(Key key) {
  Handle& runner = runners_.at(key);
  clear_queue(runner);
  if (runner.attempt) {
    lost_.push_back(*runner.attempt);
    busy_.erase(*runner.attempt);
  }
  watch(EPOLL_CTL_DEL, key, 0, key);
  if (const auto idle = idle_.find(runner.workspace); idle != idle_.end()) {
    std::erase(idle->second, key);
  }
  if (runner.worker) with_worker_.erase(*runner.worker);
  runners_.erase(key);
  end_dismissal(key);
  sweeping_ = true;
}

/// The processes of a dead runner have become children of the daemon. Returns whether it saw any.
bool RunnerPool::kill_strays() {
  std::vector<pid_t> strays = children_of(::getpid());
  std::set<pid_t> known = inherited_;
  for (const auto& [key, runner] : runners_) known.insert(runner.process);
  std::erase_if(strays, [&known](pid_t child) { return known.contains(child); });
  for (const pid_t process : with_descendants(strays)) {
    if (::kill(process, SIGKILL) != 0 && errno == EPERM) inherited_.insert(process);
  }
  return !strays.empty();
}

}  // namespace muster::tasktracker
