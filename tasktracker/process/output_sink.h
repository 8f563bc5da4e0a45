/// Where the bytes of one stream of a task go. A RunningAttempt owns it. A failure to keep them
/// throws std::runtime_error, which names the path.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/output_path.h"

namespace muster::tasktracker {

class OutputSink {
 public:
  /// Until redirect(), it keeps the bytes for the jobtracker: in memory, then in a spool file.
  OutputSink(Stream stream, std::string file_prefix);

  /// Writes a staged file for the target's file instead, or nothing if the target is `none`.
  void redirect(const OutputTarget& target, const std::string& draft_id, DraftLinks& links);

  void write(std::string_view bytes);
  void close();
  /// Frees the spool file's space. Only the head of the stream is left.
  void drop_spool();
  bool dropped() const { return dropped_; }

  /// What the jobtracker is to store: nothing, if the stream is redirected.
  const OutputExtent& extent() const { return extent_; }
  /// Gives `sink` those bytes.
  void read_back(const ByteSink& sink) const;
  const std::optional<StagedFile>& staged() const { return staged_; }
  std::uint32_t file_stamp() const { return file_stamp_; }
  const std::string& tail() const { return tail_; }

 private:
  void spool(std::string_view bytes);
  void start_sync();

  std::string file_prefix_;
  OutputExtent extent_;
  std::string tail_;
  bool redirected_ = false;
  bool dropped_ = false;
  std::optional<StagedFile> staged_;
  std::uint32_t file_stamp_ = 0;
  Descriptor file_;
  std::filesystem::path name_;  ///< Of `file_`, for messages.
};

}  // namespace muster::tasktracker
