#include "tasktracker/shipping/sandbox_supervisor.h"

#include <system_error>

namespace muster::tasktracker {

SandboxSupervisor::SandboxSupervisor(ipc::Endpoint& owner, const std::filesystem::path& work_folder,
                                     std::uint64_t cache_size)
    : main_thread_(owner.main_thread()),
      source_(owner.service()),
      cache_(work_folder / "cache", cache_size, std::bind_front(&FileSource::read, &source_)) {}

void SandboxSupervisor::open(AttemptId id, SandboxPlan plan, Filled filled) {
  Open& open = open_.emplace(id, Open{{cache_, std::move(plan)}}).first->second;
  auto fill = [this, &open, filled = std::move(filled)](const std::stop_token& stop) mutable {
    main_thread_.post([stop, filled = std::move(filled), refusal = open.sandbox.fill(stop)] {
      filled(stop.stop_requested() ? AttemptResult{.state = AttemptState::killed} : refusal);
    });
  };
  try {
    open.worker = std::jthread{std::move(fill)};
  } catch (const std::system_error&) {
    open_.erase(id);
    throw;
  }
}

void SandboxSupervisor::interrupt(AttemptId id) {
  if (const auto found = open_.find(id); found != open_.end()) found->second.worker.request_stop();
}

void SandboxSupervisor::close(AttemptId id, AttemptEvent end, Closed closed) {
  Open& open = open_.at(id);
  if (open.sandbox.is_lasting()) {
    open_.erase(id);
    return closed(std::move(end));
  }
  auto finish = [this, id, &open, end = std::move(end),
                 closed = std::move(closed)](const std::stop_token& stop) mutable {
    open.sandbox.close(end, stop);
    main_thread_.post([this, id, end = std::move(end), closed = std::move(closed)]() mutable {
      open_.erase(id);
      closed(std::move(end));
    });
  };
  try {
    open.worker = std::jthread{finish};
  } catch (const std::system_error&) {
    finish({});  // Without a thread, block: a late heartbeat is better than a lost result.
  }
}

}  // namespace muster::tasktracker
