/// Waits for jobs and reports how they ended, for `wait` and the commands that exit as it does. For
/// the main thread.
#pragma once

#include <optional>
#include <vector>

#include "jobclient/cli/context.h"
#include "jobclient/display/listing.h"

namespace muster::jobclient {

/// The exit code for a job that has ended in `state`.
ExitCode exit_code_of(State state);
/// A failed job outweighs one that was killed or skipped.
ExitCode worse_of(ExitCode one, ExitCode other);

/// Says on stderr how a job ended, unless it succeeded. `with_stderr` adds the last lines that the
/// first failed task wrote there.
void report_unless_succeeded(Console& console, const JobStatus& job, bool with_stderr = true);

/// Returns once all have ended or the timeout has passed. Adds each last status to `statuses`, if
/// that is given. Ctrl-C ends the process, and leaves the jobs alone.
ExitCode wait_for_jobs(Context& context, const std::vector<JobId>& jobs,
                       std::optional<Duration> timeout, JsonArray* statuses = nullptr);

}  // namespace muster::jobclient
