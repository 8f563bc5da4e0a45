/// The local files that are shipped with a submission. A command describes each with add(), names
/// the results in its job, and calls send() before it submits. It lives on the main thread's stack.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <tuple>

#include <sys/stat.h>

#include <muster/client/job_client.h>

#include "jobclient/display/console.h"

namespace muster::jobclient {

/// A regular file as it was at one moment. A plain value, which any thread may read through.
class LocalFile {
 public:
  /// Throws if there is no regular file at `path`.
  explicit LocalFile(std::filesystem::path path);

  std::uint64_t size() const { return static_cast<std::uint64_t>(status_.st_size); }
  bool is_executable() const { return (status_.st_mode & S_IXUSR) != 0; }

  /// Fills `bytes` from `offset`. Throws UsageError if the file is no longer as it was.
  void read(std::uint64_t offset, std::string& bytes) const;
  [[noreturn]] void throw_changed() const;

 private:
  std::filesystem::path path_;
  struct stat status_{};
};

class Shipment {
 public:
  static constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

  explicit Shipment(Console& console) : console_(console) {}

  /// Reads and hashes up to `length` bytes of a regular file, from `offset`. The caller gives the
  /// result its name. Throws if the file cannot be read, or has changed since an earlier call.
  ShippedFile add(const std::filesystem::path& path, std::uint64_t offset = 0,
                  std::uint64_t length = to_the_end);

  /// Sends each content that the jobtracker lacks, once, and throws if a file has changed.
  /// Ctrl-C ends the program and says that no job was made, so the caller must hold no Interrupt.
  void send(JobClient& client) const;

 private:
  struct Content {
    LocalFile file;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };
  class Upload;
  using Range = std::tuple<std::string, std::uint64_t, std::uint64_t>;

  Console& console_;
  std::map<std::string, LocalFile> files_;   ///< By path.
  std::map<Range, std::string> hashes_;      ///< So that a file of many tasks is read once.
  std::map<std::string, Content> contents_;  ///< By hash.
};

}  // namespace muster::jobclient
