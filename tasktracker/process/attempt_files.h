/// The files that an attempt may leave, all named by its prefix in the work folder or its
/// workspace. The runner makes them, and the daemon removes them; a runner does if its daemon has
/// died. Blocking, for any thread.
///
///     PREFIX.out, PREFIX.err   A spool file; or, for a stream that goes to a path, a DraftLinks
///                              link, by which its staged file is found after a crash. If the
///                              path's folder cannot be written to, the staged file itself.
///     PREFIX.collected         The spool file of the collected files.
///     PREFIX.sandbox/          The folder in which the task runs, if it has one of its own.
///     PREFIX.nodes/            For a task that has nodes: see node_folder.h.
///     PREFIX.script/           For a job that has a script: see script_folder.h.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <sys/stat.h>

#include <muster/common/transfer_messages.h>

namespace muster::tasktracker {

inline constexpr std::array all_streams{Stream::out, Stream::err, Stream::collected};

std::filesystem::path stream_file(const std::string& prefix, Stream stream);
std::filesystem::path sandbox_folder(const std::string& prefix);
std::filesystem::path node_folder(const std::string& prefix);
std::filesystem::path script_folder(const std::string& prefix);

/// For `StreamResult::file_stamp`: from the size and the time of the last write, and never zero.
std::uint32_t stamp_of(const struct stat& file);

/// Makes the links from stream files to staged files. To make and remove a symbolic link costs as
/// much as the staged file itself, so the attempts that write into one folder share one. It holds
/// what their staged files' paths begin with, and each has a hard link to it whose name, after its
/// first dot, has the rest: `5.17.out` -> `/data/.muster-9f-` is for `/data/.muster-9f-17.out`.
class DraftLinks {
 public:
  /// Throws std::system_error.
  void make(const std::filesystem::path& stream_file, const std::filesystem::path& draft);

 private:
  std::filesystem::path last_link_;
  std::string last_target_;
};

/// Empty unless the stream file is such a link.
std::filesystem::path draft_behind(const std::filesystem::path& stream_file);

/// Removes a spool file, or a link and the staged file behind it. What is not there is no error.
void remove_stream_file(const std::filesystem::path& path);
/// The same, and a folder with all that it holds.
void remove_attempt_file(const std::filesystem::path& path);
/// Those that the attempt may have.
std::vector<std::string> attempt_files(const std::string& prefix);

}  // namespace muster::tasktracker
