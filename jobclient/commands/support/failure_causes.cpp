#include "jobclient/commands/support/failure_causes.h"

#include <fmt/core.h>

#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

constexpr std::size_t causes_with_stderr = 5;

/// If the policy file keeps the caller from monitoring, the first failure stands for all.
JobOverview overview_of(JobClient& client, const JobStatus& job) {
  try {
    return client.get_job_overview({.job = job.id, .buckets = 1});
  } catch (const ipc::AccessDenied&) {
    return {.tasks = job.tasks,
            .failures_examined = job.tasks.failed,
            .failures = {{.tasks = job.tasks.failed, .example = job.failures.front().task}}};
  }
}

void print_cause(Console& console, JobId job, const FailureGroup& group, const TaskStatus& example,
                 bool with_stderr) {
  const AttemptStatus* attempt = shown_attempt(example);
  if (attempt == nullptr) return;
  const std::string count = group.tasks > 1 ? fmt::format("{} tasks, such as ", group.tasks) : "";
  console.print(fmt::format("  {}{}: {}\n", count, task_label(example), describe_end(*attempt)));
  console.print(stderr_excerpt(with_stderr ? attempt->stderr_tail : group.message, "    | "));
  if (group.tasks == 1) return;
  console.print(fmt::format("    list them: jobclient tasks {} {}\n", raw(job),
                            group.cause.empty() ? "--state failed" : "--cause " + group.cause));
}

}  // namespace

void print_failure_causes(Context& context, const JobStatus& job) {
  if (job.failures.empty()) return;
  const JobOverview overview = overview_of(context.client(), job);
  std::vector<ListTasksRequest> requests;
  requests.reserve(overview.failures.size());
  for (const FailureGroup& group : overview.failures) {
    requests.push_back({.job = job.id, .from = group.example, .limit = 1});
  }
  const std::vector<ListTasksReply> examples = context.client().get_task_pages(requests);

  Console& console = context.console();
  const bool is_sample = overview.failures_examined < overview.tasks.failed;
  console.print(fmt::format("\n{}{}\n", console.styled("failed", style_of(State::failed)),
                            is_sample
                                ? fmt::format(", in a sample of {} of {}",
                                              overview.failures_examined, overview.tasks.failed)
                                : ""));
  std::uint64_t rest = overview.failures_examined;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    print_cause(console, job.id, overview.failures[i], examples[i].tasks.at(0),
                i < causes_with_stderr);
    rest -= overview.failures[i].tasks;
  }
  if (rest == 0) return;
  console.print(fmt::format("  and {} with other causes: jobclient tasks {} --state failed\n", rest,
                            raw(job.id)));
}

}  // namespace muster::jobclient
