#include "common/os/file_io.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/random.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace muster {
namespace {

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// By descriptors, because the paths in a tree may be longer than the kernel takes. What lies too
/// deep for the stack stays.
void remove_entry(int parent, const char* name, int depth = 0) {
  constexpr int deepest = 10'000;
  if (depth > deepest) return;
  struct stat status{};
  if (::fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return;
  if (!S_ISDIR(status.st_mode)) {
    ::unlinkat(parent, name, 0);
    return;
  }
  if ((status.st_mode & S_IRWXU) != S_IRWXU) ::fchmodat(parent, name, S_IRWXU, 0);
  Descriptor opened{::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  if (DIR* folder = opened ? ::fdopendir(opened.get()) : nullptr) {
    const int descriptor = opened.release();
    while (const dirent* entry = ::readdir(folder)) {
      const std::string_view inner = entry->d_name;
      if (inner != "." && inner != "..") remove_entry(descriptor, entry->d_name, depth + 1);
    }
    ::closedir(folder);
  }
  ::unlinkat(parent, name, AT_REMOVEDIR);
}

}  // namespace

void Descriptor::reset(int number) {
  if (number_ >= 0) ::close(number_);
  number_ = number;
}

void throw_errno(std::string_view action, const std::filesystem::path& path) {
  const int cause = errno;
  throw std::system_error(
      cause, std::generic_category(),
      fmt::format("cannot {}{}{}", action, path.empty() ? "" : " ", printable(path.native())));
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("make a pipe");
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

Descriptor open_file(const std::filesystem::path& path, int flags, mode_t mode) {
  Descriptor file{::open(path.c_str(), flags | O_CLOEXEC, mode)};
  if (!file) throw_errno((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path);
  return file;
}

std::string read_all(int descriptor, const std::filesystem::path& name, std::size_t max_bytes) {
  std::string bytes;
  std::array<char, 64 << 10> buffer;
  while (const auto count = ::read(descriptor, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("read", name);
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
    if (bytes.size() > max_bytes) {
      throw std::system_error(std::make_error_code(std::errc::file_too_large),
                              fmt::format("cannot read more than {} from {}",
                                          format_size(max_bytes), printable(name.native())));
    }
  }
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  return read_all(open_file(path, O_RDONLY).get(), path, max_bytes);
}

std::size_t read_at(int descriptor, std::uint64_t offset, std::span<char> room,
                    const std::filesystem::path& name) {
  std::size_t done = 0;
  while (done < room.size()) {
    const ssize_t count =
        ::pread(descriptor, &room[done], room.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) throw_errno("read", name);
    if (count == 0) break;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

std::string read_part(const std::filesystem::path& path, std::uint64_t offset,
                      std::uint64_t limit) {
  const Descriptor file = open_file(path, O_RDONLY);
  const std::uint64_t size = file_size(path);
  std::string data(std::min(limit, size - std::min(size, offset)), '\0');
  data.resize(read_at(file.get(), offset, data, path));
  return data;
}

void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& name) {
  while (!bytes.empty()) {
    const auto count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("write", name);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::filesystem::path new_draft_in(const std::filesystem::path& folder) {
  return folder / (draft_prefix + random_hex(8));
}

bool is_draft(const std::filesystem::path& path) {
  return path.filename().native().starts_with(draft_prefix);
}

void write_file_durably(const std::filesystem::path& path, std::string_view bytes, mode_t mode) {
  const auto folder = folder_of(path);
  const auto draft = new_draft_in(folder);
  const Descriptor file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (!file) throw_errno("write", path);
  try {
    if (::fchmod(file.get(), mode) != 0) throw_errno("set the mode of", path);
    write_all(file.get(), bytes, path);
    sync_file(file.get(), path);
    if (::rename(draft.c_str(), path.c_str()) != 0) throw_errno("write", path);
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
  sync_folder(folder);
}

void sync_file(int descriptor, const std::filesystem::path& name) {
  if (::fsync(descriptor) != 0) throw_errno("sync", name);
}

void sync_folder(const std::filesystem::path& folder) {
  const Descriptor opened{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (opened) return sync_file(opened.get(), folder);
  if (errno != EACCES) throw_errno("open", folder);
  // The folder may be writable and not readable. Then sync its file system, through a file in it.
  const Descriptor unnamed{::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)};
  if (unnamed && ::syncfs(unnamed.get()) != 0) throw_errno("sync", folder);
}

void make_folder(const std::filesystem::path& folder, mode_t mode) {
  std::error_code ignored;  // mkdir reports the cause.
  if (std::filesystem::is_directory(folder, ignored)) return;
  const auto parent = folder_of(folder);
  if (parent != folder) make_folder(parent, mode);
  if (::mkdir(folder.c_str(), mode) != 0) {
    if (errno != EEXIST) throw_errno("make the folder", folder);
    if (std::filesystem::is_directory(folder, ignored)) return;
    errno = ENOTDIR;
    throw_errno("make the folder", folder);
  }
  sync_folder(parent);
}

void remove_tree(const std::filesystem::path& path, int base) { remove_entry(base, path.c_str()); }

void copy_to(const ByteSink& sink, const Descriptor& file, std::uint64_t offset,
             const std::string& name) {
  std::array<char, 64 << 10> buffer;
  while (const std::size_t count = read_at(file.get(), offset, buffer, name)) {
    sink({buffer.data(), count});
    offset += count;
  }
}

}  // namespace muster
