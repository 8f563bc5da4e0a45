/// The owner of item lists that no job has claimed yet. Items go to the store as they arrive, and
/// are never kept in memory.
#pragma once

#include <map>
#include <vector>

#include <muster/common/job_requests.h>

#include "jobtracker/core/rules/quotas.h"
#include "jobtracker/records/stored_bytes.h"

namespace muster::jobtracker {

/// Continues `digest`, or starts one if it is 0.
std::uint64_t digest_items(std::uint64_t digest, const std::vector<Item>& items);
/// The same in whichever order the items come. That of two lists is the sum of theirs.
std::uint64_t digest_unordered(const std::vector<Item>& items);

class Uploads {
 public:
  Uploads(Context& context, const Quotas& quotas) : context_(context), quotas_(quotas) {}

  void load(const UploadRecord& upload) { uploads_[upload.list] = upload; }
  bool has(ItemListId list) const { return uploads_.contains(list); }
  /// The list, if it is `user`'s. These two throw Refusal.
  const UploadRecord& find(const User& user, ItemListId list) const;
  ItemListId append(const User& user, UploadItemsRequest request);
  /// Takes the job's items, uploaded or in the request. Returns their list, if there are any.
  ItemListId claim(NewJob& job);
  /// For a list whose items a job has taken.
  void claim(ItemListId list);
  void drop_stale(Duration serving_time);

 private:
  Context& context_;
  const Quotas& quotas_;
  std::map<ItemListId, UploadRecord> uploads_;
  std::map<ItemListId, ItemBytes> counters_;  ///< After a restart, a file may count a second time.
};

}  // namespace muster::jobtracker
