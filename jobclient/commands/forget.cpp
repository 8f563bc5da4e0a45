#include <algorithm>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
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

/// Forgets jobs or, in a dry run, lists them.
class JobRemover {
 public:
  JobRemover(Context& context, bool dry_run) : context_(context), dry_run_(dry_run) {}

  void remove(const std::vector<JobStatus>& jobs) {
    if (dry_run_) {
      for (const JobStatus& job : jobs) list(job);
      return;
    }
    std::vector<JobId> ids(jobs.size());
    std::ranges::transform(jobs, ids.begin(), &JobStatus::id);
    for (KeptJob& kept : context_.client().forget_jobs(ids)) {
      std::erase(ids, kept.job);
      report_.kept.push_back(std::move(kept));
    }
    report_.forgotten += ids.size();
    report_.jobs.insert(report_.jobs.end(), ids.begin(), ids.end());
  }

  const ForgetReport& report() const { return report_; }

 private:
  void list(const JobStatus& job) {
    const ClusterStatus& caller = context_.client().get_cluster_status();
    if (caller.role != Role::admin && job.user != caller.user) {
      report_.kept.push_back({job.id, errors::forbidden, "it belongs to " + job.user});
    } else if (!job.ended) {
      report_.kept.push_back({job.id, errors::conflict, "it has not ended"});
    } else {
      report_.jobs.push_back(job.id);
      if (context_.json()) return;
      context_.console().print(fmt::format("{}\t{}\t{}\t{}\n", raw(job.id), printable(job.name),
                                           printable(job.user), format_time(*job.ended)));
    }
  }

  Context& context_;
  const bool dry_run_;
  ForgetReport report_;
};

void forget_named(Context& context, const std::vector<std::string>& words, JobRemover& remover) {
  std::vector<JobId> jobs;
  jobs.reserve(words.size());
  for (const std::string& word : words) {
    jobs.push_back(context.resolve_job(word, JobUse::change_ended));
  }
  std::ranges::sort(jobs, std::greater{});
  jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
  remover.remove(context.client().get_job_statuses(jobs));  // A typo throws, and forgets nothing.
}

void forget_older(Context& context, Duration age, bool all_users, JobRemover& remover) {
  const ClusterStatus caller = context.client().get_cluster_status();
  if (all_users && caller.role != Role::admin) {
    throw CommandFailure(ExitCode::no_service,
                         "--all-users is for admins; leave it out to forget your own jobs");
  }
  std::uint64_t of_others = 0;
  ListJobsRequest request{.limit = 1000};
  do {
    ListJobsReply page = context.client().get_all_jobs(request);
    std::erase_if(page.jobs,
                  [&](const JobStatus& job) { return !job.ended || page.now - *job.ended < age; });
    of_others += std::erase_if(
        page.jobs, [&](const JobStatus& job) { return !all_users && job.user != caller.user; });
    remover.remove(page.jobs);
    request.from = page.next;
  } while (request.from);
  if (of_others > 0 && caller.role == Role::admin) {
    context.console().warn(
        fmt::format("left {} of other users; --all-users includes them", plural(of_others, "job")));
  }
}

ExitCode forget(Context& context, const Arguments& arguments) {
  const std::optional<Duration> age = arguments.age("older-than");
  if (age.has_value() != arguments.operands.empty()) {
    throw UsageError("forget needs either JOB... or --older-than; see `jobclient forget --help`");
  }
  const bool all_users = arguments.has("all-users");
  if (all_users && !age) {
    throw UsageError("--all-users goes with --older-than; give another user's job by its number");
  }
  const bool dry_run = arguments.has("dry-run");
  JobRemover remover(context, dry_run);
  age ? forget_older(context, *age, all_users, remover)
      : forget_named(context, arguments.operands, remover);

  Console& console = context.console();
  const ForgetReport& report = remover.report();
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
  if (age) {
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
      .options = {{"older-than", "D", "All your jobs that ended at least so long ago, such as 30d"},
                  {"all-users", "", "With --older-than, for an admin: everyone's jobs"},
                  {"dry-run", "", "Delete nothing; print each job's id, name, user and end"}},
      .examples =
          "jobclient forget 7 8\n"
          "jobclient forget --older-than 30d --dry-run",
      .run = forget,
  };
}

}  // namespace muster::jobclient
