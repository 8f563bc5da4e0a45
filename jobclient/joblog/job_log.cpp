#include "jobclient/joblog/job_log.h"

#include <filesystem>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <muster/ipc/binary_archive.h>

#include "common/os/random.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/display/phrases.h"
#include "jobclient/joblog/resume.h"

namespace muster::jobclient {
namespace {

constexpr std::string_view marker_title =
    "Muster: a run of this job log is under way, or was cut off\n";

/// What follows the title in FILE.running.
struct RunMarker {
  StoreId store{};
  std::string user;
  std::string submit_key;
  std::vector<LoggedJob> jobs;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(user) & BOOST_NVP(submit_key) & BOOST_NVP(jobs);
  }
};

std::optional<RunMarker> parse_marker(std::string_view bytes) {
  if (!bytes.starts_with(marker_title)) return std::nullopt;
  try {
    return ipc::from_binary<RunMarker>(bytes.substr(marker_title.size()));
  } catch (const ipc::DecodeError&) {
    return std::nullopt;
  }
}

/// Gives the writer of a pipe a moment to finish.
bool stdin_stays_open() {
  constexpr int patience_ms = 200;
  struct stat input{};
  if (::fstat(STDIN_FILENO, &input) != 0 || !S_ISFIFO(input.st_mode)) return false;
  pollfd hangup{.fd = STDIN_FILENO, .events = 0, .revents = 0};
  return ::poll(&hangup, 1, patience_ms) == 0;
}

}  // namespace

JobLog::JobLog(Context& context, const Arguments& arguments)
    : context_(context), arguments_(arguments) {
  if (arguments.has("resume") && !arguments.has("joblog")) {
    throw UsageError("--resume leaves out what a job log has as succeeded; add --joblog FILE");
  }
  if (arguments.has("resume") && arguments.has("pipe")) {
    throw UsageError("--resume cannot go with --pipe: a job log does not hold the blocks' bytes");
  }
  if (arguments.has("joblog") && arguments.has("submit-key")) {
    throw UsageError(
        "--submit-key cannot go with --joblog; to repeat the command safely, use --resume");
  }
  if (arguments.text("joblog").starts_with('+')) {
    throw UsageError(
        "--joblog always appends, so leave out the +; write ./+NAME for a file of that name");
  }
  if (arguments.has("resume") && arguments.text("lines") == "-" && stdin_stays_open()) {
    context.console().warn_now("--resume needs all the items, so no task starts until stdin ends");
  }
}

bool JobLog::prepare(JobDraft& job) {
  std::vector<JobDraft> jobs;
  jobs.push_back(std::move(job));
  if (!prepare(jobs, /*in_workflow=*/false)) return false;
  job = std::move(jobs.front());
  return true;
}

bool JobLog::prepare(std::vector<JobDraft>& jobs, bool in_workflow) {
  if (!arguments_.has("joblog")) return true;
  const bool writes = !arguments_.has("dry-run");
  for (JobDraft& draft : jobs) {
    const Program& program = draft.job.spec.program;
    if (draft.job.spec.array.open && arguments_.has("resume") && program.creates.empty() &&
        !program.force) {
      throw UsageError(
          fmt::format("--resume needs the items of job {} at the start; use --creates to skip its "
                      "finished tasks",
                      quote(draft.job.spec.name)));
    }
    draft.job.spec.options.lists_every_end = true;
  }
  file_.emplace(arguments_.text("joblog"), writes);
  const Submitter submitter = Submitter::this_process();
  const LoggedJob::Setting setting{
      submitter, std::filesystem::current_path().lexically_relative(file_->folder()),
      arguments_.text("fetch"), in_workflow};
  for (const JobDraft& draft : jobs) jobs_.push_back(LoggedJob::of(draft, setting));
  if (writes && std::filesystem::exists(marker_path())) finish_earlier_run();
  if (arguments_.has("resume")) {
    resume(jobs);
  } else {
    file_->read([](const LogRow& /*row*/) {});
  }
  return !jobs.empty();
}

