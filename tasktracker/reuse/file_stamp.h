/// Tells whether a file or a folder has changed, without reading all of it. Blocking, for any
/// thread. Symbolic links are followed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <sys/stat.h>

#include <muster/ipc/fields.h>

namespace muster::tasktracker {

/// The hidden folder, beside a task's outputs, that holds its record.
inline constexpr const char* records_folder = ".muster";

enum class FileKind : std::uint8_t { missing, file, folder };
BOOST_DESCRIBE_ENUM(FileKind, missing, file, folder)

/// Records keep these, so fields are only ever appended.
struct FileStamp {
  std::string path;
  FileKind kind = FileKind::missing;
  std::uint64_t size = 0;      ///< Of a folder: how many files lie below it.
  std::uint64_t modified = 0;  ///< In nanoseconds. Of a folder: a hash of those files' stamps.
  /// If only this differs, as after chmod, mv or `cp -p`, the sample decides.
  std::uint64_t status_changed = 0;
  std::uint64_t sample = 0;  ///< A hash of a file's first and last 512 KiB, if it was taken.
  std::uint64_t inode = 0;   ///< Counts only where the sample is not the whole file.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(path) & BOOST_NVP(kind) & BOOST_NVP(size) & BOOST_NVP(modified) &
        BOOST_NVP(status_changed) & BOOST_NVP(sample) & BOOST_NVP(inode);
  }
};

/// Visits all files below the folder, but Muster's own hidden ones.
void for_each_file(
    const std::string& folder,
    const std::function<void(const std::filesystem::path&, const struct stat&)>& visit);

/// A folder's stamp leaves out the files and folders at the paths `ignored`.
FileStamp stamp_file(const std::string& path, const std::vector<std::string>& ignored = {});
/// Adds the sample, and returns its bytes.
std::string take_sample(FileStamp& stamp);

/// Whether `now` is still the file of `earlier`.
bool is_unchanged(const FileStamp& earlier, FileStamp now);

/// Whether the path names the same file as one of `paths`.
bool is_among(const std::string& path, const std::vector<std::string>& paths);

}  // namespace muster::tasktracker
