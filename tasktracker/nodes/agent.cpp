#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <map>
#include <memory>
#include <thread>

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <muster/common/errors.h>
#include <muster/ipc/binary_archive.h>
#include <muster/ipc/proxy.h>
#include <muster/ipc/server.h>

#include "common/os/random.h"
#include "tasktracker/nodes/helpers.h"
#include "tasktracker/nodes/served_process.h"
#include "tasktracker/process/node_messages.h"

namespace muster::tasktracker {
namespace {

constexpr std::size_t agent_key_bytes = 32;

/// Lives until the program ends, so its threads need no joining. A call that waits for a process
/// gets a thread of its own.
class Agent final : public NodeProtocol {
 public:
  explicit Agent(std::filesystem::path node_folder) : node_folder_(std::move(node_folder)) {}

  NodeProcess start_process(StartProcessRequest request) override {
    const std::scoped_lock lock{mutex_};
    if (!group_ && !exists(node_folder_ / node_group_file_name)) {
      throw ipc::Unavailable("it has not yet met the other nodes");
    }
    if (!group_) group_ = NodeGroup::read(node_folder_);
    try {
      processes_.emplace(++last_id_,
                         Entry{std::make_shared<ServedProcess>(*group_, node_folder_, request)});
    } catch (const std::runtime_error& error) {
      throw ipc::RemoteError(errors::invalid_request, error.what());
    }
    return {last_id_};
  }

  ipc::Future<void> hold_process(NodeProcess id) override {
    const Entry entry = find(id);
    entry.ended.on_cancel([this, id, process = entry.process] {
      process->signal(SIGKILL);
      std::thread{[this, id, process] {
        while (!process->read_output().status) continue;
        forget(id);
      }}.detach();
    });
    return entry.ended.future();
  }

  ipc::Future<void> write_input(ProcessInput input) override {
    const ipc::Promise<void> taken;
    std::thread{[taken, process = find(input.process).process, data = std::move(input.data)] {
      taken.set_from([&] { process->write_input(data); });
    }}.detach();
    return taken.future();
  }

  ipc::Future<ProcessOutput> read_output(NodeProcess id) override {
    const ipc::Promise<ProcessOutput> reply;
    std::thread{[this, reply, id, process = find(id).process] {
      ProcessOutput output = process->read_output();
      const bool is_last = output.status.has_value();
      reply.set_value(std::move(output));
      if (is_last) forget(id);
    }}.detach();
    return reply.future();
  }

  void signal_process(ProcessSignal signal) override {
    find(signal.process).process->signal(signal.number);
  }

  void await_processes() {
    std::unique_lock lock{mutex_};
    none_left_.wait(lock, [this] { return processes_.empty(); });
  }

 private:
  struct Entry {
    std::shared_ptr<ServedProcess> process;
    ipc::Promise<void> ended;
  };

  Entry find(NodeProcess process) {
    const std::scoped_lock lock{mutex_};
    const auto found = processes_.find(process.id);
    if (found == processes_.end())
      throw ipc::RemoteError(errors::not_found, "the process has ended");
    return found->second;
  }

  void forget(NodeProcess process) {
    std::unique_lock lock{mutex_};
    const auto entry = processes_.extract(process.id);
    none_left_.notify_all();
    lock.unlock();
    if (entry) entry.mapped().ended.set_value();
  }

  const std::filesystem::path node_folder_;
  std::mutex mutex_;
  std::condition_variable none_left_;
  std::optional<NodeGroup> group_;
  std::map<std::uint64_t, Entry> processes_;
  std::uint64_t last_id_ = 0;
};

/// The kernel picks one that is free at every IPv4 address.
std::uint16_t find_free_port() {
  const Descriptor probe{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{.sin_family = AF_INET};
  socklen_t size = sizeof address;
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  if (::bind(probe.get(), any, size) != 0 || ::getsockname(probe.get(), any, &size) != 0) {
    throw_errno("find a free port");
  }
  return ntohs(address.sin_port);
}

sigset_t signal_set(std::initializer_list<int> numbers) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : numbers) ::sigaddset(&signals, number);
  return signals;
}

void serve_node(const AgentOrder& order) {
  const sigset_t blocked = signal_set({SIGTERM, SIGPIPE});
  ::pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::string key = random_hex(agent_key_bytes);
  ipc::RpcService service;
  Agent agent{order.node_folder};
  ipc::Server server = ipc::Server::Builder{service}
                           .listen(ipc::Address::tcp(order.node.listen, 0))
                           .keys([&key](std::string_view /*identity*/) { return key; })
                           .limits({.idle_timeout = std::chrono::hours{24}})
                           .handlers(1)
                           .add<NodeProtocol>(agent)
                           .build();
  const NodeContact contact{.host = order.node.host,
                            .port = server.address().port,
                            .key = key,
                            .free_port = find_free_port()};
  ipc::Proxy<AgentProtocol>{service, ipc::Address{.path = order.umbilical, .any_uid = true}}
      .call<&AgentProtocol::report_ready>({order.token, contact});

  const sigset_t stop = signal_set({SIGTERM});
  while (::sigwaitinfo(&stop, nullptr) < 0) continue;
  agent.await_processes();
  server.stop();
  // Its tasktracker holds such an end for a moment, since its own SIGTERM may follow.
  ::pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  ::raise(SIGTERM);
}

}  // namespace

int run_node_agent() {
  ::prctl(PR_SET_NAME, node_agent_name);
  try {
    serve_node(ipc::from_binary<AgentOrder>(read_all(STDIN_FILENO, "the order")));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "it cannot serve the task's other nodes: %s\n", error.what());
  }
  return EXIT_FAILURE;
}

}  // namespace muster::tasktracker
