/// A job log on disk. One thread at a time uses it, and a JobLog owns it. A file that is no job
/// log, or is in use, throws UsageError and stays as it is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "common/os/file_io.h"
#include "jobclient/joblog/log_rows.h"

namespace muster::jobclient {

class LogFile {
 public:
  /// If `writable`, makes the file if it is missing, and locks it. A process that this one forks
  /// later, such as the supervisor of a local cluster, makes the next run wait until it has ended.
  LogFile(std::string path, bool writable);

  /// Checks the whole file, and visits its rows. If it is writable, it is then ready for append():
  /// it has a header, and no torn row at its end.
  void read(const std::function<void(const LogRow&)>& visit);

  void append(std::string_view lines) { write_all(file_.get(), lines, path_); }
  void sync() { sync_file(file_.get(), path_); }

  const std::string& path() const { return path_; }
  /// Absolute, and without symbolic links.
  std::filesystem::path folder() const {
    return weakly_canonical(std::filesystem::absolute(path_)).parent_path();
  }

 private:
  void lock();
  [[noreturn]] void refuse(std::string_view reason) const;

  std::string path_;
  bool writable_;
  Descriptor file_;  ///< None for a missing file that is only read.
};

}  // namespace muster::jobclient
