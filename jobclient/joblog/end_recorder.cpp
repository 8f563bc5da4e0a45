#include "jobclient/joblog/end_recorder.h"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "jobclient/shipping/fetch_files.h"

namespace muster::jobclient {
namespace {

/// However busy a job is, its ends are asked for at most this often.
constexpr std::chrono::milliseconds pause_between_sweeps{20};
/// How long the recorder may take to notice that it is to stop.
constexpr std::chrono::seconds longest_sweep_wait{1};

}  // namespace

EndRecorder::EndRecorder(JobClient& client, Console& console, LogFile& file, std::vector<Job> jobs,
                         std::set<LogRow> known)
    : client_(client), file_(file), jobs_(std::move(jobs)), known_(std::move(known)) {
  thread_ = std::thread([this, &console] {
    try {
      record_all();
    } catch (const std::system_error&) {
      console.warn_now("cannot write the job log or the fetched files any more; the tasks go on");
      failure_ = std::current_exception();
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

EndRecorder::~EndRecorder() {
  if (!thread_.joinable()) return;
  client_.set_deadline(std::chrono::steady_clock::now());
  join(Pace::stop);
}

void EndRecorder::finish() {
  join(Pace::hurry);
  if (failure_) std::rethrow_exception(failure_);
  file_.sync();
}

void EndRecorder::join(Pace pace) {
  {
    const std::lock_guard lock(mutex_);
    pace_ = pace;
  }
  pace_changed_.notify_one();
  thread_.join();
}

void EndRecorder::record_all() {
  using Clock = std::chrono::steady_clock;
  std::vector<std::pair<Job, ResultCursor>> open;
  open.reserve(jobs_.size());
  for (const Job& job : jobs_) open.push_back({job, {.job = job.id, .with_unstarted = false}});
  for (Pace pace = Pace::steady;;) {
    // A call waits for one job only, so several take turns, for at most half of the time.
    const bool alone = open.size() == 1;
    const Duration wait = alone && pace != Pace::stop ? longest_sweep_wait : Duration{};
    const auto start = Clock::now();
    for (auto& [job, cursor] : open) {
      do {
        record(job, client_.follow_results(cursor, wait));
      } while (cursor.more);
    }
    std::erase_if(open, [](const auto& entry) { return entry.second.finished; });
    if (open.empty() || pace == Pace::stop) return;
    const Clock::duration pause = pause_between_sweeps;
    std::unique_lock lock(mutex_);
    pace_changed_.wait_for(lock, alone ? pause : std::max(5 * pause, Clock::now() - start),
                           [&] { return pace_ != pace; });
    pace = pace_;
  }
}

void EndRecorder::record(const Job& job, const std::vector<TaskResult>& results) {
  if (results.empty()) return;
  const CommandTemplate command{job.logged->program, job.logged->array};
  std::optional<CollectedFolder> folder;
  if (!job.logged->fetch_folder.empty()) folder.emplace(file_.folder() / job.logged->fetch_folder);
  std::string lines;
  for (const TaskResult& result : results) {
    const TaskStatus& task = result.status;
    const LogRow row{job.logged->key(task.task, {task.item, result.values}), task.task, job.id,
                     task.state};
    if (task.attempts.empty() || known_.contains(row)) continue;
    lines += format_log_row(row, job.logged->name, command, result);
    if (!folder) continue;
    fetch_task_files(client_, job.id, task, *folder);
    file_.append(std::exchange(lines, {}));
  }
  file_.append(lines);
}

}  // namespace muster::jobclient
