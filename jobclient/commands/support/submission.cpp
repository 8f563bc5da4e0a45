#include "jobclient/commands/support/submission.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/display/listing.h"
#include "jobclient/input/pairing.h"
#include "jobclient/input/unread_input.h"
#include "jobclient/slurm/submission.h"

namespace muster::jobclient {
namespace {

/// Turns the names that users typed after --after into ids, and looks each up once.
class DependencyResolver {
 public:
  /// The jobtracker itself resolves the names of the `workflow`'s jobs.
  DependencyResolver(Context& context, const std::vector<JobDraft>& workflow) : context_(context) {
    for (const JobDraft& draft : workflow) own_names_.insert(draft.job.spec.name);
  }

  void resolve(JobDraft& draft) {
    std::vector<Dependency>& resolved = draft.job.spec.dependencies;
    for (const Dependency& typed : std::exchange(resolved, {})) {
      if (own_names_.contains(typed.name)) {
        resolved.push_back(typed);
        continue;
      }
      if (typed.lines) {
        const JobId job = context_.resolve_job(typed.name);
        resolved.push_back({.job = job, .given_as = typed.name, .lines = true});
        continue;
      }
      const auto [known, is_new] = ids_.try_emplace(typed.name);
      if (is_new) known->second = context_.resolve_awaited_jobs(typed.name);
      for (const JobId job : known->second) {
        resolved.push_back({.kind = typed.kind, .job = job, .given_as = typed.name});
        if (typed.kind != DependencyKind::after_each || draft.items.count == 0) continue;
        check_pairing(draft, fmt::format("job {}", raw(job)), stored_item_texts(job));
      }
    }
  }

 private:
  ItemTexts stored_item_texts(JobId job) {
    return [this, job](std::uint64_t most, const auto& visit) {
      for (std::optional<TaskNumber> from = 0; from && most > 0;) {
        const ListTasksReply page = context_.client().get_tasks({.job = job, .from = *from});
        for (auto task = page.tasks.begin(); task != page.tasks.end() && most > 0; ++task, --most) {
          visit(task->item);
        }
        from = page.next;
      }
    };
  }

