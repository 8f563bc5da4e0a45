/// The private cluster of `run --local`: the jobtracker and the tasktracker that lie beside this
/// program, in a temporary folder, with no TCP port.
///
/// A supervisor process, in a session of its own, starts them and then waits on a socket whose
/// other end this object holds. The kernel closes that end however this process dies, and the
/// supervisor then ends the daemons and removes the folder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <sys/types.h>

#include "common/os/file_io.h"

namespace muster::jobclient {

class LocalCluster {
 public:
  /// Returns once both daemons are ready. It forks, so no other thread may be running yet.
  /// With no `cpus`, the tasktracker offers what it finds. Unless it is to `hand_out_gpus`, it
  /// offers none, and every task sees those that this process sees.
  /// A `kept_folder` takes the place of the temporary one, and stays with its jobs in it.
  explicit LocalCluster(std::optional<std::int64_t> cpus, bool hand_out_gpus = false,
                        const std::string& kept_folder = {});
  /// Returns once nothing else is left.
  ~LocalCluster();

  /// The cluster's `--dir`.
  const std::string& dir() const { return dir_; }

 private:
  void stop_supervisor();

  pid_t supervisor_ = -1;
  Descriptor link_;
  std::string dir_;
};

}  // namespace muster::jobclient
