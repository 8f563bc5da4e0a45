#include "tasktracker/process/output_sink.h"

#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "common/job/output_flood.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/attempt_files.h"

namespace muster::tasktracker {
namespace {

/// Who is at fault if a stream of this size finds no room in the work folder. Unless the stream is
/// huge, the disk was nearly full without it, and another machine may well have room.
FaultOf fault_for(std::uint64_t size, const std::filesystem::space_info& disk) {
  if (!is_large_output(size, disk)) return FaultOf::machine;
  const bool is_huge = size >= std::min<std::uint64_t>(disk.capacity / 8, 1 << 30);
  return is_huge ? FaultOf::task : FaultOf::machine_for_task;
}

}  // namespace

OutputSink::OutputSink(Stream stream, std::string file_prefix)
    : file_prefix_(std::move(file_prefix)), extent_{.stream = stream} {}

void OutputSink::redirect(const OutputTarget& target, const std::string& draft_id,
                          DraftLinks& links) {
  redirected_ = target.discarded || !target.file.empty();
  if (target.file.empty()) return;
  name_ = target.file;
  OpenOutput opened = stage_output(name_, draft_of(name_, draft_id, extent_.stream),
                                   stream_file(file_prefix_, extent_.stream), links);
  file_ = std::move(opened.descriptor);
  staged_ = std::move(opened.staged);
}

void OutputSink::write(std::string_view bytes) {
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), max_stderr_tail));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), max_stderr_tail));
  if (redirected_) {
    if (file_) write_all(file_.get(), bytes, name_);
    return;
  }

  if (dropped_) return;
  const std::size_t for_head = std::min(bytes.size(), max_inline_output - extent_.head.size());
  extent_.head += bytes.substr(0, for_head);
  extent_.size += for_head;
  bytes.remove_prefix(for_head);
  if (!bytes.empty()) spool(bytes);
}

void OutputSink::spool(std::string_view bytes) {
  constexpr std::uint64_t checked_every = 1 << 20;
  const std::uint64_t size = extent_.size + bytes.size();
  if (!file_) name_ = stream_file(file_prefix_, extent_.stream);
  const auto refuse = [&](FaultOf fault, const std::string& error) {
    drop_spool();
    throw AttemptError(fault, error);
  };
  const std::filesystem::path folder = name_.parent_path();
  if (size / checked_every > extent_.size / checked_every &&
      floods_disk(size, disk_space(folder))) {
    refuse(fault_for(size, disk_space(folder)),
           fmt::format("its output of {} would fill the disk of {}; send it "
                       "elsewhere with --stdout or --stderr",
                       format_size(size), printable(folder.native())));
  }
  try {
    if (!file_) {
      make_private_folder(folder);  // A cleaner may have been there since the task started.
      file_ = open_file(name_, O_WRONLY | O_CREAT | O_TRUNC);
    }
    write_all(file_.get(), bytes, name_);
  } catch (const std::system_error& error) {
    refuse(fault_for(size, disk_space(folder)), error.what());
  }
  extent_.size = size;
}

void OutputSink::read_back(const ByteSink& sink) const {
  sink(extent_.head);
  if (extent_.spooled()) copy_to(sink, open_file(name_, O_RDONLY), 0, name_);
}

void OutputSink::drop_spool() {
  if (redirected_) return;
  dropped_ = true;
  file_.reset();
  remove_stream_file(stream_file(file_prefix_, extent_.stream));
  extent_.head.resize(std::min(extent_.head.size(), max_inline_failure));
  extent_.size = extent_.head.size();
}

/// The Committer syncs a small file, so that the slot does not wait for the disk. A large one would
/// hold up the commits of other tasks.
void OutputSink::start_sync() {
  constexpr off_t largest_synced_later = 1 << 20;
  struct stat file{};
  if (::fstat(file_.get(), &file) != 0) throw_errno("write", name_);
  file_stamp_ = stamp_of(file);
  if (file.st_size > largest_synced_later || (file.st_mode & S_IRUSR) == 0) {
    return sync_file(file_.get(), name_);
  }
  ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  staged_.value().needs_sync = true;
}

void OutputSink::close() {
  if (!file_) return;
  if (staged_ && !staged_->in_place) start_sync();
  // A network file system may report a full disk no sooner than here.
  if (::close(file_.release()) != 0) throw_errno("write", name_);
}

}  // namespace muster::tasktracker
