// bystander JOB COMMAND...: runs the command, and meanwhile makes two calls again and again. One
// asks for the held job's status. The other sets its priority, which passes through the core's
// thread and the store's, and so feels a stall of either. Prints the microseconds that the command
// took, those of the slowest change, and those of the slowest status.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <functional>
#include <future>
#include <string>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <muster/client/job_client.h>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Drops its stdout. Returns whether it succeeded.
bool run(char** command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0], &actions, nullptr, command, environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

Clock::duration slowest_answer(const std::function<void()>& call, Clock::duration pause,
                               const std::atomic<bool>& done) {
  Clock::duration slowest{};
  do {
    const auto asked = Clock::now();
    call();
    slowest = std::max(slowest, Clock::now() - asked);
    std::this_thread::sleep_for(pause);
  } while (!done);
  return slowest;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("usage: bystander JOB COMMAND...\n", stderr);
    return 2;
  }
  muster::JobClient client;
  const muster::JobId job{std::stoull(argv[1])};
  std::atomic<bool> done = false;
  const auto repeat = [&done](std::function<void()> call, Clock::duration pause) {
    return std::async(std::launch::async, slowest_answer, std::move(call), pause, std::cref(done));
  };
  auto status = repeat([&] { client.get_job_status(job); }, 1ms);
  auto change = repeat([&] { client.update_job({.job = job, .priority = 0}); }, 20ms);

  const auto began = Clock::now();
  const bool succeeded = run(argv + 2);
  const auto took = Clock::now() - began;
  done = true;
  if (!succeeded) {
    fmt::print(stderr, "bystander: {} failed\n", argv[2]);
    return 1;
  }
  fmt::print("{} {} {}\n", took / 1us, change.get() / 1us, status.get() / 1us);
}
