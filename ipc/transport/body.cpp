#include "ipc/transport/body.h"

#include <atomic>
#include <utility>

namespace muster::ipc {
namespace {

/// glibc shrinks its heap when twice the largest block that it has ever mapped is free. A call
/// frees more than that, so each would fault its buffers in anew, which halves the rate. To map and
/// free one larger block, untouched, raises that mark.
void keep_heap_for(std::size_t payload_bytes) {
  constexpr std::size_t largest_kept = 2 << 20;
  static std::atomic<std::size_t> kept = 0;
  if (payload_bytes <= kept || payload_bytes > largest_kept) return;
  kept = payload_bytes;
  void* volatile block = ::operator new(3 * payload_bytes);
  ::operator delete(block);
}

}  // namespace

Body::Body(std::string bytes) : own_(std::move(bytes)) {
  if (own_.size() < large_payload_bytes) return;
  keep_heap_for(own_.size());
  auto large = std::make_shared<const std::string>(std::exchange(own_, {}));
  shared_ = *large;
  owner_ = std::move(large);
}

Body::Body(const Frame& frame) : owner_(frame.owner) {
  if (owner_) {
    shared_ = frame.payload;
  } else {
    own_ = frame.payload;
  }
}

}  // namespace muster::ipc
