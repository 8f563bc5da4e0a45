#include "jobtracker/service/chunk_order.h"

namespace muster::jobtracker {

/// A chunk's place among those of its upload.
class ChunkOrder::Place {
 public:
  Place(ChunkOrder& order, const std::string& upload, std::uint64_t offset) : order_(order) {
    const std::lock_guard lock(order_.mutex_);
    upload_ = order_.uploads_.try_emplace(upload).first;
    offset_ = upload_->second.offsets.insert(offset);
    order_.changed_.notify_all();
  }
  Place(const Place&) = delete;
  ~Place() {
    const std::lock_guard lock(order_.mutex_);
    upload_->second.offsets.erase(offset_);
    if (is_written_) ++upload_->second.chunks_written;
    if (upload_->second.offsets.empty()) order_.uploads_.erase(upload_);
    order_.changed_.notify_all();
  }

  void await_turn() {
    std::unique_lock lock(order_.mutex_);
    order_.changed_.wait(lock, [this] { return is_first(); });
    written_before_ = upload_->second.chunks_written;
  }

  /// Returns whether another chunk has come since its turn, which may fill the gap before it.
  bool await_earlier() {
    std::unique_lock lock(order_.mutex_);
    return order_.changed_.wait_for(lock, order_.patience_, [this] {
      return !is_first() || upload_->second.chunks_written != written_before_;
    });
  }

  void mark_written() { is_written_ = true; }

 private:
  bool is_first() const { return offset_ == upload_->second.offsets.begin(); }

  ChunkOrder& order_;
  std::map<std::string, Upload>::iterator upload_;
  std::multiset<std::uint64_t>::iterator offset_;
  std::uint64_t written_before_ = 0;
  bool is_written_ = false;
};

std::uint64_t ChunkOrder::in_turn(const std::string& upload, std::uint64_t offset,
                                  const std::function<std::uint64_t()>& write) {
  for (Place place(*this, upload, offset);;) {
    place.await_turn();
    const std::uint64_t next = write();
    if (next >= offset) place.mark_written();
    if (next >= offset || !place.await_earlier()) return next;
  }
}

}  // namespace muster::jobtracker
