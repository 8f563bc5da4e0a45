#include "tasktracker/process/task_output.h"

#include <cerrno>
#include <stdexcept>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/confined_task.h"
#include "tasktracker/process/output_path.h"

namespace muster::tasktracker {
namespace {

void claim_stream(const PathClaimant& claimant, const std::filesystem::path& file) {
  std::error_code missing;
  if (file.empty() || is_character_file(file, missing)) return;
  if (const auto other = claim_output(file, claimant)) {
    throw AttemptError(FaultOf::task,
                       fmt::format("task {} of this job writes {} too; put {{#}} in the path",
                                   *other, quote(file.native())));
  }
}

}  // namespace

TaskOutput::TaskOutput(const std::string& file_prefix)
    : sinks_{{{Stream::out, file_prefix}, {Stream::err, file_prefix}}} {}

std::array<int, 2> TaskOutput::open(const TaskSetup& task, JobContext& job) {
  const std::array targets{resolve_output(task.stdout_path), resolve_output(task.stderr_path)};
  const auto& [out, err] = targets;
  if (const std::optional<ConfinedView>& view = job.setup().confined) {
    for (const OutputTarget& target : {out, err, resolve_output(task.log_path)}) {
      check_output_is_shared(*view, target.file);
    }
  }
  if (task.claimant) {
    for (const OutputTarget& target : targets) claim_stream(*task.claimant, target.file);
  }
  // With its files gone, a frozen earlier attempt has nothing to rename over this one's.
  for (const std::string& id : task.stale_draft_ids) {
    for (const Stream stream : {Stream::out, Stream::err}) {
      const std::filesystem::path& file = targets[index(stream)].file;
      if (file.empty() || ::unlink(draft_of(file, id, stream).c_str()) == 0) continue;
      if (errno != ENOENT && errno != ENOTDIR) throw_errno("remove", draft_of(file, id, stream));
    }
  }
  if (!task.log_path.empty()) {
    log_ = open_log(log_path_ = task.log_path);
    const OutputTarget log = resolve_output(log_path_);
    if (is_regular_file(log.file) && (log == out || log == err)) {
      throw std::runtime_error("its --stdout or --stderr would replace its log, " + log_path_);
    }
  }

  // Streams that end up together share a pipe, which keeps their order.
  const bool together = out == err && (log_ || !out.file.empty());
  const Stream stdout_goes_to = out.own_stream.value_or(Stream::out);
  stderr_goes_to_ = together ? stdout_goes_to : err.own_stream.value_or(Stream::err);

  const auto descriptor = [&](Stream stream) {
    const OutputTarget& target = targets[index(stream)];
    if (target.discarded && !log_) return job.null();
    Pipe& pipe = pipes_[index(stream)];
    if (!pipe.read) {
      sinks_[index(stream)].redirect(target, task.draft_id, job.draft_links());
      pipe = job.take_pipe();
    }
    return pipe.write.get();
  };
  return {descriptor(stdout_goes_to), descriptor(stderr_goes_to_)};
}

std::string TaskOutput::staged_file_for(const std::string& path) const {
  for (const OutputSink& sink : sinks_) {
    const std::optional<StagedFile>& staged = sink.staged();
    if (staged && staged->real_path == resolve_output(path).file) return staged->path;
  }
  return path;
}

std::size_t TaskOutput::copy(Stream stream) {
  std::array<char, 64 << 10> buffer;
  const ssize_t count = ::read(pipe(stream), buffer.data(), buffer.size());
  if (count <= 0) return 0;
  const std::string_view bytes{buffer.data(), static_cast<std::size_t>(count)};
  if (std::exchange(failed_, true)) return bytes.size();
  if (log_) write_all(log_.get(), bytes, log_path_);
  sinks_[index(stream)].write(bytes);
  failed_ = false;
  return bytes.size();
}

void TaskOutput::finish(Stream stream) {
  int pending = 0;
  if (pipe(stream) >= 0) ::ioctl(pipe(stream), FIONREAD, &pending);
  while (pending > 0) {
    const std::size_t count = copy(stream);
    if (count == 0) break;
    pending -= static_cast<int>(count);
  }
  sinks_[index(stream)].close();
  // A network file system may report a full disk only when a descriptor is closed.
  if (log_ && ::close(::dup(log_.get())) != 0) throw_errno("write", log_path_);
}

}  // namespace muster::tasktracker
