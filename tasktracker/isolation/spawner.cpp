#include "tasktracker/isolation/spawner.h"

#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tasktracker/isolation/monitor.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/process/packet.h"

namespace muster::tasktracker {
namespace {

class Spawner {
 public:
  explicit Spawner(SpawnerSettings settings)
      : settings_(std::move(settings)), users_(settings_.users_folder) {}

  void serve() {
    while (const std::optional<Packet> packet = receive_packet(STDIN_FILENO)) {
      try {
        carry_out(ipc::from_binary<SpawnRequest>(packet->bytes), packet->file);
      } catch (const std::exception& error) {
        send_packet(packet->file.get(), ipc::to_binary(HelperReply::of(error)));
      }
    }
    lifeline_.write.reset();
    ::wait(nullptr);  // With SIGCHLD ignored, this returns when no child is left.
    users_.remove_all();
  }

 private:
  void carry_out(const SpawnRequest& request, const Descriptor& socket) {
    if (request.action == SpawnAction::make_users_folder) {
      users_.make(settings_.daemon_uid);
      send_packet(socket.get(), ipc::to_binary(HelperReply{}));
    }
    // The rest may take long: a tree may be large, and an account on a directory server.
    const pid_t child = ::fork();
    if (child < 0) throw_errno("start a process");
    if (child > 0) return;
    ::dup2(socket.get(), STDIN_FILENO);
    lifeline_.write.reset();
    if (request.action == SpawnAction::make_users_folder) {
      users_.remove_abandoned();
    } else if (request.action == SpawnAction::remove_tenant) {
      users_.remove(std::to_string(request.tenant));
    } else {
      run_monitor(settings_, users_, request, lifeline_.read);
    }
    std::_Exit(EXIT_SUCCESS);
  }

  SpawnerSettings settings_;
  UsersFolder users_;
  Pipe lifeline_ = make_pipe();  ///< Its closing tells the monitors to end.
};

}  // namespace

int run_spawner() {
  ::prctl(PR_SET_NAME, spawner_name);
  std::signal(SIGCHLD, SIG_IGN);
  const std::optional<Packet> settings = receive_packet(STDIN_FILENO);
  if (!settings) return EXIT_FAILURE;
  Spawner{ipc::from_binary<SpawnerSettings>(settings->bytes)}.serve();
  return EXIT_SUCCESS;
}

}  // namespace muster::tasktracker
