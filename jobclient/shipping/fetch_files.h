/// Brings a job's collected files from the jobtracker into a folder. One thread uses a folder.
#pragma once

#include <cstdint>
#include <filesystem>

#include <muster/common/ids.h>

#include "common/job/collected_files.h"
#include "common/os/file_io.h"
#include "jobclient/cli/context.h"

namespace muster::jobclient {

/// The folder into which collected files are written, as TASK/NAME. A file appears whole or not at
/// all, and no symbolic link inside the folder is followed.
class CollectedFolder {
 public:
  /// Makes the folder if it is missing, and throws if nothing can be written there.
  explicit CollectedFolder(std::filesystem::path path);
  ~CollectedFolder() { remove_draft(); }

  /// A reader that writes one task's collected files into the folder. One reader at a time.
  CollectedReader reader_for(TaskNumber task);

  /// Removes the file that is being written. For any thread.
  void remove_draft() const;

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t files() const { return files_; }
  std::uint64_t bytes() const { return bytes_; }

 private:
  void begin(TaskNumber task, const CollectedFile& file);
  void end();
  Descriptor enter(const std::filesystem::path& folder) const;

  const std::filesystem::path path_;
  const std::filesystem::path draft_path_;
  Descriptor draft_;
  std::filesystem::path name_;  ///< Where the draft belongs, below `path_`.
  std::uint64_t files_ = 0;
  std::uint64_t bytes_ = 0;
};

/// Fetches what an ended task has collected, if anything. It prints nothing, so any thread may
/// call.
void fetch_task_files(JobClient& client, JobId job, const TaskStatus& task,
                      CollectedFolder& folder);

/// Fetches from each task that has ended, whether or not it succeeded, and returns how many of them
/// had collected something. Ctrl-C ends the program, so the caller must hold no Interrupt.
std::uint64_t fetch_files(Context& context, const JobOrTask& target, CollectedFolder& folder);

}  // namespace muster::jobclient
