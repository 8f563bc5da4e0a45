#include "tasktracker/shipping/file_cache.h"

#include <array>
#include <exception>
#include <future>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/os/sha256.h"
#include "common/protocol/transfer_window.h"
#include "tasktracker/shipping/interruption.h"

namespace muster::tasktracker {
namespace {

/// A cached file is read-only and dated 1970, so a task that writes to it all the same, through
/// the link to a split, leaves a mark.
constexpr mode_t cached_mode = 0400;
constexpr std::array<timespec, 2> cached_times{{{0, UTIME_OMIT}, {1, 0}}};

bool is_untouched(const std::filesystem::path& path, std::uint64_t size) {
  struct stat file{};
  return ::lstat(path.c_str(), &file) == 0 && file.st_mode == (S_IFREG | cached_mode) &&
         file.st_mtim.tv_sec == cached_times[1].tv_sec &&
         static_cast<std::uint64_t>(file.st_size) == size;
}

/// Reads a file in order. While one chunk is hashed and written, the next are on their way.
class ChunksAhead {
 public:
  ChunksAhead(const FileCache::Source& source, const ShippedFile& file, std::stop_token stop)
      : source_(source), file_(file), stop_(std::move(stop)) {}

  std::string read(std::uint64_t offset) {
    constexpr std::size_t most_ahead = TransferWindow::most_bytes / transfer_chunk_bytes;
    if (!ahead_.empty() && ahead_.begin()->first != offset) ahead_.clear();
    std::string chunk = ahead_.empty() ? source_(file_.sha256, offset, stop_)
                                       : ahead_.extract(offset).mapped().get();
    std::uint64_t next = (ahead_.empty() ? offset : ahead_.rbegin()->first) + chunk.size();
    for (; !chunk.empty() && next < file_.size && ahead_.size() < most_ahead;
         next += chunk.size()) {
      ahead_[next] = std::async(source_, file_.sha256, next, stop_);
    }
    return chunk;
  }

 private:
  const FileCache::Source& source_;
  const ShippedFile& file_;
  std::stop_token stop_;
  std::map<std::uint64_t, std::future<std::string>> ahead_;  ///< By offset.
};

}  // namespace

std::future<FileCache::Lease> FileCache::get_soon(const ShippedFile& file,
                                                  const std::stop_token& stop) {
  const auto get_it = [this, file, stop] { return get(file, stop); };
  const std::scoped_lock lock{mutex_};
  if (file.size > transfer_chunk_bytes || entries_.contains(file.sha256) ||
      early_fetches_ >= most_early_fetches) {
    return std::async(std::launch::deferred, get_it);
  }
  ++early_fetches_;
  std::shared_ptr<void> count{nullptr, [this](void* /*nothing*/) { --early_fetches_; }};
  return std::async([get_it, count = std::move(count)] { return get_it(); });
}

FileCache::Lease FileCache::get(const ShippedFile& file, const std::stop_token& stop) {
  Lease path = lease(file.sha256);
  std::unique_lock lock{mutex_};
  Entry& entry = entries_.at(file.sha256);
  fetch_ended_.wait(lock, stop, [&entry] { return !entry.fetching; });
  throw_if_stopped(stop);
  if (entry.stored && is_untouched(*path, file.size)) return path;

  entry.fetching = true;
  if (!entry.stored) bytes_ += file.size - std::exchange(entry.size, file.size);
  evict();
  lock.unlock();
  std::exception_ptr failure;
  try {
    fetch(file, stop);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  lock.lock();
  entry.fetching = false;
  fetch_ended_.notify_all();
  if (failure) std::rethrow_exception(failure);
  entry.stored = true;
  return path;
}

FileCache::Lease FileCache::lease(const std::string& sha256) {
  {
    const std::scoped_lock lock{mutex_};
    Entry& entry = entries_[sha256];
    ++entry.leases;
    unused_.erase(entry.last_use);
  }
  return {new std::filesystem::path{folder_ / sha256},
          [this, sha256](const std::filesystem::path* path) {
            delete path;
            end_lease(sha256);
          }};
}

void FileCache::end_lease(const std::string& sha256) {
  const std::scoped_lock lock{mutex_};
  Entry& entry = entries_.at(sha256);
  if (--entry.leases > 0) return;
  if (entry.stored) {
    entry.last_use = ++uses_;
    unused_.emplace(entry.last_use, sha256);
  } else {
    bytes_ -= entries_.extract(sha256).mapped().size;
  }
  evict();
}

void FileCache::evict() {
  while (bytes_ > limit_ && !unused_.empty()) {
    const std::string sha256 = std::move(unused_.extract(unused_.begin()).mapped());
    bytes_ -= entries_.extract(sha256).mapped().size;
    ::unlink((folder_ / sha256).c_str());
  }
}

/// Nothing is synced, because the work folder is emptied at each start.
void FileCache::fetch(const ShippedFile& file, const std::stop_token& stop) const {
  std::filesystem::create_directories(folder_);
  const std::filesystem::path draft = folder_ / (file.sha256 + ".part");
  try {
    const Descriptor copy = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, cached_mode);
    Sha256 hash;
    std::uint64_t offset = 0;
    for (ChunksAhead chunks{source_, file, stop}; offset < file.size;) {
      throw_if_stopped(stop);
      const std::string chunk = chunks.read(offset);
      if (chunk.empty()) break;
      // A whole chunk is worth a thread. If the write throws, the future waits for it.
      const auto add_to_hash = [&] { hash.add(chunk); };
      std::future<void> hashed = chunk.size() < transfer_chunk_bytes
                                     ? std::async(std::launch::deferred, add_to_hash)
                                     : std::async(add_to_hash);
      write_all(copy.get(), chunk, draft);
      hashed.get();
      offset += chunk.size();
    }
    if (offset != file.size || hash.finish() != file.sha256) {
      throw std::runtime_error(
          "the jobtracker's copy files/" + file.sha256 +
          " is damaged: it does not have its size and SHA-256; submit any job with the file to "
          "replace it, and then `jobclient retry` this one");
    }
    ::futimens(copy.get(), cached_times.data());
    std::filesystem::rename(draft, folder_ / file.sha256);
  } catch (const std::exception&) {
    ::unlink(draft.c_str());
    throw;
  }
}

}  // namespace muster::tasktracker
