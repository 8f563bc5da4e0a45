#include "tasktracker/attempts/output_reader.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

/// Further reads are dropped, as when a file system hangs. The jobtracker then times them out.
constexpr std::size_t most_unanswered_reads = 32;
constexpr Duration read_answer_timeout = std::chrono::seconds{30};

OutputReadResult read_failure(int error) {
  if (error == ENOENT || error == ENOTDIR) return {};
  return {.found = true, .error = std::generic_category().message(error)};
}

/// By one descriptor throughout, since a commit may rename the file meanwhile.
OutputReadResult read_regular_file(const std::string& path, const OutputRead& request) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return read_failure(errno);
  Descriptor file;
  if (S_ISREG(status.st_mode)) {
    file.reset(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!file || ::fstat(file.get(), &status) != 0) return read_failure(errno);
  }
  if (!S_ISREG(status.st_mode)) return {.found = true, .error = "it is not a regular file"};
  if (request.file_stamp != 0 && request.file_stamp != stamp_of(status)) {
    return {.found = true, .error = "the file has been changed since the task wrote it"};
  }

  const auto size = static_cast<std::uint64_t>(status.st_size);
  const std::uint64_t left = size - std::min(size, request.offset);
  std::string data(std::min({request.limit, max_chunk_bytes, left}), '\0');
  try {
    data.resize(read_at(file.get(), request.offset, data, path));
  } catch (const std::system_error& error) {
    return read_failure(error.code().value());
  }
  return {.data = std::move(data), .found = true};
}

}  // namespace

OutputReadResult ReadOutputFile::operator()(FileContext& /*context*/) const {
  OutputReadResult result;
  if (!file_prefix.empty()) {
    const std::filesystem::path own = stream_file(file_prefix, request.stream);
    const std::filesystem::path draft = draft_behind(own);
    result = read_regular_file(draft.empty() ? own : draft, request);
    if (!result.found && !draft.empty()) {
      result.error = "the hidden file that the attempt writes has been removed";
    }
  }
  for (const std::string& path : request.paths) {
    if (!result.found) result = read_regular_file(path, request);
  }
  return result;
}

void OutputReader::connect(std::string tracker_name, ipc::Target jobtracker) {
  jobtracker.options = {.timeout = read_answer_timeout};
  run_async([this, name = std::move(tracker_name), target = std::move(jobtracker)] {
    tracker_name_ = name;
    jobtracker_ = {service(), target};
  });
}

void OutputReader::read(ReadOutputFile operation, FileAccess access) {
  const std::uint64_t id = operation.request.id;
  answer(id, [operation = std::move(operation), access = std::move(access)] {
    try {
      return access.run(operation);
    } catch (const std::runtime_error& error) {
      return OutputReadResult{.found = true, .error = error.what()};
    }
  });
}

void OutputReader::refuse(std::uint64_t id, std::string error) {
  answer(id,
         [error = std::move(error)] { return OutputReadResult{.found = true, .error = error}; });
}

void OutputReader::answer(std::uint64_t id, std::function<OutputReadResult()> read) {
  if (unanswered_ >= most_unanswered_reads) return;
  ++unanswered_;
  run_async([this, id, read = std::move(read)] {
    OutputReadResult result = read();
    result.id = id;
    result.tracker = tracker_name_;
    jobtracker_.async<&OutputReadProtocol::answer_read>(std::move(result))
        .on_complete(main_thread(), [this](const ipc::Future<Empty>& /*sent*/) { --unanswered_; });
  });
}

}  // namespace muster::tasktracker
