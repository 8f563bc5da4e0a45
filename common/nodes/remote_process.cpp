#include "common/nodes/remote_process.h"

#include <csignal>
#include <thread>

#include <unistd.h>

#include <muster/ipc/detail/backoff.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t input_piece_bytes = 256 << 10;

}  // namespace

ipc::RpcService::Options node_service_options() {
  return {.connect_timeout = 30s, .dead_after = 24h};
}

RemoteProcess::RemoteProcess(ipc::RpcService& service, const NodeContact& node,
                             const StartProcessRequest& request)
    : agent_(service, ipc::Target{.addresses = {ipc::Address::tcp(node.host, node.port)},
                                  .credentials = {{node_identity, node.key}},
                                  .options = {.timeout = ipc::forever}}) {
  // The nodes hear of their meeting one by one.
  for (ipc::detail::Backoff<Duration> backoff{2ms};; backoff.grow(200ms)) {
    try {
      process_ = agent_.call<&NodeProtocol::start_process>(request);
      break;
    } catch (const ipc::Error& error) {
      if (error.code() != ipc::ErrorCode::unavailable) throw;
    }
    std::this_thread::sleep_for(backoff.pause());
  }
  agent_.async<&NodeProtocol::hold_process>(process_);
}

void RemoteProcess::feed_from(int descriptor) const {
  std::thread{[self = *this, descriptor] {
    std::string piece(input_piece_bytes, '\0');
    for (ssize_t count = 0; (count = ::read(descriptor, piece.data(), piece.size())) > 0;) {
      const auto taken = self.agent_.async<&NodeProtocol::write_input>(
          {self.process_, piece.substr(0, static_cast<std::size_t>(count))});
      taken.wait();
      if (taken.error()) return;  // It reads no more.
    }
    self.close_input();
  }}.detach();
}

void RemoteProcess::close_input() const { agent_.async<&NodeProtocol::write_input>({process_}); }

void RemoteProcess::signal(int number) const {
  agent_.async<&NodeProtocol::signal_process>({process_, number});
}

int RemoteProcess::copy_output(const std::function<void(int, std::string_view)>& write) const {
  while (true) {
    const ProcessOutput output = agent_.call<&NodeProtocol::read_output>(process_);
    if (!output.out.empty()) write(STDOUT_FILENO, output.out);
    if (!output.err.empty()) write(STDERR_FILENO, output.err);
    if (output.status) return *output.status;
  }
}

void forward_signals(const NodeGroup& group, std::function<void(int, bool)> forward) {
  sigset_t signals;
  ::sigfillset(&signals);
  for (const int own : {SIGCHLD, SIGPIPE, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    ::sigdelset(&signals, own);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread{[signals, runner = group.runner, forward = std::move(forward)] {
    for (siginfo_t got{};;) {
      if (::sigwaitinfo(&signals, &got) < 0) continue;
      // A runner queues the signals that are for the first process alone.
      forward(got.si_signo, got.si_code == SI_USER && got.si_pid == runner);
    }
  }}.detach();
}

}  // namespace muster
