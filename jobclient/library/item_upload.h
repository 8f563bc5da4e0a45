/// Items that do not fit in one call go ahead of their submit or add, piece by piece. It lives on
/// its caller's stack.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

#include <muster/common/job_requests.h>
#include <muster/common/open_job_messages.h>

#include "common/protocol/message_size.h"

namespace muster {

/// Items up to this estimated size travel with their job; more are uploaded ahead of it in pieces
/// of this size. Decoded, a piece takes at most four times as much, so it is far below the frame
/// limit and the decode budget, of 32 MiB each.
inline constexpr std::size_t item_bytes_per_call = 2 << 20;

/// Collects items, and sends them whenever there are enough for a call.
class ItemUpload {
 public:
  using Send = std::function<UploadItemsReply(const UploadItemsRequest&)>;

  explicit ItemUpload(Send send) : send_(std::move(send)) {}

  void add(Item item) {
    if (bytes_ >= item_bytes_per_call) send();
    bytes_ += estimated_size(item);
    piece_.items.push_back(std::move(item));
  }

  /// Returns the list.
  ItemListId send() {
    piece_.list = send_(piece_).list;
    piece_.first += piece_.items.size();
    piece_.items.clear();
    bytes_ = 0;
    return piece_.list;
  }

  /// The job gets either all the items or their list.
  void finish(NewJob& job) {
    if (piece_.list != ItemListId{} && !piece_.items.empty()) send();
    job.spec.array.items = piece_.first + piece_.items.size();
    job.items = std::move(piece_.items);
    job.item_list = piece_.list;
  }

 private:
  Send send_;
  UploadItemsRequest piece_;
  std::size_t bytes_ = 0;
};

inline bool needs_upload(const AddItemsRequest& request) {
  return estimated_size(request.items) > item_bytes_per_call;
}

/// The request gets a list in place of its items.
inline void upload_items_of(AddItemsRequest& request, ItemUpload::Send send) {
  ItemUpload upload(std::move(send));
  for (Item& item : std::exchange(request.items, {})) upload.add(std::move(item));
  request.item_list = upload.send();
}

}  // namespace muster
