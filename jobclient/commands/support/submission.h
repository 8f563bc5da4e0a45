/// What the commands that submit share: their options, and the steps from those to a submitted job.
/// For the main thread.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "jobclient/cli/command.h"
#include "jobclient/cli/context.h"
#include "jobclient/input/job_input.h"
#include "jobclient/shipping/shipment.h"

namespace muster::jobclient {

inline constexpr std::string_view placeholder_help =
    "An array job has a task for each item: each word after `:::`, each index of\n"
    "--array, or each line, row or element of a file. In the command, {} stands for\n"
    "the item, {.} for it without its extension, {/} for its base name, {//} for its\n"
    "folder, {#} for the task's number, and {1} or {column} for one of its values.";

inline constexpr Option local_option{"local", "",
                                     "Use a private cluster on this machine, for this one job"};
inline constexpr Option cpus_total_option{"cpus-total", "N",
                                          "With --local: its CPUs (default: the machine's)"};

/// The value of --cpus-total, which needs --local.
std::optional<std::int64_t> local_cpus(const Arguments& arguments);

/// A command's `own` options, then --dry-run, --submit-key and those that describe a job.
std::vector<Option> with_job_options(std::vector<Option> own);

/// Builds the job that the command line describes, and prints its warnings. See Submitter for
/// `first_lines`.
JobDraft read_job(Context& context, const Arguments& arguments, Shipment& shipment,
                  std::function<Items()> first_lines = {});
/// The same for the jobs of --workflow.
WorkflowDraft read_workflow_file(Context& context, const Arguments& arguments, Shipment& shipment);

/// Warns if input waits on stdin that no option reads. Returns whether it warned.
bool warn_of_unread_input(Context& context, const Arguments& arguments);

/// The value of --submit-key, checked; empty if there is none.
std::string submit_key(const Arguments& arguments);

/// For --dry-run.
void print_commands_of(Context& context, std::span<const JobDraft> jobs);

/// Resolves the jobs that it depends on, submits, and passes on the jobtracker's warning.
SubmittedJob submit_one(Context& context, JobDraft draft, const std::string& key);
std::vector<SubmittedJob> submit_together(Context& context, WorkflowDraft draft, std::string key);

}  // namespace muster::jobclient
