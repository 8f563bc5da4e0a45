#include "tasktracker/daemon/work_folder.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

/// The folder's owner holds a lock on this file, which also marks the folder as a tasktracker's.
constexpr const char* session_file = "tasktracker.session";

/// Has no dash, so that one host's prefix is never the start of another's.
std::string file_name_part(std::string text) {
  constexpr std::size_t longest = 100;
  text.resize(std::min(text.size(), longest));
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator next{folder, error}, end; next != end; next.increment(error)) {
    entries.push_back(next->path());
  }
  return entries;
}

void empty_folder(const fs::path& folder) {
  for (const fs::path& entry : entries_of(folder)) {
    if (entry.filename() != session_file) remove_attempt_file(entry);
  }
}

void empty_if_abandoned(const fs::path& folder) {
  const Descriptor lock{::open((folder / session_file).c_str(), O_RDWR | O_CLOEXEC)};
  if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) empty_folder(folder);
}

/// While it is held, no other tasktracker of this host takes, empties or removes a folder.
Descriptor lock_work_dir(const fs::path& work_dir) {
  Descriptor folder{::open(work_dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  ::flock(folder.get(), LOCK_EX);
  return folder;
}

}  // namespace

WorkFolder::WorkFolder(const fs::path& work_dir, const std::string& host, const std::string& name) {
  make_private_folder(work_dir);
  const Descriptor turn = lock_work_dir(work_dir);
  const std::string of_host = file_name_part(host) + "-";
  for (const fs::path& entry : entries_of(work_dir)) {
    if (entry.filename().native().starts_with(of_host)) empty_if_abandoned(entry);
  }

  const std::string stem = name.empty() ? of_host : of_host + file_name_part(name) + "-";
  for (int number = 1;; ++number) {
    path_ = absolute(work_dir) / (stem + std::to_string(number));
    make_private_folder(path_);
    lock_ = open_file(path_ / session_file, O_RDWR | O_CREAT);
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) break;
    if (errno != EWOULDBLOCK) throw_errno("lock", path_ / session_file);
  }
  const std::string note = read_all(lock_.get(), path_ / session_file);
  previous_ = recorded_ = SessionId{std::strtoull(note.c_str(), nullptr, 16)};
}

WorkFolder::~WorkFolder() {
  empty_folder(path_);
  if (recorded_ != SessionId{}) return;
  const Descriptor turn = lock_work_dir(path_.parent_path());
  lock_.reset();
  std::error_code ignored;
  remove_all(path_, ignored);
}

void WorkFolder::keep_socket(const fs::path& socket) {
  socket_path_ = socket;
  socket_ = open_file(socket, O_PATH);
}

bool WorkFolder::restore() {
  // The socket is as old as the session file, so a cleaner that removes one removes both.
  if (::faccessat(AT_FDCWD, socket_path_.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) return false;
  make_private_folder(path_);
  if (!exists(path_ / session_file)) {
    lock_ = open_file(path_ / session_file, O_RDWR | O_CREAT);
    ::flock(lock_.get(), LOCK_EX | LOCK_NB);
    record_session(std::exchange(recorded_, {}));
  }
  // A socket that has lost its name can still be reached by a descriptor.
  fs::create_symlink(fmt::format("/proc/{}/fd/{}", ::getpid(), socket_.get()), socket_path_);
  return true;
}

void WorkFolder::record_session(SessionId session) {
  if (std::exchange(recorded_, session) == session) return;
  // If this write fails, the jobtracker learns of the session's end only when that expires.
  const std::string note = fmt::format("{:016x}\n", raw(session));
  [[maybe_unused]] const ssize_t written = ::pwrite(lock_.get(), note.data(), note.size(), 0);
}

}  // namespace muster::tasktracker
