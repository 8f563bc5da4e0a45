// A submit is checked, then looked up by its key, then accepted: all of its jobs, or none.
#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/job/job_naming.h"
#include "common/text/text.h"
#include "jobtracker/core/operations/digest.h"
#include "jobtracker/core/operations/explain.h"
#include "jobtracker/core/operations/folder_choice.h"
#include "jobtracker/core/operations/submit_check.h"
#include "jobtracker/core/operations/submit_digest.h"

namespace muster::jobtracker {
namespace {

/// What a submit needs to know from the store.
struct SubmitLookup {
  std::vector<JobDefinition> same_key;
  std::set<JobId> without_stdout;  ///< Of the jobs whose lines are wanted.
};

/// Whether the jobtracker has what the tasks write to stdout, and nothing else in its place.
bool stores_stdout(const Program& program) {
  return program.stdout_path.empty() && program.log_path.empty() &&
         (!program.map_reduce || program.map_reduce->output_folder.empty());
}

class Submission : public std::enable_shared_from_this<Submission> {
 public:
  Submission(Modules& core, User user, SubmitWorkflowRequest request)
      : core_(core),
        user_(std::move(user)),
        request_(std::move(request)),
        names_(check_workflow(request_)) {
    workflow_env_.add(request_.env);
  }

  const std::string& key() const { return request_.submit_key; }

  std::vector<JobId> earlier_parents() const {
    std::vector<JobId> ids;
    for (const NewJob& job : request_.jobs) {
      for (const Dependency& dependency : job.spec.dependencies) {
        if (dependency.name.empty()) ids.push_back(dependency.job);
      }
    }
    return ids;
  }

  /// Has the next round read what its jobs with `--memory auto` start from.
  void read_memory() {
    for (const NewJob& job : request_.jobs) {
      if (!job.spec.options.auto_memory) continue;
      core_.journal.read(
          [user = user_.name, name = job.spec.name](RecordReader& reader) {
            return read_earlier_memory(reader, user, name);
          },
          [self = shared_from_this(), name = job.spec.name](MemoryRecord memory) {
            self->memory_[name] = memory;
          });
    }
  }

  /// Those of them whose stdout a job wants.
  std::set<JobId> earlier_line_sources() const {
    std::set<JobId> ids;
    for (const NewJob& job : request_.jobs) {
      for (const Dependency& dependency : job.spec.dependencies) {
        if (dependency.lines && dependency.name.empty()) ids.insert(dependency.job);
      }
    }
    return ids;
  }

  SubmitWorkflowReply conclude(SubmitLookup found) {
    std::vector<JobDefinition>& earlier = found.same_key;
    without_stdout_ = std::move(found.without_stdout);
    for (const JobId id : core_.jobs.unsaved_with_key(user_.name, key()))
      earlier.push_back(*core_.jobs.at(id).definition);
    if (!earlier.empty()) return repeat(earlier);
    check_against_state();
    return accept();
  }

 private:
  std::uint64_t items_digest(const NewJob& job) const {
    if (job.item_list == ItemListId{}) return digest_items(0, job.items);
    return core_.uploads.find(user_, job.item_list).digest;
  }

  std::uint64_t bytes_to_store(const NewJob& job) const {
    return stored_bytes(job.spec.program) +
           (job.item_list == ItemListId{} ? ItemBytes{}.add(job.items)
                                          : core_.uploads.find(user_, job.item_list).stored_bytes);
  }

  std::vector<std::string> differences(const JobDefinition& old, const NewJob& job) const {
    if (old.command_digest != digest_command(job.spec)) {
      return {"the command, the shipped files or the tasks"};
    }
    std::vector<std::string> names =
        differing_options(old.option_digests, job, workflow_env_.value);
    const bool same_list = job.item_list != ItemListId{} && job.item_list == old.item_list;
    if (!same_list && old.items_digest != items_digest(job)) names.emplace_back("the items");
    return names;
  }

  SubmitWorkflowReply repeat(const std::vector<JobDefinition>& earlier) const {
    const auto refuse = [this](const JobDefinition& old, const std::vector<std::string>& names) {
      throw Refusal(errors::conflict,
                    fmt::format("the submit key {} belongs to job {}, which differs in {}; choose "
                                "another key",
                                quote(key()), raw(old.id), fmt::join(names, ", ")));
    };
    if (earlier.size() != request_.jobs.size()) refuse(earlier.front(), {"the number of jobs"});
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      const std::vector<std::string> names = differences(earlier[i], request_.jobs[i]);
      if (!names.empty()) refuse(earlier[i], names);
    }
    SubmitWorkflowReply reply;
    for (const JobDefinition& job : earlier) reply.jobs.push_back({.id = job.id, .name = job.name});
    return reply;
  }

