/// The thread that owns the store. It runs rounds and slices of the trash in the order of their
/// arrival.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>

#include <muster/ipc/endpoint.h>

#include "jobtracker/base/remote_errors.h"
#include "jobtracker/store/blob_thread.h"
#include "jobtracker/store/listing_thread.h"
#include "jobtracker/store/write/store.h"

namespace muster::jobtracker {

/// lead() owns it. Any thread may call it.
class StoreThread final : public ipc::Endpoint {
 public:
  /// `folder` holds the store and the blobs. It is empty for a store on a database server.
  StoreThread(ipc::RpcService& service, std::unique_ptr<Store> store, std::unique_ptr<Blobs> blobs,
              const std::filesystem::path& folder);
  ~StoreThread() override;

  /// A Future of `query(Store&)`, for whoever must write.
  template <class Query>
  auto with_store(Query query) {
    return call_async([this, query = std::move(query)]() mutable { return query(*store_); });
  }

  /// A Future of `query(StoreReader&)`, with its errors translated by for_caller().
  template <class Query>
  auto read(Query query) {
    return call_async(
        [this, query = std::move(query)] { return for_caller([&] { return query(reader()); }); });
  }

  /// The same for a client's listing: see ListingThread.
  template <class Query>
  auto list(JobId line, Query query) {
    return listings_.list(line, std::move(query));
  }

  /// The round is returned so that the thread that made it frees it, which avoids heap contention.
  ipc::Future<Round> carry_out(Round work);
  /// How many rounds have been committed since the start, and how long that took in all.
  std::uint64_t commits() const { return commits_; }
  Duration commit_time() const { return commit_time_; }

  /// False from when the disk fills until it has room again. In between, only what frees space
  /// should be written.
  bool has_room() const { return has_room_; }
  /// The error message for a full disk.
  std::string no_room_message() const;

  /// The disk that holds the outputs. Unlimited if it is unknown, as for a database.
  std::filesystem::space_info output_disk() const;

  BlobThread& files() { return files_; }

  /// Deletes a slice of the trash, if `jobs`, whose files are gone, are still the first in it.
  /// Returns whether there is more to do.
  ipc::Future<bool> empty_trash_of(std::vector<JobId> jobs);

 private:
  StoreReader& reader() { return *store_; }

  void on_start() override;
  void commit(const Changes& changes);
  // The reserve is disk space that is set aside in a file, and given back when the disk is full:
  // deleting jobs takes a commit, which needs some space before it frees any. On a database
  // server's disk nothing is set aside, and taking the reserve always succeeds.
  void take_reserve();
  /// Tries to take it again a little later.
  void give_back_reserve();
  /// call_async() that gives back the reserve if `work` finds the disk full.
  template <class Work>
  auto write_async(Work work);

  std::filesystem::path folder_;
  std::unique_ptr<Store> store_;
  std::atomic<bool> has_room_ = false;  ///< Whether the reserve is held.
  BlobThread files_;
  ListingThread listings_;
  std::atomic<std::uint64_t> commits_ = 0;
  std::atomic<Duration> commit_time_{};
};

}  // namespace muster::jobtracker
