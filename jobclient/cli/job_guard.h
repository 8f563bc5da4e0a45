/// Ties a job to the command that waits for it, so that Ctrl-C kills the job. It holds the one
/// Interrupt, and so lives on the main thread's stack.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include <muster/client/job_client.h>

#include "jobclient/cli/interrupt.h"
#include "jobclient/display/console.h"

namespace muster::jobclient {

class JobGuard {
 public:
  /// After the kill, `clean_up` runs on the Interrupt's thread. `timeout` is that of Interrupt.
  JobGuard(JobClient& client, Console& console, std::chrono::seconds timeout,
           std::function<void()> clean_up = {});

  /// Call it once, right after construction: a Ctrl-C that comes while `submit` is under way waits
  /// for the id.
  JobId start(const std::function<JobId()>& submit);
  /// The same for the jobs of a workflow, each after those that it waits for.
  std::vector<JobId> start_all(const std::function<std::vector<JobId>()>& submit);

  /// If the kill fails, warns that the job may still run.
  void kill(JobId job) { kill_all({job}); }
  void kill_all(const std::vector<JobId>& jobs);

  /// Set once a signal has come.
  std::optional<ExitCode> exit_code() const { return interrupt_.exit_code(); }

 private:
  void on_interrupt();

  JobClient& client_;
  Console& console_;
  std::function<void()> clean_up_;
  std::promise<std::vector<JobId>> submitted_;
  std::future<std::vector<JobId>> ids_ = submitted_.get_future();
  Interrupt interrupt_;
};

}  // namespace muster::jobclient
