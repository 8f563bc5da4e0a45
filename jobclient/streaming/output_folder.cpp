#include "jobclient/streaming/output_folder.h"

#include <algorithm>
#include <cerrno>
#include <future>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "jobclient/input/shipped_files.h"
#include "jobclient/library/read_ahead.h"
#include "jobclient/streaming/hadoop_failure.h"

namespace muster::jobclient {
namespace {

namespace fs = std::filesystem;

/// So that the network, the jobtracker and the disk work at the same time.
constexpr std::uint64_t parts_at_once = 4;

std::uint64_t part_count(const JobStatus& job) {
  return job.reducers > 0 ? job.reducers : job.tasks.total;
}

void download_part(JobClient& client, GetOutputRequest request, const fs::path& path) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  ReadAhead chunks{client};
  for (bool complete = false; !complete;) {
    const GetOutputReply reply = chunks.read_on(request);
    complete = reply.complete;
    if (!complete && reply.data.empty()) {
      throw std::runtime_error(fmt::format("the output of task {} is not whole", request.task));
    }
    write_all(file.get(), reply.data, path);
    // Starts the write-back, so that the sync at the end has little left to wait for.
    sync_file_range(file.get(), static_cast<off_t>(request.offset), 0, SYNC_FILE_RANGE_WRITE);
    request.offset += reply.data.size();
  }
  sync_file(file.get(), path);
}

/// Removes the unfinished parts of attempts that were not accepted. Their tasktrackers do so too,
/// but maybe only after the job has ended.
void remove_drafts(const fs::path& folder) {
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored); entry != end(entry);
       entry.increment(ignored)) {
    if (is_draft(*entry)) fs::remove(*entry, ignored);
  }
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path, const streaming::Settings& settings)
    : path_(normal_path(fs::absolute(path))),
      downloads_(path_ / "_temporary"),
      codec_(settings.output_codec),
      lazy_(settings.lazy_output) {
  if (fs::exists(fs::symlink_status(path_))) refuse_existing();
}

void OutputFolder::refuse_existing() const {
  throw HadoopFailure::output_exists(
      fmt::format("the output {} already exists; remove it, or name another", path_.string()));
}

void OutputFolder::create() {
  make_folder(path_.parent_path());
  if (mkdir(path_.c_str(), 0777) != 0) {
    if (errno == EEXIST) refuse_existing();
    throw_errno("make the folder", path_);
  }
  created_ = true;
}

void OutputFolder::download(JobClient& client, const JobStatus& job) {
  const std::uint64_t parts = part_count(job);
  fs::create_directory(downloads_);
  std::atomic<std::uint64_t> taken = 0;
  const auto download_some = [&] {
    for (auto part = taken++; part < parts; part = taken++) {
      download_part(client, {.job = job.id, .task = job.tasks.total - parts + part + 1},
                    downloads_ / part_name(part, codec_));
    }
  };
  std::vector<std::future<void>> downloaders(std::min(parts, parts_at_once));
  for (auto& downloader : downloaders) downloader = std::async(std::launch::async, download_some);
  for (auto& downloader : downloaders) downloader.get();
  for (std::uint64_t part = 0; part < parts; ++part) {
    fs::rename(downloads_ / part_name(part, codec_), path_ / part_name(part, codec_));
  }
  fs::remove(downloads_);
}

void OutputFolder::commit(const JobStatus& job) {
  for (std::uint64_t part = 0; part < part_count(job); ++part) {
    const fs::path file = path_ / part_name(part, codec_);
    if (!fs::exists(file)) {
      throw std::runtime_error(fmt::format(
          "{} is not here; with --shared the tasktrackers must see this folder", file.string()));
    }
    if (lazy_ && fs::is_empty(file)) fs::remove(file);
  }
  remove_drafts(path_);
  sync_folder(path_);
  write_file_durably(path_ / "_SUCCESS", "", 0644);
  created_ = false;
}

void OutputFolder::abandon() {
  if (!created_) return;
  std::error_code ignored;
  fs::remove_all(downloads_, ignored);
  remove_drafts(path_);
  rmdir(path_.c_str());
}

}  // namespace muster::jobclient
