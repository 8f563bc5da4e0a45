#include "tasktracker/reuse/file_stamp.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include <sys/stat.h>

#include "common/os/file_io.h"
#include "tasktracker/reuse/hash.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t sample_bytes = 512 << 10;

std::uint64_t in_nanoseconds(const timespec& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
         static_cast<std::uint64_t>(time.tv_nsec);
}

using FileId = std::pair<dev_t, ino_t>;
using FileVisitor = std::function<void(const fs::path&, const struct stat&)>;

/// Enters no folder of `passed_over`, and adds those that it is in, since links may form a loop.
void walk(const fs::path& folder, std::set<FileId>& passed_over, const FileVisitor& visit) {
  std::error_code error;
  for (fs::directory_iterator next{folder, error}, end; next != end; next.increment(error)) {
    const fs::path& path = next->path();
    struct stat file{};
    ::stat(path.c_str(), &file);
    const FileId id{file.st_dev, file.st_ino};
    if (path.filename() == records_folder || is_draft(path) || passed_over.contains(id)) continue;
    if (!S_ISDIR(file.st_mode)) {
      visit(path, file);
      continue;
    }
    passed_over.insert(id);
    walk(path, passed_over, visit);
    passed_over.erase(id);
  }
}

std::set<FileId> ids_of(const std::vector<std::string>& paths) {
  std::set<FileId> ids;
  for (const std::string& path : paths) {
    if (struct stat file{}; ::stat(path.c_str(), &file) == 0) ids.emplace(file.st_dev, file.st_ino);
  }
  return ids;
}

void stamp_folder(FileStamp& stamp, std::vector<std::string> ignored) {
  ignored.push_back(stamp.path);
  std::set<FileId> passed_over = ids_of(ignored);
  walk(stamp.path, passed_over, [&stamp](const fs::path& path, const struct stat& file) {
    ++stamp.size;
    // A sum, since a folder lists its files in any order.
    stamp.modified += Hash{}
                          .add(path.native())
                          .add(static_cast<std::uint64_t>(file.st_size))
                          .add(in_nanoseconds(file.st_mtim))
                          .value();
  });
}

}  // namespace

void for_each_file(const std::string& folder, const FileVisitor& visit) {
  std::set<FileId> passed_over = ids_of({folder});
  walk(folder, passed_over, visit);
}

FileStamp stamp_file(const std::string& path, const std::vector<std::string>& ignored) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return {path};
  if (!S_ISDIR(file.st_mode)) {
    return {path,
            FileKind::file,
            static_cast<std::uint64_t>(file.st_size),
            in_nanoseconds(file.st_mtim),
            in_nanoseconds(file.st_ctim),
            0,
            file.st_ino};
  }
  FileStamp stamp{path, FileKind::folder};
  stamp_folder(stamp, ignored);
  return stamp;
}

std::string take_sample(FileStamp& stamp) {
  if (stamp.kind != FileKind::file) return {};
  try {
    // A FIFO or a device has no size, and is not opened.
    std::string bytes = stamp.size > 0 ? read_part(stamp.path, 0, sample_bytes) : "";
    if (stamp.size > sample_bytes) {
      bytes +=
          read_part(stamp.path, std::max(sample_bytes, stamp.size - sample_bytes), sample_bytes);
    }
    stamp.sample = Hash{}.add(bytes).value();
    return bytes;
  } catch (const std::system_error&) {
    return {};  // With no sample, any change of its status counts.
  }
}

bool is_unchanged(const FileStamp& earlier, FileStamp now) {
  if (now.kind != earlier.kind || now.size != earlier.size || now.modified != earlier.modified) {
    return false;
  }
  const bool is_same_file = now.inode == earlier.inode;
  if (is_same_file && now.status_changed == earlier.status_changed) return true;
  if (!is_same_file && now.size > 2 * sample_bytes) return false;
  if (earlier.sample != 0) take_sample(now);
  return earlier.sample != 0 && now.sample == earlier.sample;
}

bool is_among(const std::string& path, const std::vector<std::string>& paths) {
  return std::ranges::any_of(paths, [&path](const std::string& other) {
    std::error_code missing;
    return path == other || fs::equivalent(path, other, missing);
  });
}

}  // namespace muster::tasktracker
