/// The listings that wait for their thread. Each waits in a FIFO line, and the lines are
/// served round-robin, so many requests for one thing do not delay a request for another. Bounded
/// by count. The ListingThread owns it; any thread may push.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

namespace muster::jobtracker {

class ListingQueue {
 public:
  using Listing = std::function<void()>;
  using LineId = std::uint64_t;

  static constexpr std::size_t most_in_line = 512;
  static constexpr std::size_t most_in_all = 4096;

  enum class Pushed : std::uint8_t { no_room, as_first, behind_others };

  /// A caller that gets `as_first` must arrange for run_one() to be called.
  [[nodiscard]] Pushed push(LineId line, Listing listing);
  /// Returns whether more wait, and so whether to call it again.
  bool run_one();

 private:
  std::mutex mutex_;
  std::map<LineId, std::deque<Listing>> lines_;
  std::deque<LineId> turns_;
  std::size_t size_ = 0;  ///< Includes the listing that is running.
};

}  // namespace muster::jobtracker
