/// `run --joblog FILE [--resume]`, step by step. Without that option each step does nothing. It
/// lives on the main thread's stack.
///
/// A job on a lasting cluster outlives a killed `jobclient`. So from before the submit until the
/// last row, FILE.running holds the submit key, by which the next run finds that job, waits for it
/// and logs the rest of its tasks.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobclient/cli/context.h"
#include "jobclient/input/job_input.h"
#include "jobclient/joblog/end_recorder.h"

namespace muster::jobclient {

class JobLog {
 public:
  using Submit = std::function<std::vector<JobId>(const std::string& submit_key)>;

  /// Make it before the items are read.
  JobLog(Context& context, const Arguments& arguments);

  /// Opens the log, and with --resume leaves out what has succeeded. Returns whether anything is
  /// left to run. Call it before a LocalCluster starts.
  bool prepare(JobDraft& job);
  bool prepare(WorkflowDraft& workflow) { return prepare(workflow.jobs, /*in_workflow=*/true); }

  /// Calls `submit`, which returns the prepared jobs' ids in their order.
  std::vector<JobId> submit(std::string submit_key, const Submit& submit);

  /// Rows are written while the result lives. Hand it to finish() once the jobs have ended.
  std::unique_ptr<EndRecorder> record();
  void finish(std::unique_ptr<EndRecorder> recorder);

  /// Whether the recorder does the work of --fetch.
  bool fetches() const { return file_.has_value(); }

 private:
  bool prepare(std::vector<JobDraft>& jobs, bool in_workflow);
  void finish_earlier_run();
  void resume(std::vector<JobDraft>& jobs);
  std::string marker_path() const { return file_->path() + ".running"; }

  Context& context_;
  const Arguments& arguments_;
  std::optional<LogFile> file_;
  std::vector<LoggedJob> jobs_;
  std::vector<JobId> ids_;
};

}  // namespace muster::jobclient
