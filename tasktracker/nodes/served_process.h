/// A process that an agent has started for a caller on another node. Blocking, and for any thread.
#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string_view>

#include <sys/types.h>

#include "common/nodes/node_group.h"
#include "common/os/clock.h"
#include "common/os/file_io.h"
#include "common/protocol/node_protocol.h"

namespace muster::tasktracker {

class ServedProcess {
 public:
  /// Changes the present folder, so only one thread at a time may make one. Throws
  /// std::runtime_error if it cannot start.
  ServedProcess(const NodeGroup& group, const std::filesystem::path& node_folder,
                const StartProcessRequest& request);

  /// No data closes its stdin. Throws std::system_error if it reads no more.
  void write_input(std::string_view data);
  ProcessOutput read_output();
  /// Those that end or resume a program go to its whole group, as from a terminal.
  void signal(int number);

 private:
  void reap();
  bool has_ended(ProcessOutput& output);

  pid_t process_ = 0;
  std::optional<Duration> linger_;
  std::atomic<bool> is_reaped_ = false;
  std::atomic<bool> group_is_gone_ = false;

  std::mutex input_mutex_;
  Descriptor input_;

  std::mutex output_mutex_;
  std::array<Descriptor, 2> output_;
  Descriptor exit_;  ///< Readable once it has exited.
  int status_ = 0;
  Instant exited_;
};

}  // namespace muster::tasktracker
