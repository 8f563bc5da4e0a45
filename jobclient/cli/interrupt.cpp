#include "jobclient/cli/interrupt.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

#include <semaphore.h>
#include <unistd.h>

namespace muster::jobclient {
namespace {

using namespace std::chrono_literals;

/// One Ctrl-C can arrive twice: `timeout` and `sudo` pass on what the whole group already got.
constexpr auto duplicate_signal_window = 200ms;

// A signal handler can reach nothing but globals.
std::atomic<bool> interrupt_exists = false;
std::atomic<int> first_signal = 0;
std::atomic<std::chrono::steady_clock::time_point> first_signal_time;
sem_t signal_arrived;

[[noreturn]] void exit_for(int signal) { _exit(128 + signal); }

void on_stop_signal(int signal) {
  if (!interrupt_exists) exit_for(signal);
  const int saved_errno = errno;
  const auto now = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point first{};
  if (first_signal_time.compare_exchange_strong(first, now)) {
    first_signal = signal;
    sem_post(&signal_arrived);
  } else if (now - first > duplicate_signal_window) {
    exit_for(signal);
  }
  errno = saved_errno;
}

}  // namespace

/// With glibc's signal(), a handler stays installed and an interrupted system call restarts.
void install_signal_handlers() {
  sem_init(&signal_arrived, 0, 0);
  std::signal(SIGINT, on_stop_signal);
  std::signal(SIGTERM, on_stop_signal);
  std::signal(SIGPIPE, SIG_IGN);
}

bool is_interrupted() {
  // sigpending() shows only signals that this thread blocks.
  sigset_t stop_signals;
  sigset_t before;
  sigset_t pending;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&stop_signals, signal);
  pthread_sigmask(SIG_BLOCK, &stop_signals, &before);
  sigpending(&pending);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1 ||
         first_signal != 0;
}

Interrupt::Interrupt(std::function<void()> react, std::chrono::seconds timeout)
    : thread_([react = std::move(react), timeout] {
        while (sem_wait(&signal_arrived) != 0) continue;
        if (first_signal == 0) return;
        react();
        if (timeout == 0s) exit_for(first_signal);
        std::signal(SIGALRM, [](int /*alarm*/) { exit_for(first_signal); });
        alarm(static_cast<unsigned>(timeout.count()));
      }) {
  interrupt_exists = true;
}

Interrupt::~Interrupt() {
  interrupt_exists = false;
  sem_post(&signal_arrived);
  thread_.join();
}

std::optional<ExitCode> Interrupt::exit_code() const {
  if (first_signal == 0) return std::nullopt;
  return first_signal == SIGINT ? ExitCode::interrupted : ExitCode::terminated;
}

}  // namespace muster::jobclient