  /// `earlier` is null for a job of the same workflow.
  void check_line_source(const Dependency& dependency, const Job* earlier) const {
    if (earlier != nullptr) require_control(user_, earlier->id(), earlier->definition->user);
    if (earlier != nullptr
            ? !without_stdout_.contains(earlier->id())
            : stores_stdout(request_.jobs[names_.at(dependency.name)].spec.program)) {
      return;
    }
    throw UsageError(fmt::format(
        "--lines-from cannot read {}: its stdout goes to a file or is discarded; submit it "
        "without --stdout and --log",
        earlier != nullptr ? describe(*earlier) : quote(dependency.name)));
  }

  void check_dependency(const JobSpec& spec, const Dependency& dependency) const {
    const Job* earlier = core_.jobs.find(dependency.job);
    if (dependency.name.empty() && earlier == nullptr) {
      const bool existed =
          raw(dependency.job) > 0 && raw(dependency.job) <= core_.journal.issued().job;
      throw Refusal(errors::not_found,
                    fmt::format("cannot depend on job {}: {}", raw(dependency.job),
                                existed ? "it has been forgotten" : "there is no such job"));
    }
    if (dependency.lines) check_line_source(dependency, earlier);
    if (dependency.kind != DependencyKind::after_each) return;
    const bool by_name = !dependency.name.empty();
    const ArraySpec parent = by_name ? request_.jobs[names_.at(dependency.name)].spec.array
                                     : current_array(*earlier->definition, earlier->record());
    if (parent.open && (by_name || !earlier->record().growth->closed)) {
      throw UsageError("--after-each cannot follow a job that may get more tasks; use --after");
    }
    // A map's success can be taken back.
    if (parent.reducers > 0)
      throw UsageError("--after-each cannot follow a map/reduce; use --after");
    const TaskNumbering theirs(parent);
    const TaskNumbering ours(spec.array);
    if (ours.same_numbers(theirs)) return;
    const auto span = [](const TaskNumbering& tasks) {
      if (tasks.size() == 0) return std::string{"no task"};
      return fmt::format("{} from {} to {}", plural(tasks.size(), "task"), tasks.number(0),
                         tasks.number(tasks.size() - 1));
    };
    throw UsageError(fmt::format(
        "--after-each needs the same task numbers in both jobs, but {} has {} and {} has {}",
        quote(spec.name), span(ours), by_name ? quote(dependency.name) : describe(*earlier),
        span(theirs)));
  }

  Shape shape_of(const NewJob& job) const {
    const JobOptions& options = job.spec.options;
    return {.need = options.resources,
            .labels = options.require,
            .owner = core_.users.owner_of(user_.name),
            .on = options.on,
            .not_on = options.not_on};
  }

  /// A tasktracker that offers GPUs would put its own choice in place of the job's.
  void check_gpu_choice(const NewJob& job) const {
    const Program& program = job.spec.program;
    const bool exports = !job.env_is_inherited && (chooses_gpus(program.env) ||
                                                   (job.shares_env && chooses_gpus(request_.env)));
    if (!exports && !chooses_gpus(program.task_env)) return;
    Shape with_gpu = shape_of(job);
    const bool asks_for_gpu = with_gpu.need.has(gpu_resource);
    with_gpu.need.named.try_emplace(gpu_resource, 1);
    if (asks_for_gpu || core_.trackers.pool().count_suited(with_gpu) > 0) {
      throw UsageError(std::string{gpu_variable_refusal});
    }
  }

  void check_against_state() const {
    std::set<ItemListId> lists;
    std::uint64_t bytes = 0;
    for (const NewJob& job : request_.jobs) {
      std::uint64_t items = job.items.size();
      if (job.item_list != ItemListId{}) {
        items = core_.uploads.find(user_, job.item_list).items;
        if (!lists.insert(job.item_list).second)
          throw UsageError("two jobs cannot share an item list");
      }
      if (items != job.spec.array.items) {
        throw UsageError(fmt::format("job {} announces {}, but {} came", quote(job.spec.name),
                                     plural(job.spec.array.items, "item"), items));
      }
      for (const Dependency& dependency : job.spec.dependencies)
        check_dependency(job.spec, dependency);
      check_gpu_choice(job);
      bytes += bytes_to_store(job);
    }
    core_.quotas.require_storage(user_.name, bytes);
  }

  std::vector<std::string> folders_for(const NewJob& job) {
    const std::vector<std::string> none;
    FolderChoice choice = choose_folders(core_.trackers.pool(), shape_of(job), job.spec,
                                         job.shares_env ? request_.env : none);
    if (folder_warning_.empty()) folder_warning_ = std::move(choice.warning);
    return std::move(choice.required);
  }

