#include "jobtracker/store/store_thread.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "common/job/output_flood.h"
#include "common/os/file_io.h"

namespace muster::jobtracker {
namespace {

constexpr auto room_check_interval = std::chrono::milliseconds{500};
constexpr const char* reserve_name = "reserve";
/// Enough to fold a whole write-ahead log (4 MiB) into the store, and to go on writing.
constexpr off_t reserve_bytes = 6 << 20;
constexpr off_t headroom_bytes = 1 << 20;

/// Succeeds only if the headroom stays free. Unlike asking for the free space, allocating respects
/// a quota.
bool allocate_reserve(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  return file && ::posix_fallocate(file.get(), 0, reserve_bytes + headroom_bytes) == 0 &&
         ::ftruncate(file.get(), reserve_bytes) == 0;
}

}  // namespace

StoreThread::StoreThread(ipc::RpcService& service, std::unique_ptr<Store> store,
                         std::unique_ptr<Blobs> blobs, const std::filesystem::path& folder)
    : Endpoint(service, "store"),
      folder_(folder),
      store_(std::move(store)),
      files_(service, *this, std::move(blobs)),
      listings_(service, store_->open_beside()) {
  store_->use_outputs(files_.outputs());
}

StoreThread::~StoreThread() {
  listings_.stop();
  files_.stop();  // It may be waiting for this thread.
  stop();
}

void StoreThread::on_start() {
  take_reserve();
  files_.start();
  listings_.start();
}

std::string StoreThread::no_room_message() const {
  return fmt::format(
      "the jobtracker's disk is full ({}); free some space there, or with `jobclient forget`",
      folder_.empty() ? "that of its database" : folder_.native());
}

std::filesystem::space_info StoreThread::output_disk() const {
  const std::filesystem::path outputs = folder_ / outputs_name;
  std::error_code unknown;
  return disk_space(!folder_.empty() && exists(outputs, unknown) ? outputs : folder_);
}

void StoreThread::take_reserve() {
  has_room_ = folder_.empty() || allocate_reserve(folder_ / reserve_name);
  if (!has_room_) give_back_reserve();
}

void StoreThread::give_back_reserve() {
  has_room_ = false;
  if (!folder_.empty()) ::unlink((folder_ / reserve_name).c_str());
  schedule(room_check_interval, [this] { take_reserve(); });
}

template <class Work>
auto StoreThread::write_async(Work work) {
  return call_async([this, work = std::move(work)]() mutable {
    try {
      return work();
    } catch (const StoreError& error) {
      if (error.cause() == StoreError::Cause::full && has_room_) give_back_reserve();
      throw;
    }
  });
}

void StoreThread::commit(const Changes& changes) {
  const auto began = ipc::Clock::now();
  store_->commit(changes);
  commit_time_ = commit_time() + std::chrono::round<Duration>(ipc::Clock::now() - began);
  ++commits_;
}

ipc::Future<Round> StoreThread::carry_out(Round work) {
  return write_async([this, round = std::move(work)]() mutable {
    if (!round.changes.empty()) commit(round.changes);
    for (const auto& query : round.reads) query(reader());
    if (!round.changes.forgotten_jobs.empty() || !round.changes.abandoned_uploads.empty()) {
      files_.wake();
    }
    return std::move(round);
  });
}

ipc::Future<bool> StoreThread::empty_trash_of(std::vector<JobId> jobs) {
  return write_async([this, jobs = std::move(jobs)] {
    return store_->next_in_trash() != jobs || store_->empty_trash_a_little();
  });
}

}  // namespace muster::jobtracker
