/// The fresh folder in which one attempt works. The SandboxSupervisor owns it. Its functions block,
/// and are for one thread at a time.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/shipping/file_cache.h"

namespace muster::tasktracker {

struct SandboxPlan {
  std::string file_prefix;         ///< Of its attempt: see attempt_files.h.
  std::vector<ShippedFile> files;  ///< Copied or unpacked, so the task may change them.
  std::vector<ShippedFile> links;  ///< Only read: a map's split, or a call's values.
  std::vector<std::string> collect;
  FileAccess access;
  bool read_only = false;  ///< Then `files` are shared with other tasks where that is possible.

  /// It is a worker's: it may be there already, and outlives the attempt.
  bool lasting = false;
  std::vector<std::string> stale;  ///< The names of files that go first.
};

class Sandbox {
 public:
  Sandbox(FileCache& cache, SandboxPlan plan) : cache_(cache), plan_(std::move(plan)) {}

  /// Makes the folder and puts the files in it. If the task cannot start, returns its result.
  std::optional<AttemptResult> fill(const std::stop_token& stop);

  bool is_lasting() const { return plan_.lasting; }
  /// Adds the collected files to the attempt's last event, and removes the folder.
  void close(AttemptEvent& end, const std::stop_token& stop);

 private:
  void place_files(const std::stop_token& stop);
  void place(const ShippedFile& file, bool is_only_read, std::future<FileCache::Lease> fetched,
             const std::stop_token& stop);
  void check_requeue(AttemptResult& result) const;
  std::string pack(AttemptEvent& end, const std::stop_token& stop) const;

  FileCache& cache_;
  SandboxPlan plan_;
  std::vector<FileCache::Lease> linked_;
  std::vector<Descriptor> tree_locks_;
  std::optional<Timestamp> filled_;
};

}  // namespace muster::tasktracker
