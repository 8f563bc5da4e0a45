/// Compares the files that tasks write and read, in one job or among the jobs of a workflow.
/// Its functions throw UsageError. For one thread.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/command/command_template.h"
#include "jobclient/input/job_input.h"

namespace muster::jobclient {

/// Those of `--creates` and, `with_streams`, of `--stdout` and `--stderr`: each once, and absolute.
std::vector<std::string> files_written(const Program& program, const Invocation& task,
                                       bool with_streams = true);

[[noreturn]] void refuse_two_writers(const Program& program, TaskNumber first, TaskNumber second,
                                     const std::string& file);

/// Within a job, `--stdout`, `--stderr` and `--creates` count. Between jobs only `--creates` does,
/// since one job may replace the output of another that it follows.
void check_one_writer(std::span<const JobDraft> jobs);

/// Refuses two jobs that write one file, unless one of them waits for the other.
void check_writers_take_turns(std::span<const JobDraft> jobs);

/// Refuses a job whose items or stdin come from the old output of another job, unless that one
/// waits for it.
void check_files_read_are_final(std::span<const JobDraft> jobs);

/// Makes a job wait for the job that creates one of its `--needs`, unless it does so already.
void order_by_files(std::vector<JobDraft>& jobs);

}  // namespace muster::jobclient
