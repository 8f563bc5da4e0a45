#include "tasktracker/process/output_path.h"

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/process/attempt_error.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // As in the kernel.
constexpr mode_t new_file_mode = 0666;

[[noreturn]] void refuse_output(const fs::path& path, std::string_view reason) {
  throw std::runtime_error(fmt::format("cannot write {}: {}", printable(path.native()), reason));
}

[[noreturn]] void refuse_output(const fs::path& path, int error) {
  errno = error;
  throw_errno("write", path);
}

/// /dev/stdout leads to /proc/PID/fd/1. Followed here, that would be the runner's descriptor.
Stream stream_in(const fs::path& descriptors, const fs::path& number, const std::string& path) {
  const bool is_own = descriptors.native().starts_with(fmt::format("/proc/{}/", ::getpid()));
  if (is_own && number == "1") return Stream::out;
  if (is_own && number == "2") return Stream::err;
  refuse_output(path, "the task has no such descriptor; write the redirection in a --shell script");
}

/// Nothing if there is no file yet.
std::optional<struct statx> writable_file(const fs::path& path) {
  if (!path.has_filename()) refuse_output(path, EISDIR);
  struct statx file{};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_BASIC_STATS, &file) != 0) return std::nullopt;
  if (S_ISDIR(file.stx_mode)) refuse_output(path, EISDIR);
  if (!S_ISREG(file.stx_mode) && !S_ISCHR(file.stx_mode)) {
    refuse_output(path, "it is not a regular file; write the redirection in a --shell script");
  }
  // A rename, or root, would ignore a read-only mode; but the job's user may not be root.
  if ((file.stx_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) refuse_output(path, EACCES);
  if (::access(path.c_str(), W_OK) != 0) throw_errno("write", path);
  return file;
}

/// Gives `draft` the owner and permissions of `old`. False if renaming it over `old` would still
/// lose something, such as a hard link.
bool copy_permissions(int draft, const struct statx& old, const fs::path& old_path) {
  ::fchmod(draft, old.stx_mode & ACCESSPERMS);
  if (old.stx_nlink > 1 || (old.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) return false;
  constexpr const char* name = "system.posix_acl_access";
  const ssize_t size = ::getxattr(old_path.c_str(), name, nullptr, 0);
  std::string acl(size > 0 ? static_cast<std::size_t>(size) : 0, '\0');
  if (size <= 0) {
    ::fremovexattr(draft, name);  // The folder may have given it one.
  } else if (::getxattr(old_path.c_str(), name, acl.data(), acl.size()) != size ||
             ::fsetxattr(draft, name, acl.data(), acl.size(), 0) != 0) {
    return false;
  }
  return ::fchown(draft, old.stx_uid, old.stx_gid) == 0;
}

Descriptor open_for_writing(const fs::path& path, int flags, const fs::path& shown_as) {
  Descriptor file{::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC | flags, new_file_mode)};
  if (!file) throw_errno("write", shown_as);
  return file;
}

}  // namespace

OutputTarget resolve_output(const std::string& path) {
  if (path.empty() || path == "none") return {.discarded = !path.empty()};
  // Link by link, since the last may lead to a file that is yet to be made.
  fs::path next = fs::absolute(path);
  for (int links = 0; links <= most_links; ++links) {
    std::error_code error;
    const fs::path folder = weakly_canonical(next.parent_path(), error);
    if (error) refuse_output(path, error.value());
    if (folder.native().starts_with("/proc/") && folder.filename() == "fd") {
      return {.own_stream = stream_in(folder, next.filename(), path)};
    }
    const fs::path file = folder / next.filename();
    next = folder / read_symlink(file, error);
    if (error) return {.file = file};
  }
  refuse_output(path, ELOOP);
}

fs::path draft_of(const fs::path& file, const std::string& draft_id, Stream stream) {
  return file.parent_path() /
         fmt::format("{}{}.{}", draft_prefix, draft_id, stream == Stream::out ? "out" : "err");
}

OpenOutput stage_output(const fs::path& file, const fs::path& draft, const fs::path& stream_file,
                        DraftLinks& links) {
  const std::optional<struct statx> old = writable_file(file);
  if (old && S_ISCHR(old->stx_mode)) return {open_for_writing(file, 0, file)};
  const fs::path folder = file.parent_path();
  if (old && ::access(folder.c_str(), W_OK) != 0) {
    const auto open = [&] { return open_file(stream_file, O_WRONLY | O_CREAT | O_TRUNC); };
    return {in_work_folder(open), StagedFile{stream_file, file, true}};
  }
  if (!old) make_folder(folder);
  in_work_folder([&] { links.make(stream_file, draft); });
  Descriptor descriptor = open_for_writing(draft, O_CREAT | O_EXCL, file);
  const bool in_place = old && !copy_permissions(descriptor.get(), *old, file);
  return {std::move(descriptor), StagedFile{draft, file, in_place}};
}

Descriptor open_log(const std::string& path) {
  const fs::path file = resolve_output(path).file;
  if (file.empty()) refuse_output(path, "a log must be a file");
  if (!writable_file(file)) make_folder(file.parent_path());
  return open_for_writing(file, O_CREAT | O_APPEND, file);
}

}  // namespace muster::tasktracker
