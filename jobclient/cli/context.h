/// What every command works with: the console, the global options, and the JobClient, which
/// connects when it is first needed. `main` owns it, and it stays on the main thread.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <muster/client/job_client.h>
#include <muster/ipc/json_archive.h>

#include "jobclient/cli/command.h"
#include "jobclient/display/console.h"

namespace muster::jobclient {

/// A resolved `JOB` or `JOB.TASK`.
struct JobOrTask {
  JobId job{};
  std::optional<TaskNumber> task;

  /// "job 7" or "task 7.3".
  std::string label() const;
};

/// What a command does with a job. If several jobs have the same name, this picks among them.
enum class JobUse : std::uint8_t {
  look,               ///< The newest, with a line on stderr if an older one is unfinished.
  change_unfinished,  ///< The unfinished one, else the newest. Refused if several are unfinished.
  change_ended,       ///< The newest. Refused if an older one is unfinished.
};

class Context {
 public:
  Context(Console& console, const Arguments& arguments);

  Console& console() { return console_; }
  bool json() const { return json_; }
  JobClient& client();

  /// With `--json`, prints `result` and returns true.
  template <class Message>
  bool print_if_json(const Message& result) {
    if (json_) console_.print(ipc::to_json(result, 2) + "\n");
    return json_;
  }

  /// Switches to the cluster in `dir`, whatever the options and the environment say.
  void use_cluster(const std::string& dir);

  /// Names are then looked up by `find`, in place of JobClient::find_jobs().
  void find_jobs_by(std::function<FindJobReply(std::string)> find) { find_ = std::move(find); }

  /// These two read a number, a name or `last`. Only a name or `last` costs a call, so a number
  /// may be that of no job. They throw UsageError.
  JobId resolve_job(const std::string& word, JobUse use = JobUse::look);
  JobOrTask resolve_job_or_task(const std::string& word, JobUse use = JobUse::look);

  /// For `wait` and `--after`: a name stands for the oldest unfinished job that has it and every
  /// later one, and a line on stderr lists them if they are several. With none unfinished, the
  /// newest.
  std::vector<JobId> resolve_awaited_jobs(const std::string& word);

  /// Throws if `target` is a task that does not exist. Does nothing for a whole job.
  void require_task(const JobOrTask& target);

  /// Ends a command that has no result: prints `{}` with `--json`, and `note` on a terminal.
  ExitCode acknowledge(const std::string& note);

 private:
  /// The jobs that a word could refer to. `jobs.job` is set.
  struct Candidates {
    std::string name;
    FindJobReply jobs;
    std::optional<TaskNumber> task;
  };

  FindJobReply find_jobs(const std::string& word);
  Candidates find_candidates(const std::string& word);
  Candidates find_whole_jobs(const std::string& word);
  JobId choose_job(const Candidates& candidates, JobUse use);

  Console& console_;
  bool json_;
  JobClient::Options options_;
  std::optional<JobClient> client_;
  std::function<FindJobReply(std::string)> find_;
};

}  // namespace muster::jobclient
