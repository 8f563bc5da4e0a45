/// Appends a row to a job log for each task of some jobs as it ends. It has a thread of its own,
/// since the main one may be stuck writing to a full pipe. It lives on the main thread's stack.
/// With --fetch, a task's files are fetched first, so that a row never stands for files that are
/// lost.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include <muster/client/job_client.h>

#include "jobclient/display/console.h"
#include "jobclient/joblog/log_file.h"

namespace muster::jobclient {

class EndRecorder {
 public:
  struct Job {
    JobId id{};
    const LoggedJob* logged = nullptr;
  };

  /// The rows in `known` are not written again.
  EndRecorder(JobClient& client, Console& console, LogFile& file, std::vector<Job> jobs,
              std::set<LogRow> known = {});
  /// Without finish(), it stops after the ends that there are now.
  ~EndRecorder();

  /// Returns once all the jobs have ended, and their rows are on disk. Throws what stopped it.
  void finish();

 private:
  enum class Pace : std::uint8_t { steady, hurry, stop };

  void record_all();
  void record(const Job& job, const std::vector<TaskResult>& results);
  void join(Pace pace);

  JobClient& client_;
  LogFile& file_;
  const std::vector<Job> jobs_;
  const std::set<LogRow> known_;
  std::mutex mutex_;
  std::condition_variable pace_changed_;
  Pace pace_ = Pace::steady;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace muster::jobclient
