#include "jobclient/joblog/log_file.h"

#include <cerrno>
#include <filesystem>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t log_chunk_bytes = 1 << 20;

bool is_blank_row(std::string_view line) { return line.find_first_not_of(" \t\r\"") == line.npos; }

/// A write that was cut off leaves the start of a row, and a power cut may leave zeros.
bool may_be_torn_row(std::string_view line) {
  return line.starts_with('\0') || is_all_digits(line.substr(0, line.find('\t')));
}

}  // namespace

LogFile::LogFile(std::string path, bool writable) : path_(std::move(path)), writable_(writable) {
  const bool exists = std::filesystem::exists(path_);
  if (path_ == "-" || (exists && !std::filesystem::is_regular_file(path_))) {
    refuse("it is read back, so it must be a regular file");
  }
  if (!writable && !exists) return;
  file_ = open_file(path_, writable ? O_RDWR | O_CREAT | O_APPEND : O_RDONLY, 0666);
  if (writable) lock();
}

/// The first lock ends with this process, and the second with the last that shares the descriptor.
/// On a file system with no locks, both calls fail with another error, and the run goes on.
void LogFile::lock() {
  struct flock of_process{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  if (fcntl(file_.get(), F_SETLK, &of_process) != 0 && (errno == EAGAIN || errno == EACCES)) {
    refuse("another run is writing it; wait for that run, or name another file");
  }
  struct flock of_descriptor{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};
  while (fcntl(file_.get(), F_OFD_SETLKW, &of_descriptor) != 0 && errno == EINTR) continue;
}

void LogFile::read(const std::function<void(const LogRow&)>& visit) {
  if (!file_) return;
  std::uint64_t number = 0;
  const auto take = [&](std::string_view line) {
    if (++number == 1 || is_blank_row(line)) return true;
    const auto row = parse_log_row(line);
    if (row) visit(*row);
    return row.has_value();
  };
  const auto refuse_line = [&] {
    refuse(
        fmt::format("line {} is not a row as Muster wrote it, with its Seq, State, Job and Key; "
                    "mend or delete that line",
                    number));
  };

  std::uint64_t size = 0;
  std::string rest;
  for (std::string chunk(log_chunk_bytes, '\0');;) {
    const std::string_view bytes(chunk.data(), read_at(file_.get(), size, chunk, path_));
    if (bytes.empty()) break;
    try {
      if (size == 0) check_log_header(bytes);
    } catch (const UsageError& error) {
      refuse(error.what());
    }
    size += bytes.size();
    rest += bytes;
    const std::size_t end = rest.rfind('\n');
    if (end == rest.npos) continue;
    for_each_piece(std::string_view(rest).substr(0, end), '\n', [&](std::string_view line) {
      if (!take(line)) refuse_line();
    });
    rest.erase(0, end + 1);
  }
  const bool torn = !rest.empty() && !take(rest);
  if (torn && !may_be_torn_row(rest)) refuse_line();

  if (!writable_) return;
  if (size == 0) append(log_header);
  if (!torn && !rest.empty()) append("\n");
  if (torn && ftruncate(file_.get(), static_cast<off_t>(size - rest.size())) != 0) {
    throw_errno("cut the torn row off", path_);
  }
}

void LogFile::refuse(std::string_view reason) const {
  throw UsageError(fmt::format("--joblog {}: {}", printable(path_), reason));
}

}  // namespace muster::jobclient
