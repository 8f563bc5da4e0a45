/// add and close.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "common/job/job_check.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/commands/commands.h"
#include "jobclient/input/growth_input.h"
#include "jobclient/library/task_link.h"

namespace muster::jobclient {
namespace {

/// Calls `use` with a JobClient or, in a task that names no cluster, with a TaskLink.
template <class Use>
ExitCode with_link(Context& context, const Arguments& arguments, Use use) {
  const bool names_cluster =
      arguments.has("dir") || arguments.has("access") || arguments.has("address");
  if (names_cluster || !TaskLink::is_available()) return use(context.client());
  TaskLink link;
  context.find_jobs_by([&link](std::string name) { return link.find_jobs(std::move(name)); });
  return use(link);
}

std::string describe_added(JobId job, const AddItemsReply& reply) {
  if (reply.tasks == 0) return fmt::format("added no task to job {}", raw(job));
  return fmt::format("{} {} to job {}, from task {} on",
                     reply.repeated ? "had already added" : "added", plural(reply.tasks, "task"),
                     raw(job), reply.first_task);
}

ExitCode add_to_job(Context& context, const Arguments& arguments) {
  const std::string key = arguments.text("add-key");
  if (!key.empty()) check_name("add key", key);
  return with_link(context, arguments, [&](auto& link) {
    const JobId job = context.resolve_job(arguments.operands.front(), JobUse::change_unfinished);
    AddItemsRequest request =
        make_addition(arguments.options, {arguments.operands.begin() + 1, arguments.operands.end()},
                      job, link.get_job_template(job));
    request.add_key = key;
    request.close = arguments.has("close");
    const AddItemsReply reply = link.add_items(std::move(request));
    context.print_if_json(reply);
    context.console().note(describe_added(job, reply));
    return ExitCode::done;
  });
}

ExitCode close_job(Context& context, const Arguments& arguments) {
  return with_link(context, arguments, [&](auto& link) {
    const JobId job = context.resolve_job(arguments.operands.front(), JobUse::change_unfinished);
    link.add_items({.job = job, .close = true});
    return context.acknowledge(fmt::format("job {} is closed", raw(job)));
  });
}

std::vector<Option> add_options() {
  std::vector<Option> options{
      {"close", "", "Also close the job"},
      {"add-key", "TEXT", "Adding again with the same key changes nothing"}};
  for (Option option : job_option_table()) {
    if (!is_one_of(option.name, {"lines", "null", "csv", "header", "no-header", "comments",
                                 "quotes", "items", "allow-empty"})) {
      continue;
    }
    option.group = "Items (or end with ::: WORD...)";
    options.push_back(option);
  }
  return options;
}

}  // namespace

Command add_command() {
  return {
      .name = "add",
      .summary = "Add tasks to a job that was submitted with --open",
      .operands = {"JOB [::: ITEM...]", 1, Operands::any},
      .options = add_options(),
      .details =
          "Adds all the items or none, and returns once they are durable. Inside a task it\n"
          "needs no access file, and does not repeat what an earlier attempt has added.",
      .examples =
          "jobclient add align ::: new/*.fastq\n"
          "jobclient add last --csv late-samples.csv --close",
      .run = add_to_job,
  };
}

Command close_command() {
  return {
      .name = "close",
      .summary = "Let an open job end once its tasks have",
      .operands = {"JOB", 1, 1},
      .examples = "jobclient close align && jobclient wait align",
      .run = close_job,
  };
}

}  // namespace muster::jobclient
