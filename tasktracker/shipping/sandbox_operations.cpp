#include "tasktracker/shipping/sandbox_operations.h"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/process/output_sink.h"
#include "tasktracker/shipping/collect.h"
#include "tasktracker/shipping/interruption.h"
#include "tasktracker/shipping/shared_tree.h"
#include "tasktracker/shipping/unpack.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t copy_step_bytes = 64 << 20;

/// Where the file system allows, the copy shares its blocks until one of the two is written.
void copy_in_steps(int source, const fs::path& to, mode_t mode, const std::stop_token& stop) {
  const Descriptor copy = open_file(to, O_WRONLY | O_CREAT | O_EXCL, mode);
  const auto step = [&] {
    const ssize_t count =
        ::copy_file_range(source, nullptr, copy.get(), nullptr, copy_step_bytes, 0);
    // The users' folder may be on another file system than the cache.
    return count >= 0 ? count : ::sendfile(copy.get(), source, nullptr, copy_step_bytes);
  };
  while (const ssize_t count = step()) {
    if (count < 0) throw_errno("write", to);
    throw_if_stopped(stop);
  }
}

bool is_after(const timespec& time, Timestamp other) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec} >
         other.time_since_epoch();
}

/// Refuses a symbolic link on the way, which an archive that was unpacked earlier may have left.
void make_folders_of(const fs::path& name, const fs::path& sandbox) {
  fs::path folder;
  for (const fs::path& part : name.parent_path()) {
    folder /= part;
    if (is_symlink(sandbox / folder)) {
      throw std::runtime_error(fmt::format("{} is an archive's link; ship it under another name",
                                           quote(folder.native())));
    }
    create_directory(sandbox / folder);
  }
}

}  // namespace

Empty MakeSandbox::operator()(FileContext& /*context*/) const {
  const fs::path folder = sandbox_folder(file_prefix);
  make_private_folder(folder.parent_path());  // A workspace that has had no runner yet.
  if (::mkdir(folder.c_str(), 0700) != 0 && (errno != EEXIST || !may_exist)) {
    throw_errno("make the folder", folder);
  }
  for (const std::string& stale_name : stale) remove_tree(folder / stale_name);
  return {};
}

Empty PlaceFile::operator()(FileContext& context) const {
  const Descriptor source = std::move(context.file);
  const fs::path sandbox = sandbox_folder(file_prefix);
  make_folders_of(file.name, sandbox);
  const fs::path path = sandbox / file.name;
  if (!link_to.empty()) {
    hard_link ? create_hard_link(fs::path{link_to}, path) : create_symlink(link_to, path);
  } else if (share) {
    SharedTree tree =
        share_tree(sandbox.parent_path() / shelf_name, file.sha256, source.get(), context.stop);
    create_hard_link(tree.link, path);
    context.file = std::move(tree.lock);
  } else if (file.archive) {
    unpack(source.get(), path, context.stop);
  } else {
    copy_in_steps(source.get(), path, file.executable ? 0777 : 0666, context.stop);
  }
  return {};
}

FindOwnFile::Result FindOwnFile::operator()(FileContext& /*context*/) const {
  const fs::path sandbox = sandbox_folder(file_prefix);
  for (fs::recursive_directory_iterator entry{sandbox}; entry != end(entry); ++entry) {
    const std::string path = entry->path().lexically_relative(sandbox);
    if (entry->path().filename() == "__pycache__") entry.disable_recursion_pending();
    struct stat file{};
    if (::lstat(entry->path().c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    const auto holds_it = [&path](const ShippedFile& each) {
      return path == each.name || path.starts_with(each.name + '/');
    };
    // An archive sets the time of writing, and a link to a shared file that of the last change.
    const bool is_changed = is_after(file.st_mtim, filled) && is_after(file.st_ctim, filled);
    if (is_changed || std::ranges::none_of(shipped, holds_it)) return {path};
  }
  return {};
}

CollectFiles::Result CollectFiles::operator()(FileContext& context) const {
  OutputSink sink{Stream::collected, file_prefix};
  CollectedWriter writer{[&sink](std::string_view bytes) { sink.write(bytes); }};
  std::string problem = collect(sandbox_folder(file_prefix), globs, writer, context.stop);
  sink.close();
  return {sink.extent(), std::move(problem)};
}

}  // namespace muster::tasktracker
