/// Copies one attempt's stdout and stderr from their pipes into sinks and its log. A RunningAttempt
/// owns it. A failure to keep the bytes throws std::runtime_error, which names the path.
///
/// Also a stream that goes to a path comes through a pipe, so that a failed write fails the task
/// whether or not the task would have noticed. Unless they are a worker's, the pipes serve this
/// attempt alone: a process outside may still hold one after it has ended.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_messages.h"
#include "tasktracker/process/job_context.h"
#include "tasktracker/process/output_sink.h"

namespace muster::tasktracker {

class TaskOutput {
 public:
  explicit TaskOutput(const std::string& file_prefix);

  /// Returns the task's descriptors 1 and 2.
  std::array<int, 2> open(const TaskSetup& task, JobContext& job);

  /// Instead of open(), for a call: borrows its worker's pipes, or gives them back.
  void swap_pipes(std::array<Pipe, 2>& pipes) { pipes_.swap(pipes); }

  /// To wait on; negative if nothing comes that way. The runner holds the pipe's other end too, so
  /// the end of a task is known from its processes and never from here.
  int pipe(Stream stream) const { return pipes_[index(stream)].read.get(); }

  /// Moves some bytes on, without blocking. Returns how many. After a failure it drops them.
  std::size_t copy(Stream stream);
  /// Takes what the pipe holds now, so that no process outside can keep it reading, and closes.
  void finish(Stream stream);

  void drop_spool(Stream stream) { sinks_[index(stream)].drop_spool(); }

  OutputSink& sink(Stream stream) { return sinks_[index(stream)]; }
  const OutputSink& sink(Stream stream) const { return sinks_[index(stream)]; }
  /// The staged file of a stream that goes to `path`; else `path`.
  std::string staged_file_for(const std::string& path) const;
  /// The last bytes of wherever the task's stderr goes.
  const std::string& stderr_tail() const { return sink(stderr_goes_to_).tail(); }

 private:
  static std::size_t index(Stream stream) { return static_cast<std::size_t>(stream); }

  std::array<Pipe, 2> pipes_;
  std::array<OutputSink, 2> sinks_;
  Stream stderr_goes_to_ = Stream::err;
  Descriptor log_;
  std::string log_path_;
  bool failed_ = false;
};

}  // namespace muster::tasktracker
