#include "ipc/transport/outbox.h"

#include <utility>

namespace muster::ipc {

void Outbox::append_payload(const Frame& frame) {
  earlier_bytes_ = size() + frame.payload.size();
  const auto before = std::make_shared<const std::string>(std::exchange(tail_, {}));
  earlier_.push_back({std::string_view(*before).substr(std::exchange(sent_of_tail_, 0)), before});
  if (earlier_.back().unsent.empty()) earlier_.pop_back();
  if (!frame.payload.empty()) earlier_.push_back({frame.payload, frame.owner});
}

std::string_view Outbox::front() const {
  return earlier_.empty() ? std::string_view(tail_).substr(sent_of_tail_) : earlier_.front().unsent;
}

void Outbox::consume(std::size_t size) {
  if (!earlier_.empty()) {
    earlier_bytes_ -= size;
    earlier_.front().unsent.remove_prefix(size);
    if (earlier_.front().unsent.empty()) earlier_.pop_front();
    return;
  }
  sent_of_tail_ += size;
  if (sent_of_tail_ >= tail_.size() - sent_of_tail_)
    tail_.erase(0, std::exchange(sent_of_tail_, 0));
}

void Outbox::trim() {
  if (tail_.empty()) tail_.shrink_to_fit();
}

}  // namespace muster::ipc
