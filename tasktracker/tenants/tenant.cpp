#include "tasktracker/tenants/tenant.h"

#include <stdexcept>
#include <system_error>

#include <poll.h>
#include <sys/socket.h>

#include "tasktracker/isolation/users_folder.h"
#include "tasktracker/process/packet.h"

namespace muster::tasktracker {

Tenant::~Tenant() {
  if (identity_.tenant == 0) return;
  try {
    spawner_.send(request_for(SpawnAction::remove_tenant));
  } catch (const std::exception&) {
    return;  // Her folder then stays for as long as the users' folder.
  }
}

SpawnRequest Tenant::request_for(SpawnAction action) const {
  SpawnRequest request = identity_;
  request.action = action;
  return request;
}

const Workspace& Tenant::take_workspace(const std::vector<std::string>& devices) {
  if (std::vector<const Workspace*>& free = free_[devices]; !free.empty()) {
    const Workspace& workspace = *free.back();
    free.pop_back();
    return workspace;
  }
  SpawnRequest request = request_for(SpawnAction::runner);
  request.workspace = workspaces_.size() + 1;
  request.devices = devices;
  return workspaces_.emplace_back(
      Workspace{.folder = workspace_in(users_folder_, request.tenant, request.workspace),
                .devices = devices,
                .start_runner = [this, request] { return spawner_.send(request); }});
}

Descriptor Tenant::take_helper() {
  for (std::unique_lock lock{mutex_}; !idle_helpers_.empty();) {
    Descriptor helper = std::move(idle_helpers_.back());
    idle_helpers_.pop_back();
    // An idle one says nothing, unless its owner has killed it.
    if (pollfd closed{helper.get(), POLLIN}; ::poll(&closed, 1, 0) == 0) return helper;
  }
  return spawner_.call(request_for(SpawnAction::file_helper));
}

std::string Tenant::call(const HelperRequest& request, FileContext& context) {
  Descriptor helper = take_helper();
  std::optional<Packet> answer;
  if (send_packet(helper.get(), ipc::to_binary(request), context.file)) {
    // Its monitor then kills it, and closes the socket once it is gone.
    const std::stop_callback kill{context.stop, [&helper] { ::shutdown(helper.get(), SHUT_WR); }};
    answer = receive_packet(helper.get());
  }
  if (!answer) {
    throw std::system_error(std::make_error_code(std::errc::broken_pipe),
                            "the process that handles its files has ended");
  }
  if (!context.stop.stop_requested()) {
    const std::scoped_lock lock{mutex_};
    idle_helpers_.push_back(std::move(helper));
  }
  context.file = std::move(answer->file);
  auto reply = ipc::from_binary<HelperReply>(answer->bytes);
  reply.check();
  return std::move(reply.result);
}

}  // namespace muster::tasktracker
