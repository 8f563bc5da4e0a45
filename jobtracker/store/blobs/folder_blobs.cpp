#include "jobtracker/store/blobs/folder_blobs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file_io.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> size_if_there(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return status.st_size;
  if (errno != ENOENT) throw_errno("look at", path);
  return std::nullopt;
}

}  // namespace

void FolderBlobs::make_folders_above(const fs::path& name) {
  const std::lock_guard lock(folders_mutex_);
  fs::path folder;
  for (const fs::path& part : name.parent_path()) {
    folder /= part;
    if (::mkdir((root_ / folder).c_str(), 0700) == 0) {
      synced_folders_.erase(folder);
    } else if (errno != EEXIST) {
      throw_errno("make", root_ / folder);
    }
  }
}

// A folder that existed already counts only if it is known to be on disk: the thread that made it
// may not have synced it yet.
void FolderBlobs::sync_folders_above(const fs::path& name) {
  constexpr std::size_t most_remembered = 1000;
  const fs::path folder = name.parent_path();
  sync_folder(root_ / folder);
  if (folder.empty()) return;
  if (const std::lock_guard lock(folders_mutex_); synced_folders_.contains(folder)) return;
  sync_folders_above(folder);
  const std::lock_guard lock(folders_mutex_);
  if (synced_folders_.size() == most_remembered) synced_folders_.clear();
  synced_folders_.insert(folder);
}

std::uint64_t FolderBlobs::write(const std::string& name, std::uint64_t offset,
                                 std::string_view data, Sync sync) {
  const fs::path path = root_ / name;
  if (offset == 0) {
    make_folders_above(name);
  } else if (const std::uint64_t size = size_if_there(path).value_or(0); size < offset) {
    return size;
  }
  const Descriptor file = open_file(path, offset == 0 ? O_WRONLY | O_CREAT : O_WRONLY);
  if (::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0) throw_errno("write", path);
  write_all(file.get(), data, path);
  if (sync == Sync::now) {
    sync_file(file.get(), path);
    if (offset == 0) sync_folders_above(name);
  } else {
    // Starts the write-back, so that the sync at the end has little left to wait for.
    ::sync_file_range(file.get(), static_cast<off_t>(offset), 0, SYNC_FILE_RANGE_WRITE);
  }
  return offset + data.size();
}

std::optional<std::uint64_t> FolderBlobs::write_and_swap_head(const std::string& name,
                                                              std::uint64_t offset,
                                                              std::string_view data,
                                                              const HeadSwap& head, Sync sync) {
  const fs::path path = root_ / name;
  const bool first = offset == head.from.size();
  if (first) {
    make_folders_above(name);
    const Descriptor made = open_file(path, O_WRONLY | O_CREAT);
    const std::lock_guard lock(heads_mutex_);
    if (file_size(path) == 0) write_all(made.get(), head.from, path);
  }
  // Opened first, so that its sync reports every failure to write back what follows.
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return 0;
  if (!file) throw_errno("write", path);
  const std::uint64_t next = write(name, offset, data, Sync::later);
  if (next < offset) return next;
  {
    const std::lock_guard lock(heads_mutex_);
    if (read(name, 0, head.from.size()) != head.from) return std::nullopt;
    write_all(file.get(), head.to, path);
  }
  if (sync == Sync::now) {
    sync_file(file.get(), path);
    if (first) sync_folders_above(name);
  }
  return next;
}

void FolderBlobs::clear(const std::string& name) {
  fence_();
  const std::lock_guard lock(heads_mutex_);
  if (exists(root_ / name)) fs::resize_file(root_ / name, 0);
}

void FolderBlobs::rename(const std::string& from, const std::string& to) {
  sync_file(open_file(root_ / from, O_WRONLY).get(), root_ / from);
  make_folders_above(to);
  fence_();
  fs::rename(root_ / from, root_ / to);
  sync_folders_above(to);
}

void FolderBlobs::sync_all() {
  if (::syncfs(open_file(root_, O_RDONLY | O_DIRECTORY).get()) != 0) throw_errno("sync", root_);
}

std::vector<std::optional<std::uint64_t>> FolderBlobs::sizes(
    const std::vector<std::string>& names) {
  std::vector<std::optional<std::uint64_t>> found;
  found.reserve(names.size());
  for (const std::string& name : names) found.push_back(size_if_there(root_ / name));
  return found;
}

std::optional<std::string> FolderBlobs::read(const std::string& name, std::uint64_t offset,
                                             std::uint64_t limit) {
  if (!exists(root_ / name)) return std::nullopt;
  try {
    return read_part(root_ / name, offset, limit);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_such_file_or_directory) return std::nullopt;
    if (error.code() != std::errc::io_error) throw;
    throw DamageError("its disk cannot read it");
  }
}

Blobs::Walk FolderBlobs::walk(const std::string& folder) {
  fs::recursive_directory_iterator position;
  if (has_any_in(folder)) position = fs::recursive_directory_iterator(root_ / folder);
  return [root = root_, position]() mutable -> std::optional<BlobEntry> {
    while (position != fs::end(position)) {
      const fs::directory_entry found = *position;
      ++position;
      if (const auto size = size_if_there(found); size && !found.is_directory()) {
        return BlobEntry{found.path().lexically_relative(root), *size};
      }
    }
    return std::nullopt;
  };
}

void FolderBlobs::remove(const std::string& name) {
  fence_();
  fs::remove(root_ / name);
}

bool FolderBlobs::remove_folder(const std::string& folder, int& budget) {
  if (!has_any_in(folder)) return true;
  fence_();
  for (const fs::directory_entry& file : fs::directory_iterator(root_ / folder)) {
    if (budget-- <= 0) return false;
    fs::remove_all(file);
  }
  fs::remove_all(root_ / folder);
  return true;
}

}  // namespace muster::jobtracker
