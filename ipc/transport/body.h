/// A payload that outlives the function that made or read it. A large one is shared with the
/// Outbox or the FrameReader, and not copied. A value. The first large one also has the C library
/// keep a few MiB more of its heap, for the whole process.
#pragma once

#include "ipc/transport/frame.h"

namespace muster::ipc {

class Body {
 public:
  Body() = default;
  explicit Body(std::string bytes);
  explicit Body(const Frame& frame);

  std::string_view bytes() const { return owner_ ? shared_ : own_; }
  Frame in_frame(FrameKind kind, std::uint64_t id) const { return {kind, id, bytes(), owner_}; }

 private:
  std::string own_;
  std::shared_ptr<const void> owner_;
  std::string_view shared_;
};

}  // namespace muster::ipc
