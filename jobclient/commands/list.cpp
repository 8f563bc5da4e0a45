#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "common/text/units.h"
#include "jobclient/commands/commands.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

constexpr std::uint64_t newest_jobs = 50;
constexpr std::uint64_t jobs_in_page = 1000;

std::vector<Cell> job_row(const JobStatus& job, Timestamp now, bool with_stored) {
  const bool held = job.options.hold && !has_ended(job.state);
  std::vector<Cell> row{
      std::to_string(raw(job.id)),
      job.name,
      job.user,
      {fmt::format("{}{}{}", name_of(job.state), held ? ",held" : "", job.open ? ",open" : ""),
       style_of(job.state)},
      fmt::format("{}/{}", ended_tasks(job.tasks), job.tasks.total),
      {std::to_string(job.tasks.failed), job.tasks.failed > 0 ? Style::red : Style::plain},
      format_time(job.submitted),
      format_elapsed(job, now)};
  if (with_stored) row.emplace_back(format_size(job.stored_bytes));
  return row;
}

ExitCode list_jobs(Context& context, const Arguments& arguments) {
  using enum Column::Kind;
  ListJobsRequest request{.state = arguments.state("state")};
  std::vector<Column> columns{{"JOB", number}, {"NAME", prose},  {"USER", prose},
                              {"STATE"},       {"DONE", number}, {"FAILED", number},
                              {"SUBMITTED"},   {"TIME", number}};
  const bool with_stored = arguments.has("stored");
  if (with_stored) columns.push_back({"STORED", number});
  Listing listing(context.console(), context.json(), std::move(columns));
  const bool whole = arguments.has("all") || request.state.has_value();
  std::uint64_t room = whole ? std::numeric_limits<std::uint64_t>::max() : newest_jobs;
  do {
    request.limit = static_cast<std::uint32_t>(std::min(room, jobs_in_page));
    const ListJobsReply page = context.client().get_all_jobs(request);
    listing.add(page.jobs,
                [&](const JobStatus& job) { return job_row(job, page.now, with_stored); });
    room -= std::min<std::uint64_t>(room, page.jobs.size());
    request.from = page.next;
  } while (request.from && room > 0);
  listing.finish();
  if (request.from) {
    context.console().warn(
        fmt::format("these are the newest {} jobs; --all lists the rest too", newest_jobs));
  }
  return ExitCode::done;
}

}  // namespace

Command list_command() {
  return {
      .name = "list",
      .summary = "List the newest 50 jobs",
      .options = {{"all", "", "List every job"},
                  {"state", "STATE",
                   "Every job that is pending, running, succeeded, failed, killed or skipped"},
                  {"stored", "", "Also show what each job stores on the jobtracker"}},
      .examples =
          "jobclient list --state running\n"
          "jobclient list --all --json",
      .run = list_jobs,
  };
}

}  // namespace muster::jobclient
