#include "tasktracker/tenants/spawner_link.h"

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <sys/wait.h>

#include "common/os/spawn.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/process/packet.h"

namespace muster::tasktracker {

SpawnerLink::SpawnerLink(const SpawnerSettings& settings, std::function<void()> on_death)
    : on_death_(std::move(on_death)) {
  // Not the daemon's stderr: a task could name its runner's, and so read the daemon's log.
  const Descriptor null = open_file("/dev/null", O_WRONLY);
  SocketPair ends = make_socket_pair();
  process_ = spawn_process("/proc/self/exe", {spawner_name, nullptr},
                           {.streams = {ends.theirs.get(), null.get(), null.get()},
                            .group = ChildSetup::Group::own_session,
                            .folder = "/",
                            .reset_inherited = true,
                            .block_signals = true});
  if (process_ < 0) throw_errno("start the spawner");
  socket_ = std::move(ends.ours);
  send_packet(socket_.get(), ipc::to_binary(settings));
}

SpawnerLink::~SpawnerLink() {
  socket_.reset();
  ::waitpid(process_, nullptr, 0);
}

Descriptor SpawnerLink::send(const SpawnRequest& request) {
  SocketPair ends = make_socket_pair();
  const std::scoped_lock lock{mutex_};
  if (!send_packet(socket_.get(), ipc::to_binary(request), ends.theirs)) {
    const int cause = errno;
    if (cause == EPIPE) on_death_();
    throw std::system_error(cause, std::generic_category(), "cannot reach the spawner");
  }
  return std::move(ends.ours);
}

Descriptor SpawnerLink::call(const SpawnRequest& request) {
  Descriptor socket = send(request);
  const std::optional<Packet> reply = receive_packet(socket.get());
  if (!reply) throw std::runtime_error(died_at_start);
  ipc::from_binary<HelperReply>(reply->bytes).check();
  return socket;
}

}  // namespace muster::tasktracker
