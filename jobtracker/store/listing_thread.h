/// The thread that answers listings, over a connection of its own, so that a listing does not wait
/// for a commit. A listing sees the store as of one commit, which is no older than
/// the last that had ended when it was asked for. The StoreThread owns it. Any thread may call it.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <muster/ipc/endpoint.h>

#include "jobtracker/base/remote_errors.h"
#include "jobtracker/store/listing_queue.h"
#include "jobtracker/store/read/store_reader.h"

namespace muster::jobtracker {

class ListingThread final : public ipc::Endpoint {
 public:
  /// `database` is from Store::open_beside().
  ListingThread(ipc::RpcService& service, std::unique_ptr<Database> database);
  ~ListingThread() override { stop(); }

  /// A Future of `query(StoreReader&)`, with its errors translated by for_caller(). It waits in
  /// `line`, and is refused as busy if too many do.
  template <class Query>
  auto list(JobId line, Query query) {
    using Result = std::invoke_result_t<Query, StoreReader&>;
    const ipc::Promise<Result> promise;
    enqueue(raw(line), [this, promise, query = std::move(query)] {
      if (promise.cancelled()) return;
      promise.set_from([&] {
        std::optional<Result> result;
        for_caller([&] { read_one_commit([&] { result.emplace(query(reader_)); }); });
        return std::move(result).value();
      });
    });
    return promise.future();
  }

 private:
  void enqueue(ListingQueue::LineId line, ListingQueue::Listing listing);
  void run_listings();
  void read_one_commit(const std::function<void()>& read);

  std::unique_ptr<Database> database_;
  StoreReader reader_;
  ListingQueue listings_;
};

}  // namespace muster::jobtracker
