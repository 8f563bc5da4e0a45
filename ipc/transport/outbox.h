/// The bytes that wait to be written to a socket, in order. Small frames are copied into it, so
/// that many go in one write, and large payloads are only referred to. Its Channel owns it.
#pragma once

#include <list>
#include <string>
#include <string_view>

#include "ipc/transport/frame.h"

namespace muster::ipc {

class Outbox {
 public:
  /// To append to.
  std::string& tail() { return tail_; }
  /// The frame has an owner.
  void append_payload(const Frame& frame);

  std::size_t size() const { return earlier_bytes_ + tail_.size() - sent_of_tail_; }
  /// The first of its bytes. Empty only if it has none.
  std::string_view front() const;
  /// Drops so much of front().
  void consume(std::size_t size);
  /// Frees the buffer, unless it is in use.
  void trim();

 private:
  struct Piece {
    std::string_view unsent;
    std::shared_ptr<const void> owner;
  };

  std::list<Piece> earlier_;
  std::size_t earlier_bytes_ = 0;
  std::string tail_;
  std::size_t sent_of_tail_ = 0;
};

}  // namespace muster::ipc
