/// The steps that `run` takes for one job and for a workflow alike. For the main thread. The checks
/// throw UsageError.
#pragma once

#include <chrono>

#include "jobclient/cli/command.h"
#include "jobclient/cli/context.h"

namespace muster::jobclient {

/// After Ctrl-C the tasks have their grace of 5 s, and we print what they still write.
inline constexpr std::chrono::seconds shutdown_timeout{7};

/// Whether the tasktracker of `--local` can ever run such a task.
void check_fit(JobClient& client, const JobOptions& options);
void check_fetch(Context& context, const Arguments& arguments, bool collects);
void refuse_json(const Context& context);

/// What `run` prints of a job's output. With a log it is nothing, as after `>> PATH 2>&1`.
struct Shown {
  explicit Shown(const Program& program)
      : any(program.log_path.empty()), err(any && program.stderr_path.empty()) {}

  bool any;
  bool err;
};

/// Returns once the job has ended.
JobStatus print_output(Context& context, const Arguments& arguments, JobId job, Shown shown,
                       bool one_task);
/// The stdout of such tasks is that of an earlier run, which would otherwise look like work.
void note_up_to_date(Console& console, const JobStatus& job);

}  // namespace muster::jobclient
