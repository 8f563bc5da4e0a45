#include "jobtracker/store/blob_thread.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "jobtracker/base/log.h"
#include "jobtracker/base/remote_errors.h"
#include "jobtracker/store/store_thread.h"

namespace muster::jobtracker {
namespace {

constexpr auto trash_backoff = std::chrono::seconds{2};
constexpr auto pinned_poll_interval = std::chrono::milliseconds{250};
constexpr int outputs_per_slice = 500;
constexpr std::size_t shipped_files_per_slice = 100;
constexpr int minutes_until_first_sweep = 60;
constexpr int minutes_between_sweeps = 24 * 60;

}  // namespace

BlobThread::BlobThread(ipc::RpcService& service, StoreThread& store, std::unique_ptr<Blobs> blobs)
    : Endpoint(service, "files"), store_(store), blobs_(std::move(blobs)) {}

void BlobThread::on_start() { expire_files(0); }

ipc::Future<std::shared_ptr<void>> BlobThread::hold(User user, std::vector<std::string> hashes,
                                                    std::uint64_t client) {
  return call_async([this, user = std::move(user), hashes = std::move(hashes), client] {
    return for_caller([&] { return owners_.hold(user, hashes, client); });
  });
}

ipc::Future<std::shared_ptr<void>> BlobThread::pin_all() {
  return call_async([this] {
    std::shared_ptr<void> token = pin_.lock();
    if (!token) pin_ = token = std::make_shared<int>();
    return token;
  });
}

// The sweep finds files that no job uses: after a submit that never came, or a crash while the
// trash was being emptied.
void BlobThread::expire_files(int minutes_served) {
  try {
    shipped_.expire();
    if (minutes_served % minutes_between_sweeps == minutes_until_first_sweep) {
      std::ranges::move(shipped_.hashes(), std::back_inserter(maybe_unused_files_));
    }
  } catch (const std::runtime_error& error) {
    log(Severity::warning, fmt::format("cannot look for unused files: {}", error.what()));
  }
  start_emptying_trash();
  schedule(std::chrono::minutes{1}, [this, minutes_served] { expire_files(minutes_served + 1); });
}

void BlobThread::wake() {
  run_async([this] { start_emptying_trash(); });
}

void BlobThread::start_emptying_trash() {
  if (!std::exchange(emptying_trash_, true)) run_async([this] { empty_trash_a_little(); });
}

void BlobThread::empty_trash_a_little() {
  if (!pin_.expired()) {
    schedule(pinned_poll_interval, [this] { empty_trash_a_little(); });
    return;
  }
  try {
    // Free space first: on a full disk, deleting records needs some.
    const bool more = blobs_->free_a_little() || remove_unused_files() || remove_forgotten_jobs() ||
                      blobs_->free_a_little();
    emptying_trash_ = false;
    if (more) start_emptying_trash();
  } catch (const std::runtime_error& error) {
    log(Severity::warning, fmt::format("cannot delete forgotten jobs yet: {}", error.what()));
    schedule(trash_backoff, [this] { empty_trash_a_little(); });
  }
}

// These two return whether there is more to do. They block while the store's thread runs a lambda.

bool BlobThread::remove_unused_files() {
  std::span<const std::string> slice;
  const auto mark_unused = [&](Store& store) {
    std::ranges::move(store.take_dereferenced_files(), std::back_inserter(maybe_unused_files_));
    slice = std::span(maybe_unused_files_)
                .last(std::min(shipped_files_per_slice, maybe_unused_files_.size()));
    std::vector<std::string> marked;
    for (const std::string& hash : slice) {
      if (!store.uses_file(hash) && shipped_.mark_unused(hash)) marked.push_back(hash);
    }
    store.remove_file_owners(std::move(marked));
  };
  store_.with_store(mark_unused).get();
  for (const std::string& hash : slice) shipped_.remove_if_unused(hash);
  maybe_unused_files_.resize(maybe_unused_files_.size() - slice.size());
  return !maybe_unused_files_.empty();
}

bool BlobThread::remove_forgotten_jobs() {
  std::vector<JobId> jobs =
      store_.with_store([](Store& store) { return store.next_in_trash(); }).get();
  int budget = outputs_per_slice;
  const bool files_gone =
      std::ranges::all_of(jobs, [&](JobId job) { return outputs_.remove(job, budget); });
  return !files_gone || store_.empty_trash_of(std::move(jobs)).get();
}

}  // namespace muster::jobtracker
