#include "jobclient/shipping/fetch_files.h"

#include <cerrno>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "jobclient/cli/interrupt.h"
#include "jobclient/display/phrases.h"
#include "jobclient/display/progress_bar.h"
#include "jobclient/library/read_ahead.h"

namespace muster::jobclient {
namespace {

struct CollectedStream {
  TaskNumber task = 0;
  std::uint32_t attempt = 0;
  std::uint64_t size = 0;
};

std::vector<CollectedStream> collected_streams(JobClient& client, const JobOrTask& target) {
  std::vector<CollectedStream> streams;
  GetResultsRequest request{.job = target.job, .from = target.task.value_or(0)};
  if (target.task) request.limit = 1;
  for (bool more = true; more;) {
    const GetResultsReply page = client.get_results(request);
    for (const TaskResult& result : page.results) {
      const TaskStatus& task = result.status;
      const AttemptStatus* attempt = shown_attempt(task);
      if (!has_ended(task.state) || attempt == nullptr || attempt->collected_size == 0) continue;
      if (target.task && task.task != *target.task) continue;
      streams.push_back({task.task, attempt->attempt, attempt->collected_size});
    }
    request.from = page.next;
    more = page.more && !target.task;
  }
  return streams;
}

GetOutputRequest start_of(JobId job, const CollectedStream& stream) {
  return {.job = job, .task = stream.task, .attempt = stream.attempt, .stream = Stream::collected};
}

void fetch_stream(ReadAhead& reads, JobId job, const CollectedStream& stream,
                  CollectedFolder& folder, const std::function<void(std::uint64_t)>& count_bytes) {
  CollectedReader reader = folder.reader_for(stream.task);
  GetOutputRequest request = start_of(job, stream);
  while (request.offset < stream.size) {
    const std::string bytes = reads.read(request).data;
    if (bytes.empty()) {
      throw std::runtime_error(
          fmt::format("the collected files of task {}.{} are cut short", raw(job), stream.task));
    }
    reader.add(bytes);
    request.offset += bytes.size();
    count_bytes(bytes.size());
  }
  reader.finish();
}

}  // namespace

CollectedFolder::CollectedFolder(std::filesystem::path path)
    : path_(std::move(path)), draft_path_(new_draft_in(path_)) {
  make_folder(path_);
  if (::access(path_.c_str(), W_OK | X_OK) != 0) throw_errno("write in", path_);
}

CollectedReader CollectedFolder::reader_for(TaskNumber task) {
  return CollectedReader({.begin = [this, task](const CollectedFile& file) { begin(task, file); },
                          .contents =
                              [this](std::string_view bytes) {
                                write_all(draft_.get(), bytes, path_ / name_);
                                bytes_ += bytes.size();
                              },
                          .end = [this] { end(); }});
}

void CollectedFolder::remove_draft() const { ::unlink(draft_path_.c_str()); }

void CollectedFolder::begin(TaskNumber task, const CollectedFile& file) {
  name_ = std::filesystem::path(std::to_string(task)) / file.name;
  if (!file.folder) draft_ = open_file(draft_path_, O_WRONLY | O_CREAT | O_EXCL, file.mode);
}

void CollectedFolder::end() {
  const Descriptor draft = std::move(draft_);
  const Descriptor folder = enter(draft ? name_.parent_path() : name_);
  if (!draft) return;
  sync_file(draft.get(), path_ / name_);
  if (::renameat(AT_FDCWD, draft_path_.c_str(), folder.get(), name_.filename().c_str()) != 0) {
    throw_errno("write", path_ / name_);
  }
  ++files_;
}

/// Makes and opens a folder below `path_`, one step at a time.
Descriptor CollectedFolder::enter(const std::filesystem::path& folder) const {
  std::filesystem::path reached = path_;
  Descriptor at = open_file(path_, O_PATH | O_DIRECTORY);
  for (const std::filesystem::path& step : folder) {
    reached /= step;
    if (::mkdirat(at.get(), step.c_str(), 0777) != 0 && errno != EEXIST) {
      throw_errno("make the folder", reached);
    }
    Descriptor next(
        ::openat(at.get(), step.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!next && errno != ENOTDIR) throw_errno("open", reached);
    if (!next) {
      throw UsageError(quote(reached.native()) +
                       " is a file or a symbolic link, where a folder belongs; move it away");
    }
    at = std::move(next);
  }
  return at;
}

void fetch_task_files(JobClient& client, JobId job, const TaskStatus& task,
                      CollectedFolder& folder) {
  const AttemptStatus* attempt = shown_attempt(task);
  if (attempt == nullptr || attempt->collected_size == 0) return;
  const CollectedStream stream{task.task, attempt->attempt, attempt->collected_size};
  ReadAhead reads(client);
  reads.expect(start_of(job, stream), stream.size);
  fetch_stream(reads, job, stream, folder, [](std::uint64_t /*bytes*/) {});
}

std::uint64_t fetch_files(Context& context, const JobOrTask& target, CollectedFolder& folder) {
  JobClient& client = context.client();
  Console& console = context.console();
  const Interrupt interrupt([&folder] { folder.remove_draft(); });

  const std::vector<CollectedStream> streams = collected_streams(client, target);
  std::uint64_t total = 0;
  ReadAhead reads(client);
  for (const CollectedStream& stream : streams) {
    total += stream.size;
    reads.expect(start_of(target.job, stream), stream.size);
  }
  std::uint64_t done = 0;
  for (const CollectedStream& stream : streams) {
    fetch_stream(reads, target.job, stream, folder, [&](std::uint64_t bytes) {
      show_transfer(console, "fetching", done += bytes, total);
    });
  }
  if (!streams.empty()) {
    console.note(fmt::format("fetched {} ({}) into {}", plural(folder.files(), "file"),
                             format_size(folder.bytes()), folder.path().string()));
  }
  return streams.size();
}

}  // namespace muster::jobclient