  Context& context_;
  std::set<std::string> own_names_;
  std::map<std::string, std::vector<JobId>> ids_;
};

NewJob with_items(Context& context, JobDraft draft) {
  if (draft.items.count > 0) context.client().set_items(draft.job, draft.items.for_each);
  return std::move(draft.job);
}

OptionValues job_option_values(const Arguments& arguments) {
  OptionValues values;
  for (const Option& option : job_option_table()) {
    const auto given = arguments.options.find(option.name);
    if (given != arguments.options.end()) values.insert(*given);
  }
  return values;
}

/// The files that its jobs name join `shipment`, but in a dry run are not even read.
Submitter submitter_for(const Arguments& arguments, Shipment& shipment) {
  const bool needs_hashes = !arguments.has("dry-run") || arguments.has("resume");
  const std::uint64_t length = needs_hashes ? Shipment::to_the_end : 0;
  Submitter submitter = Submitter::this_process(
      [&shipment, length](const auto& path) { return shipment.add(path, 0, length); });
  submitter.describe_part = [&shipment, length](const auto& path, auto offset, auto size) {
    return shipment.add(path, offset, std::min(size, length));
  };
  submitter.runs_locally = arguments.has("local");
  return submitter;
}

}  // namespace

std::optional<std::int64_t> local_cpus(const Arguments& arguments) {
  const auto cpus = arguments.integer("cpus-total", 1, limits::cpus);
  if (cpus && !arguments.has("local")) {
    throw UsageError("--cpus-total sizes the cluster of --local; add that");
  }
  return cpus;
}

std::vector<Option> with_job_options(std::vector<Option> own) {
  own.push_back({"script", "FILE", "Run a copy of FILE, with its #SBATCH and #MUSTER lines"});
  own.push_back({"dry-run", "", "Print the tasks' commands, shell-quoted, and run nothing"});
  own.push_back({"submit-key", "TEXT", "Submitting again with the same key gives the same job"});
  own.insert(own.end(), job_option_table().begin(), job_option_table().end());
  return own;
}

JobDraft read_job(Context& context, const Arguments& arguments, Shipment& shipment,
                  std::function<Items()> first_lines) {
  Submitter submitter = submitter_for(arguments, shipment);
  submitter.first_lines = std::move(first_lines);
  const OptionValues options = job_option_values(arguments);
  slurm::Cluster cluster{[&context]() -> JobClient& { return context.client(); },
                         arguments.has("local")};
  JobDraft draft = arguments.has("script")
                       ? slurm::draft_of_native_script(arguments.text("script"), options,
                                                       arguments.operands, submitter, cluster)
                       : make_job(options, arguments.operands, submitter);
  refuse_piped_items(arguments.options, draft.job.spec);
  for (const std::string& warning : draft.warnings) context.console().warn("warning: " + warning);
  return draft;
}

WorkflowDraft read_workflow_file(Context& context, const Arguments& arguments, Shipment& shipment) {
  if (!arguments.operands.empty() || arguments.has("script")) {
    throw UsageError(
        "--workflow takes its commands from the file; leave out the one after --, and --script");
  }
  WorkflowDraft workflow = read_workflow(arguments.text("workflow"), job_option_values(arguments),
                                         submitter_for(arguments, shipment));
  std::set<std::string_view> warnings;
  for (const JobDraft& job : workflow.jobs)
    warnings.insert(job.warnings.begin(), job.warnings.end());
  for (const auto warning : warnings) context.console().warn(fmt::format("warning: {}", warning));
  return workflow;
}

bool warn_of_unread_input(Context& context, const Arguments& arguments) {
  const bool unread = has_unread_input(arguments.options);
  if (unread) context.console().warn(unread_input_warning);
  return unread;
}

std::string submit_key(const Arguments& arguments) {
  std::string key = arguments.text("submit-key");
  if (!key.empty()) check_name("submit key", key);
  return key;
}

void print_commands_of(Context& context, std::span<const JobDraft> jobs) {
  JsonArray array(context.console());
  for (const JobDraft& job : jobs) {
    for (const auto& parent : job.job.spec.dependencies) {
      if (!parent.lines || context.json()) continue;
      context.console().print(fmt::format("# for each line of job {}: {}\n", quote(parent.name),
                                          printable(shell_join(job.job.spec.program.command))));
    }
    print_commands(job, [&](std::string_view line) {
      context.json() ? array.add(std::string(line))
                     : context.console().print(fmt::format("{}\n", line));
    });
  }
  if (context.json()) array.finish();
}

SubmittedJob submit_one(Context& context, JobDraft draft, const std::string& key) {
  DependencyResolver(context, {}).resolve(draft);
  SubmittedJob submitted = context.client().submit_job(with_items(context, std::move(draft)), key);
  if (!submitted.warning.empty()) {
    context.console().warn(
        fmt::format("warning: job {}: {}", raw(submitted.id), submitted.warning));
  }
  return submitted;
}

std::vector<SubmittedJob> submit_together(Context& context, WorkflowDraft draft, std::string key) {
  DependencyResolver resolver(context, draft.jobs);
  for (JobDraft& each : draft.jobs) resolver.resolve(each);
  SubmitWorkflowRequest workflow{.submit_key = std::move(key), .env = std::move(draft.env)};
  workflow.jobs.reserve(draft.jobs.size());
  for (JobDraft& each : std::exchange(draft.jobs, {})) {
    workflow.jobs.push_back(with_items(context, std::move(each)));
  }
  std::vector<SubmittedJob> submitted = context.client().submit_workflow(std::move(workflow));
  std::set<std::string_view> told;
  for (const SubmittedJob& job : submitted) {
    if (job.warning.empty() || !told.insert(job.warning).second) continue;
    context.console().warn(
        fmt::format("warning: job {} ({}): {}", raw(job.id), job.name, job.warning));
  }
  return submitted;
}

}  // namespace muster::jobclient
