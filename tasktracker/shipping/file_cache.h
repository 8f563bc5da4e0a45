/// The shipped files that this tasktracker has, each named by its SHA-256. The SandboxSupervisor
/// owns it, and the sandboxes' threads share it. Its functions block.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include <muster/common/job_spec.h>

namespace muster::tasktracker {

class FileCache {
 public:
  /// Some of a file's bytes from `offset` on; none at its end.
  using Source = std::function<std::string(const std::string& sha256, std::uint64_t offset,
                                           const std::stop_token& stop)>;
  /// Where a file is. It stays there while the lease lives, which the cache must outlive.
  using Lease = std::shared_ptr<const std::filesystem::path>;

  /// Past `limit` bytes, the files that have no lease go, the least recently used first.
  FileCache(std::filesystem::path folder, std::uint64_t limit, Source source)
      : folder_(std::move(folder)), limit_(limit), source_(std::move(source)) {}

  /// Fetches the file, unless it is here or another thread is fetching it. Throws Interrupted, what
  /// the source throws, and std::runtime_error for bytes that do not have the hash.
  Lease get(const ShippedFile& file, const std::stop_token& stop);
  /// The same, later. The fetch of a small file begins now, unless many have begun.
  std::future<Lease> get_soon(const ShippedFile& file, const std::stop_token& stop);

  static constexpr std::size_t most_early_fetches = 64;

 private:
  struct Entry {
    std::uint64_t size = 0;  ///< Counted from the start of its fetch.
    std::size_t leases = 0;
    std::uint64_t last_use = 0;  ///< Its key in `unused_`.
    bool fetching = false;
    bool stored = false;
  };

  Lease lease(const std::string& sha256);
  void end_lease(const std::string& sha256);
  void fetch(const ShippedFile& file, const std::stop_token& stop) const;
  void evict();

  std::filesystem::path folder_;
  std::uint64_t limit_;
  Source source_;

  std::mutex mutex_;
  std::condition_variable_any fetch_ended_;
  std::map<std::string, Entry> entries_;
  std::map<std::uint64_t, std::string> unused_;
  std::uint64_t uses_ = 0;
  std::uint64_t bytes_ = 0;
  std::atomic<std::size_t> early_fetches_ = 0;
};

}  // namespace muster::tasktracker
