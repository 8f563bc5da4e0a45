#include "jobtracker/core/operations/uploads.h"

#include <algorithm>

#include "common/job/job_check.h"
#include "jobtracker/core/operations/digest.h"

namespace muster::jobtracker {
namespace {

constexpr Duration upload_life = std::chrono::hours{24};

}  // namespace

std::uint64_t digest_items(std::uint64_t digest, const std::vector<Item>& items) {
  Digest running = digest == 0 ? Digest{} : Digest{digest};
  for (const Item& item : items) running.add(item);
  return running.value;
}

std::uint64_t digest_unordered(const std::vector<Item>& items) {
  std::uint64_t sum = 0;
  for (const Item& item : items) {
    Digest digest;
    digest.add(item);
    // FNV is nearly linear in its last bytes, so unmixed sums of like items would often be equal.
    for (int round = 0; round < 2; ++round)
      digest.value = (digest.value ^ (digest.value >> 32)) * 0x9e3779b97f4a7c15;
    sum += digest.value;
  }
  return sum;
}

const UploadRecord& Uploads::find(const User& user, ItemListId list) const {
  const auto found = uploads_.find(list);
  if (found == uploads_.end() || found->second.user != user.name) {
    throw Refusal(errors::not_found,
                  fmt::format("there is no item list {} that waits for a job", raw(list)));
  }
  return found->second;
}

ItemListId Uploads::append(const User& user, UploadItemsRequest request) {
  std::ranges::for_each(request.items, check_item);
  const bool is_new = request.list == ItemListId{};
  UploadRecord upload = is_new ? UploadRecord{.user = user.name} : find(user, request.list);
  if (request.first < upload.items && request.items.size() <= upload.items - request.first) {
    return upload.list;  // A repeat.
  }
  if (request.first != upload.items) {
    throw UsageError(fmt::format("the list has {} items, so the next cannot be number {}",
                                 upload.items, request.first));
  }

  ItemBytes counter = is_new ? ItemBytes{} : std::move(counters_[upload.list]);
  counters_.erase(upload.list);  // It must not outlast a refusal, since it has seen these items.
  upload.stored_bytes += counter.add(request.items);
  quotas_.require_storage(user.name, upload.stored_bytes);

  if (is_new) upload.list = context_.journal.new_item_list_id();
  counters_[upload.list] = std::move(counter);
  upload.items += request.items.size();
  upload.digest = digest_items(upload.digest, request.items);
  upload.unordered_digest += digest_unordered(request.items);
  upload.touched = context_.now.wall;
  Changes& changes = context_.journal.changes();
  changes.items.push_back({upload.list, request.first, std::move(request.items)});
  changes.uploads.push_back(uploads_[upload.list] = upload);
  return upload.list;
}

ItemListId Uploads::claim(NewJob& job) {
  Changes& changes = context_.journal.changes();
  if (job.item_list != ItemListId{}) {
    claim(job.item_list);
    return job.spec.array.items > 0 ? job.item_list : ItemListId{};
  }
  if (job.items.empty()) return {};
  return changes.items.emplace_back(context_.journal.new_item_list_id(), 0, std::move(job.items))
      .list;
}

void Uploads::claim(ItemListId list) {
  uploads_.erase(list);
  counters_.erase(list);
  context_.journal.changes().claimed_uploads.push_back(list);
}

void Uploads::drop_stale(Duration serving_time) {
  // The oldest list comes first. Serving time guards against a wall clock that has jumped.
  while (!uploads_.empty() && serving_time > upload_life / 24) {
    const auto& [list, upload] = *uploads_.begin();
    if (context_.now.wall - upload.touched < upload_life) return;
    context_.journal.changes().abandoned_uploads.push_back(list);
    counters_.erase(list);
    uploads_.erase(uploads_.begin());
  }
}

}  // namespace muster::jobtracker