  AddedJob create(NewJob& job, JobId first) {
    const JobId id = core_.journal.new_job_id();
    JobSpec& spec = job.spec;
    JobDefinition definition{.id = id,
                             .name = spec.name,
                             .user = user_.name,
                             .command = describe_command(spec.program),
                             .array = spec.array,
                             .has_dependencies = !spec.dependencies.empty(),
                             .submitted = core_.now.wall,
                             .feature_level = current_feature_level,
                             .submit_key = key(),
                             .command_digest = digest_command(spec),
                             .items_digest = items_digest(job),
                             .option_digests = digest_options(job, workflow_env_.value)};
    definition.folders = folders_for(job);
    const std::uint64_t bytes = bytes_to_store(job);
    definition.item_list = core_.uploads.claim(job);
    if (spec.array.open && definition.item_list == ItemListId{})
      definition.item_list = core_.journal.new_item_list_id();
    std::vector<DependencyRecord> parents;
    for (const Dependency& dependency : spec.dependencies) {
      const JobId parent =
          dependency.name.empty() ? dependency.job : JobId{raw(first) + names_.at(dependency.name)};
      parents.push_back({id, parent, dependency.kind});
      if (dependency.lines) definition.lines_from = parent;
    }
    const std::uint64_t size = TaskNumbering(spec.array).size();
    JobRecord record{.id = id,
                     .options = std::move(spec.options),
                     .counts = {.total = size, .pending = size},
                     .unstarted = IndexSet(0, size),
                     .priority_by_admin = user_.role == Role::admin,
                     .stored_bytes = bytes};
    if (record.options.auto_memory) record.memory = memory_.at(spec.name);
    if (spec.array.open) record.growth = GrowthRecord{.fields = spec.array.fields};

    return {.definition = core_.jobs.add(std::move(definition), std::move(record)).definition,
            .program = std::move(spec.program),
            .shared_env = job.shares_env && !request_.env.empty() ? first : JobId{},
            .dependencies = std::move(parents)};
  }

  void start(const Job& job, const std::vector<DependencyRecord>& parents) {
    Dependencies& dependencies = core_.dependencies;
    if (const auto reason = dependencies.ruled_out(job, parents))
      return core_.jobs.skip_all(job, *reason);
    dependencies.link(job, parents);
    core_.jobs.start(job);
    for (const Job* parent : dependencies.of(job).task_parents)
      dependencies.skip_after(job, *parent, job.all_tasks());
  }

  SubmitWorkflowReply accept() {
    const JobId first{core_.journal.issued().job + 1};
    Changes& changes = core_.journal.changes();
    const std::size_t others = changes.added_jobs.size();
    // They leave the request, whose memory is free again before their records are copied.
    for (NewJob& job : std::exchange(request_.jobs, {})) {
      changes.added_jobs.push_back(create(job, first));
    }
    const auto added = std::span(changes.added_jobs).subspan(others);

    if (std::ranges::count(added, first, &AddedJob::shared_env) > 0) {
      changes.shared_envs.push_back({first, std::move(request_.env)});
    }
    SubmitWorkflowReply reply;
    std::set<const Lane*> warned;
    for (const AddedJob& new_job : added) {
      const Job& job = core_.jobs.at(new_job.definition->id);
      core_.usage.add_job(job);
      start(job, new_job.dependencies);
      reply.jobs.push_back({.id = job.id(), .name = job.definition->name});
      if (warned.insert(job.lane.get()).second) {
        std::string& warning = reply.jobs.back().warning;
        warning = core_.quotas.why_too_large(*job.lane);
        if (warning.empty()) warning = warning_at_submit(core_, job.lane->shape);
      }
      core_.tally.count_submit();
    }
    if (reply.jobs.front().warning.empty()) reply.jobs.front().warning = folder_warning_;
    return reply;
  }

  Modules& core_;
  User user_;
  SubmitWorkflowRequest request_;
  WorkflowNames names_;
  Digest workflow_env_;
  std::string folder_warning_;
  std::map<std::string, MemoryRecord> memory_;  ///< By the job's name.
  std::set<JobId> without_stdout_;
};

}  // namespace

void Core::upload_items(const User& user, UploadItemsRequest request,
                        Reply<UploadItemsReply> reply) {
  modules_->journal.answer(
      reply, [&] { return UploadItemsReply{modules_->uploads.append(user, std::move(request))}; });
}

void Core::submit(User user, SubmitWorkflowRequest request, Reply<SubmitWorkflowReply> reply) {
  Modules& core = *modules_;
  core.journal.unless_refused(reply, [&] {
    const auto submission = std::make_shared<Submission>(core, user, std::move(request));
    core.jobs.prefetch(submission->earlier_parents());
    submission->read_memory();
    core.journal.read(
        [name = user.name, key = submission->key(),
         sources = submission->earlier_line_sources()](RecordReader& reader) {
          SubmitLookup found;
          if (!key.empty()) found.same_key = reader.jobs_with_key(name, key);
          for (const JobId id : sources) {
            if (reader.job(id) && !stores_stdout(reader.program(id)))
              found.without_stdout.insert(id);
          }
          return found;
        },
        [&core, submission, reply](SubmitLookup found) {
          core.journal.answer(reply, [&] { return submission->conclude(std::move(found)); });
        });
  });
}

}  // namespace muster::jobtracker
