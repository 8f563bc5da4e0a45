#include "jobtracker/store/listing_thread.h"

namespace muster::jobtracker {

ListingThread::ListingThread(ipc::RpcService& service, std::unique_ptr<Database> database)
    : Endpoint(service, "listings"), database_(std::move(database)), reader_(*database_) {}

void ListingThread::enqueue(ListingQueue::LineId line, ListingQueue::Listing listing) {
  const ListingQueue::Pushed pushed = listings_.push(line, std::move(listing));
  if (pushed == ListingQueue::Pushed::as_first) run_listings();
  if (pushed == ListingQueue::Pushed::no_room) {
    throw ipc::Error(ipc::ErrorCode::busy, "too many listings wait for the store; try again");
  }
}

void ListingThread::run_listings() {
  run_async([this] {
    if (listings_.run_one()) run_listings();
  });
}

/// A refusal is an answer like any other, so its transaction ends in the usual way.
void ListingThread::read_one_commit(const std::function<void()>& read) {
  std::exception_ptr refusal;
  database_->transaction([&] {
    try {
      read();
    } catch (const StoreError&) {
      throw;
    } catch (...) {
      refusal = std::current_exception();
    }
  });
  if (refusal) std::rethrow_exception(refusal);
}

}  // namespace muster::jobtracker
