#include <fmt/core.h>

#include "common/text/units.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/support/selection.h"
#include "jobclient/display/listing.h"
#include "jobclient/display/phrases.h"

namespace muster::jobclient {
namespace {

constexpr std::uint32_t newest_jobs = 50;

std::vector<Cell> job_row(const JobStatus& job, Timestamp now, bool with_stored) {
  const bool held = job.options.hold && !has_ended(job.state);
  std::vector<Cell> row{
      std::to_string(raw(job.id)),
      job.name,
      job.user,
      {fmt::format("{}{}{}", name_of(job.state), held ? ",held" : "", job.open ? ",open" : ""),
       style_of(job.state)},
      fmt::format("{}/{}", job.tasks.succeeded, job.tasks.total),
      {std::to_string(job.tasks.failed), job.tasks.failed > 0 ? Style::red : Style::plain},
      format_time(job.submitted),
      format_elapsed(job, now)};
  if (with_stored) row.emplace_back(format_size(job.stored_bytes));
  return row;
}

ExitCode list_jobs(Context& context, const Arguments& arguments) {
  using enum Column::Kind;
  Selection selection(context, arguments, JobUse::look);
  std::vector<Column> columns{{"JOB", number}, {"NAME", prose},  {"USER", prose},
                              {"STATE"},       {"DONE", number}, {"FAILED", number},
                              {"SUBMITTED"},   {"TIME", number}};
  const bool with_stored = arguments.has("stored");
  if (with_stored) columns.push_back({"STORED", number});
  Listing listing(context.console(), context.json(), std::move(columns));
  const auto add = [&](const JobStatus& job, Timestamp now) {
    listing.add_one(job, [&] { return job_row(job, now, with_stored); });
  };
  ListJobsReply newest;
  if (arguments.has("all") || !selection.is_empty()) {
    selection.for_each(add);
  } else {
    newest = context.client().get_all_jobs({.limit = newest_jobs});
    for (const JobStatus& job : newest.jobs) add(job, newest.now);
  }
  listing.finish();
  if (newest.next) {
    context.console().warn(
        fmt::format("these are the newest {} jobs; --all lists the rest too", newest.jobs.size()));
  }
  return ExitCode::done;
}

}  // namespace

Command list_command() {
  return {
      .name = "list",
      .summary = "List the newest 50 jobs, or all that you select",
      .operands = {"[JOB...]", 0, Operands::any},
      .options = with_selection_options(
          {{"all", "", "List every job"},
           {"stored", "", "Also show what each job stores on the jobtracker"}}),
      .details = "DONE counts the tasks that have succeeded.",
      .examples =
          "jobclient list --mine --state running,pending\n"
          "jobclient list --name 'align-*' --since 2d\n"
          "jobclient list --all --json",
      .run = list_jobs,
  };
}

}  // namespace muster::jobclient
