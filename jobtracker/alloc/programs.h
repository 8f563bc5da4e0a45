/// Runs a workload manager's programs, such as sbatch, and waits for them. The Allocator owns it;
/// any thread may use it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/os/file_io.h"

namespace muster::jobtracker {

class Programs {
 public:
  struct Call {
    std::vector<std::string> words;
    std::string input;
    /// Which of our environment variables the program must not get. It never gets Muster's or
    /// libpq's.
    std::function<bool(std::string_view name)> hides;
  };

  /// Programs run in `folder`, which is made when it is first needed. A manager hands limits on to
  /// the allocation, so they get `descriptor_limit`, which this process had before it raised its
  /// own.
  Programs(std::filesystem::path folder, std::uint64_t descriptor_limit)
      : folder_(std::move(folder)), descriptor_limit_(descriptor_limit) {}

  /// Its path, by the PATH. Throws UsageError.
  static std::string find(const std::string& program);

  /// Returns its stdout. Throws std::runtime_error, with its name and its stderr, if it fails or
  /// takes over a minute.
  std::string run(const Call& call) const;

  /// Kills the program that is running, and any later one.
  void interrupt() { interruption_.write.reset(); }

 private:
  pid_t spawn(const Call& call, int in, int out, int err) const;

  std::filesystem::path folder_;
  std::uint64_t descriptor_limit_;
  Pipe interruption_ = make_pipe();
};

}  // namespace muster::jobtracker
