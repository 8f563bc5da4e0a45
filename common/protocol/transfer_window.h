/// How much of a transfer may be on its way, so that a long round trip does not leave the line
/// idle. A plain value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace muster {

/// A chunk is copied several times on its way, and one of this size stays in the CPU cache.
inline constexpr std::uint64_t transfer_chunk_bytes = 1 << 20;

class TransferWindow {
 public:
  /// More than Linux lets one TCP connection have in flight by default.
  static constexpr std::uint64_t most_bytes = 8 << 20;
  static constexpr std::size_t most_calls = 128;

  bool has_room() const { return bytes_ < most_bytes && calls_ < most_calls; }

  void take(std::uint64_t bytes) {
    bytes_ += bytes;
    ++calls_;
  }
  void give_back(std::uint64_t bytes) {
    bytes_ -= bytes;
    --calls_;
  }

 private:
  std::uint64_t bytes_ = 0;
  std::size_t calls_ = 0;
};

/// Where one upload stands that has several chunks on their way. After a chunk that was not stored,
/// the others are waited for, and it goes on from where the receiver is.
class UploadCursor {
 public:
  /// Where the next chunk starts, unless it `is_going_back()`.
  std::uint64_t offset() const { return offset_; }
  bool is_going_back() const { return back_to_ != nowhere; }
  std::size_t chunks_under_way() const { return under_way_; }

  void on_sent(std::uint64_t bytes) {
    offset_ += bytes;
    ++under_way_;
  }
  /// For the chunk that ends at `end`: the receiver wants the bytes from `next` on.
  void on_reply(std::uint64_t end, std::uint64_t next) {
    if (next < end) back_to_ = std::min(back_to_, next);
    if (--under_way_ == 0 && is_going_back()) offset_ = std::exchange(back_to_, nowhere);
  }

 private:
  static constexpr std::uint64_t nowhere = UINT64_MAX;

  std::uint64_t offset_ = 0;
  std::uint64_t back_to_ = nowhere;
  std::size_t under_way_ = 0;
};

}  // namespace muster
