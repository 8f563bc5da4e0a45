/// What a runner keeps from one task of a job to the next, because making it anew would be a fair
/// part of a short task's cost. The runner owns it. Its functions throw std::system_error.
#pragma once

#include <string_view>
#include <vector>

#include "common/os/file_io.h"
#include "common/os/spawn.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// A read-only, seekable file in memory, positioned at its start.
Descriptor sealed_file(std::string_view bytes);

class JobContext {
 public:
  explicit JobContext(JobSetup setup);

  const JobSetup& setup() const { return setup_; }

  /// Those of the job's limits that differ from the runner's own.
  const std::vector<ResourceLimit>& limits() const { return limits_; }

  /// The job's stdin, opened for one task alone. Nothing if the job has none.
  Descriptor open_input();
  int null();
  DraftLinks& draft_links() { return draft_links_; }

  /// A pipe that no task has had, whose reading end does not block.
  Pipe take_pipe();
  /// Makes the next task's pipes while this one runs, so that the next need not wait for them.
  void make_pipes_ahead() noexcept;

 private:
  JobSetup setup_;
  std::vector<ResourceLimit> limits_;
  Descriptor null_;
  DraftLinks draft_links_;
  Descriptor input_;
  std::vector<Pipe> fresh_pipes_;
};

}  // namespace muster::tasktracker
