#include <algorithm>
#include <set>
#include <span>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/selection.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

/// What `forget --json` prints.
struct ForgetReport {
  std::uint64_t forgotten = 0;
  std::vector<KeptJob> kept;
  std::vector<JobId> jobs;  ///< Those that were forgotten or, in a dry run, would be.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(forgotten) & BOOST_NVP(kept) & BOOST_NVP(jobs);
  }
};

ForgetReport forget_all(JobClient& client, std::vector<JobId> jobs) {
  ForgetReport report{.kept = client.forget_jobs(jobs)};
  std::set<JobId> kept;
  for (const KeptJob& one : report.kept) kept.insert(one.job);
  std::erase_if(jobs, [&](JobId job) { return kept.contains(job); });
  report.forgotten = jobs.size();
  report.jobs = std::move(jobs);
  return report;
}

ForgetReport list_forgettable(Context& context, const std::vector<JobId>& jobs) {
  constexpr std::size_t jobs_at_once = 1000;
  const ClusterStatus& caller = context.client().get_cluster_status();
  ForgetReport report;
  for (std::span rest(jobs); !rest.empty();) {
    const std::span some = rest.first(std::min(rest.size(), jobs_at_once));
    rest = rest.subspan(some.size());
    for (const JobStatus& job : context.client().get_job_statuses({some.begin(), some.end()})) {
      if (caller.role != Role::admin && job.user != caller.user) {
        report.kept.push_back({job.id, errors::forbidden, "it belongs to " + job.user});
      } else if (!job.ended) {
        report.kept.push_back({job.id, errors::conflict, "it has not ended"});
      } else {
        report.jobs.push_back(job.id);
        if (context.json()) continue;
        context.console().print(fmt::format("{}\t{}\t{}\t{}\n", raw(job.id), printable(job.name),
                                            printable(job.user), format_time(*job.ended)));
      }
    }
  }
  return report;
}

ExitCode forget(Context& context, const Arguments& arguments) {
  const std::optional<Duration> age = arguments.age("older-than");
  Selection selection(context, arguments, JobUse::change_ended);
  if (age) selection.search_anyway();
  if (selection.is_empty()) {
    throw UsageError(
        "forget needs JOB, a range, or an option such as --older-than or --name; see `jobclient "
        "forget --help`");
  }
  const std::vector<JobOrTask> targets =
      selection.to_change({State::succeeded, State::failed, State::killed, State::skipped},
                          [age](const JobStatus& job, Timestamp now) {
                            return !age || now - job.ended.value_or(now) >= *age;
                          });
  std::set<JobId, std::greater<>> newest_first;
  for (const JobOrTask& target : targets) newest_first.insert(target.job);
  const std::vector<JobId> jobs(newest_first.begin(), newest_first.end());

  const bool dry_run = arguments.has("dry-run");
  const ForgetReport report =
      dry_run ? list_forgettable(context, jobs) : forget_all(context.client(), jobs);
  Console& console = context.console();
  context.print_if_json(report);
  ExitCode code = ExitCode::done;
  for (const KeptJob& kept : report.kept) {
    console.warn(
        fmt::format("{} job {}: {}", dry_run ? "would keep" : "kept", raw(kept.job), kept.reason));
    code = std::max(code,
                    kept.error == errors::forbidden ? ExitCode::no_service : ExitCode::bad_usage);
  }
  const std::string summary =
      (dry_run ? "would forget " : "forgot ") + plural(report.jobs.size(), "job");
  if (selection.is_search()) {
    console.warn(summary);  // The user did not name them, so a script's log needs the count too.
    return ExitCode::done;
  }
  if (!report.jobs.empty()) console.note(summary);
  return code;
}

}  // namespace

Command forget_command() {
  return {
      .name = "forget",
      .summary = "Delete finished jobs and their output",
      .operands = {"[JOB...]", 0, Operands::any},
      .options = with_change_options(
          {{"older-than", "D", "Jobs that ended at least so long ago, such as 30d"}}),
      .examples =
          "jobclient forget 7 8\n"
          "jobclient forget --name 'test-*' --state failed,killed\n"
          "jobclient forget --older-than 30d --dry-run",
      .run = forget,
  };
}

}  // namespace muster::jobclient
