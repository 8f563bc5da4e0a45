#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/nodes/remote_process.h"
#include "common/os/file_io.h"
#include "common/text/text.h"
#include "tasktracker/nodes/helpers.h"
#include "tasktracker/process/node_messages.h"

namespace muster::tasktracker {
namespace {

constexpr std::size_t longest_held_line = 64 << 10;
/// When one rank has failed, the others get SIGTERM and this long.
constexpr Duration grace_of_ranks = std::chrono::seconds{5};

/// Its threads never end, so it is never destroyed.
class Ranks {
 public:
  explicit Ranks(NodeGroup group) : group_(std::move(group)) {
    forward_signals(group_,
                    [this, started = started_.get_future().share()](int signal, bool is_stop) {
                      started.wait();
                      if (is_stop) is_stopping_ = true;
                      // A stop has reached the first rank already, which runs on this node.
                      for (std::size_t rank = is_stop ? 1 : 0; rank < processes_.size(); ++rank)
                        processes_[rank].signal(signal);
                    });
  }

  [[noreturn]] void run(const std::vector<std::string>& command) {
    ipc::RpcService service{node_service_options()};
    for (const NodeContact& node : group_.nodes) {
      try {
        processes_.emplace_back(service, node,
                                StartProcessRequest{.argv = command, .linger = group_.linger});
      } catch (const ipc::Error& error) {
        const bool is_unreachable = error.code() != ipc::ErrorCode::remote;
        end(processes_.size(), is_unreachable ? unreachable_status : cannot_start_status,
            error.what());
        std::_Exit(status_);
      }
    }
    started_.set_value();
    for (std::size_t rank = 0; rank < processes_.size(); ++rank) {
      rank == 0 ? processes_[rank].feed_from(STDIN_FILENO) : processes_[rank].close_input();
      std::thread{[this, rank] { follow(rank); }}.detach();
    }

    std::unique_lock lock{mutex_};
    const auto all_have_ended = [this] { return ended_ == processes_.size(); };
    changed_.wait(lock, [&] { return all_have_ended() || (status_ != 0 && !is_stopping_); });
    if (!all_have_ended()) {
      for (const RemoteProcess& process : processes_) process.signal(SIGTERM);
      changed_.wait_for(lock, grace_of_ranks, all_have_ended);
    }
    std::_Exit(status_);
  }

 private:
  /// Only whole lines are written, so that those of two ranks do not mix.
  void follow(std::size_t rank) {
    std::map<int, std::string> held;
    int status = unreachable_status;
    std::string cause;
    try {
      status = processes_[rank].copy_output([&](int descriptor, std::string_view bytes) {
        std::string& text = held[descriptor] += bytes;
        const std::size_t lines = text.find_last_of("\n\r") + 1;
        const std::size_t size = text.size() - lines > longest_held_line ? text.size() : lines;
        write(descriptor, std::string_view{text}.substr(0, size));
        text.erase(0, size);
      });
      cause = fmt::format("it exited with code {}", status);
    } catch (const ipc::Error& error) {
      cause = error.what();
    }
    for (const auto& [descriptor, rest] : held) {
      if (!rest.empty()) write(descriptor, processes_.size() > 1 ? rest + '\n' : rest);
    }
    end(rank, status, cause);
  }

  void write(int descriptor, std::string_view bytes) {
    const std::scoped_lock lock{mutex_};
    write_all(descriptor, bytes, "the task's output");
  }

  void end(std::size_t rank, int status, std::string_view cause) {
    const std::scoped_lock lock{mutex_};
    if (status != 0 && status_ == 0) {
      status_ = status;
      if (!is_stopping_) {
        fmt::print(stderr, "muster: rank {} failed on {}: {}\n", rank,
                   printable(group_.nodes[rank].tracker), cause);
      }
    }
    ++ended_;
    changed_.notify_one();
  }

  const NodeGroup group_;
  std::vector<RemoteProcess> processes_;  ///< Fixed once `started_` is set.
  std::promise<void> started_;
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t ended_ = 0;
  int status_ = 0;  ///< Of the first that has failed.
};

}  // namespace

int run_on_each_node(std::vector<std::string> command) {
  ::prctl(PR_SET_NAME, each_node_name);
  Ranks{NodeGroup::of_this_task()}.run(command);
}

}  // namespace muster::tasktracker
