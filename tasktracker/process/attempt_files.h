/// The files that an attempt may leave, all named by its prefix in the work folder or its
/// workspace. The runner makes them, and the daemon removes them; a runner does if its daemon has
/// died. Blocking, for any thread.
///
///     PREFIX.out, PREFIX.err   A spool file; or, for a stream that goes to a path, a symbolic link
///                              to its staged file, by which that is found after a crash. If the
///                              path's folder cannot be written to, the staged file itself.
///     PREFIX.collected         The spool file of the collected files. The daemon makes these two.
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

/// Removes a spool file, or a link and the staged file behind it. What is not there is no error.
void remove_stream_file(const std::filesystem::path& path);
/// The same, and a folder with all that it holds.
void remove_attempt_file(const std::filesystem::path& path);
/// Those that the attempt may have.
std::vector<std::string> attempt_files(const std::string& prefix);

}  // namespace muster::tasktracker
