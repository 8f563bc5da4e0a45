/// The daemon's end of its spawner (isolation/spawner.h). `main` owns it, and it must outlive the
/// Tenants. Any thread may call it.
#pragma once

#include <functional>
#include <mutex>

#include <sys/types.h>

#include "common/os/file_io.h"
#include "tasktracker/isolation/spawner_messages.h"

namespace muster::tasktracker {

class SpawnerLink {
 public:
  /// Starts the spawner, with the rights that this process has now. `on_death` is called if a
  /// request finds it gone. Throws std::system_error.
  SpawnerLink(const SpawnerSettings& settings, std::function<void()> on_death);
  /// Waits until the spawner, and all that it has started, is gone.
  ~SpawnerLink();
  SpawnerLink(const SpawnerLink&) = delete;
  SpawnerLink& operator=(const SpawnerLink&) = delete;

  /// Returns the socket on which the HelperReply will come. Throws std::system_error.
  Descriptor send(const SpawnRequest& request);
  /// The same, but waits for that reply, and throws the failure that it holds.
  Descriptor call(const SpawnRequest& request);

 private:
  std::function<void()> on_death_;
  std::mutex mutex_;
  Descriptor socket_;
  pid_t process_ = 0;
};

}  // namespace muster::tasktracker
