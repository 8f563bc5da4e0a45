/// A sender has several chunks of an upload on their way, and several Handlers take them up at
/// once. This has them written in order. Transfers owns it, and any thread may use it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace muster::jobtracker {

class ChunkOrder {
 public:
  /// `patience` is how long a chunk waits for an earlier one of which there is no sign. Calls are
  /// taken up in order, so that one is being decoded, unless it was lost.
  explicit ChunkOrder(std::chrono::milliseconds patience = std::chrono::milliseconds{100})
      : patience_(patience) {}

  /// Calls `write` once no earlier chunk of the upload is being written, and returns what it does:
  /// where the next chunk starts. If that lies before `offset`, it may call `write` again.
  std::uint64_t in_turn(const std::string& upload, std::uint64_t offset,
                        const std::function<std::uint64_t()>& write);

 private:
  struct Upload {
    std::multiset<std::uint64_t> offsets;  ///< Of the chunks that Handlers have now.
    std::uint64_t chunks_written = 0;
  };
  class Place;

  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Upload> uploads_;
};

}  // namespace muster::jobtracker