void JobLog::finish_earlier_run() {
  const std::optional<RunMarker> marker = parse_marker(read_file(marker_path()));
  if (!marker) {
    throw UsageError(fmt::format("--joblog needs the name {} for itself; move that file away",
                                 printable(marker_path())));
  }
  if (arguments_.has("local") || context_.client().get_cluster_status().store != marker->store ||
      context_.client().get_cluster_status().user != marker->user) {
    throw UsageError(fmt::format(
        "a run of this job log by {} was cut off, and its tasks may still be running; run again as "
        "that user on that cluster or, once they have ended, remove {}",
        quote(marker->user), printable(marker_path())));
  }
  JobClient& client = context_.client();
  std::map<std::string_view, const LoggedJob*> by_name;
  for (const LoggedJob& job : marker->jobs) by_name[job.name] = &job;
  std::vector<EndRecorder::Job> jobs;
  std::set<JobId> ids;
  std::vector<JobId> unfinished;
  for (const JobStatus& job :
       client.get_job_statuses(client.find_jobs_by_key(marker->submit_key))) {
    if (!by_name.contains(job.name) || !job.options.lists_every_end) continue;
    jobs.push_back({job.id, by_name.at(job.name)});
    ids.insert(job.id);
    if (has_ended(job.state)) continue;
    unfinished.push_back(job.id);
    // We hold the log's lock, so the run that fed this job from its pipe is dead.
    if (job.open && by_name.at(job.name)->array.lease) client.close_job(job.id);
  }
  std::set<LogRow> known;
  file_->read([&](const LogRow& row) {
    if (ids.contains(row.job)) known.insert(row);
  });
  if (!unfinished.empty()) {
    context_.console().warn(fmt::format(
        "waiting for {0}, which an earlier run of this job log left running; `jobclient logs -f "
        "{1}` prints its output, and `jobclient kill {1}` ends it",
        list_of_jobs(unfinished), raw(unfinished.front())));
    context_.console().flush();
  }
  finish(std::make_unique<EndRecorder>(client, context_.console(), *file_, std::move(jobs),
                                       std::move(known)));
}

void JobLog::resume(std::vector<JobDraft>& jobs) {
  std::vector<LogRow> logged;
  file_->read([&logged](const LogRow& row) { logged.push_back(row); });
  if (logged.empty()) return;
  const Successes successes(std::move(logged));
  std::vector<Successes::Resumed> resumed;
  std::vector<LoggedJob> left;
  std::uint64_t left_out = 0;
  bool consulted = false;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const bool decides = log_decides(jobs[i].job.spec, jobs);
    consulted |= decides;
    resumed.push_back(decides ? successes.leave_out(jobs_[i], jobs[i]) : Successes::Resumed{});
    left_out += resumed.back().left_out;
    if (!resumed.back().all) left.push_back(std::move(jobs_[i]));
  }
  jobs_ = std::move(left);
  drop_done_jobs(jobs, resumed);
  if (!consulted) return;
  context_.console().warn(
      left_out == 0
          ? "the job log has no success of this command on these items, so all run"
          : fmt::format("leaving out {} that succeeded before{}", plural(left_out, "task"),
                        jobs.empty() ? "; nothing is left to run" : ""));
}

std::vector<JobId> JobLog::submit(std::string submit_key, const Submit& submit) {
  if (!file_ || arguments_.has("local")) return ids_ = submit(submit_key);
  submit_key = random_hex(16);
  const ClusterStatus& cluster = context_.client().get_cluster_status();
  write_file_durably(std::filesystem::absolute(marker_path()),
                     std::string(marker_title) +
                         ipc::to_binary(RunMarker{cluster.store, cluster.user, submit_key, jobs_}));
  // After these two errors there is no job. After any other there may be one.
  try {
    return ids_ = submit(submit_key);
  } catch (const ipc::RemoteError&) {
    std::filesystem::remove(marker_path());
    throw;
  } catch (const UsageError&) {
    std::filesystem::remove(marker_path());
    throw;
  }
}

std::unique_ptr<EndRecorder> JobLog::record() {
  if (!file_) return nullptr;
  std::vector<EndRecorder::Job> jobs;
  jobs.reserve(ids_.size());
  for (std::size_t i = 0; i < ids_.size(); ++i) jobs.push_back({ids_[i], &jobs_[i]});
  return std::make_unique<EndRecorder>(context_.client(), context_.console(), *file_,
                                       std::move(jobs));
}

void JobLog::finish(std::unique_ptr<EndRecorder> recorder) {
  if (!recorder) return;
  recorder->finish();
  std::filesystem::remove(marker_path());
}

}  // namespace muster::jobclient
