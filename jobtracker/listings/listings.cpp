#include "jobtracker/listings/listings.h"

#include <algorithm>
#include <filesystem>

#include "common/command/placeholders.h"
#include "common/os/system_time.h"
#include "jobtracker/listings/task_walk.h"
#include "jobtracker/listings/views.h"
#include "jobtracker/records/open_job.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t tasks_in_status = 5;

void add_results_by_task(StoreReader& store, TaskViewer& viewer, const GetResultsRequest& request,
                         GetResultsReply& reply) {
  const JobRecord& job = viewer.job().record;
  const std::size_t limit = page_length(request.limit);
  TaskWalk::Unrecorded unsent;
  if (!request.state) unsent.emplace_back(&job.unstarted, State::pending);
  TaskWalk walk(store, job, viewer.numbering().index_from(request.from), limit, request.state,
                std::move(unsent));
  for (std::size_t bytes = 0; reply.results.size() < limit && bytes < most_bytes_of_page;) {
    const auto task = walk.next();
    if (!task) break;
    const TaskStatus& status = reply.results.emplace_back(viewer.result(*task)).status;
    bytes += status.item.size();
    reply.next = status.task + 1;
    if (!job.unstarted.contains(task->index)) continue;

    const auto recorded = walk.upcoming_record();
    reply.more = recorded.has_value();
    if (recorded) reply.next = viewer.numbering().number(*recorded);
    return;
  }
  reply.more = walk.upcoming().has_value();
}

/// Returns the bytes that the task's item adds to the page.
std::size_t add_result(TaskViewer& viewer, const TaskRecord& task, ResultOrder order,
                       GetResultsReply& reply) {
  TaskResult& result = reply.results.emplace_back(viewer.result(task));
  if (order != ResultOrder::by_end) result.values = viewer.item_values(task);
  std::size_t bytes = result.status.item.size();
  for (const std::string& value : result.values) bytes += sizeof(std::string) + value.size();
  return bytes;
}

void add_every_task(StoreReader& store, TaskViewer& viewer, const GetResultsRequest& request,
                    GetResultsReply& reply) {
  const auto& [definition, job] = viewer.job();
  const std::size_t limit = page_length(request.limit);
  const auto unrecorded = job.unrecorded();
  TaskWalk walk(store, job, viewer.numbering().index_from(request.from), limit, std::nullopt,
                {unrecorded.begin(), unrecorded.end()});
  for (std::size_t bytes = 0; reply.results.size() < limit && bytes < most_bytes_of_page;) {
    const auto task = walk.next();
    if (!task) break;
    bytes += add_result(viewer, *task, request.order, reply);
    reply.next = reply.results.back().status.task + 1;
  }
  reply.more = walk.upcoming().has_value();
  reply.fields = current_array(definition, viewer.job().record).fields;
}

void add_results_by_end(StoreReader& store, TaskViewer& viewer, const GetResultsRequest& request,
                        GetResultsReply& reply) {
  const JobRecord& job = viewer.job().record;
  if (request.from >= job.last_end_order) return;
  std::size_t bytes = 0;
  for (const TaskRecord& task :
       store.tasks_by_end(job.id, request.from, page_length(request.limit))) {
    bytes += add_result(viewer, task, request.order, reply);
    reply.next = task.end_order;
    if (bytes >= most_bytes_of_page) break;
  }
  reply.more = !reply.results.empty() && reply.next < job.last_end_order;
}

/// Tasks that were never sent have no record, and so no place in the order of ends. The caller
/// keeps the set of those that it has had, which is as small as the job's own sets.
void add_unstarted_ends(TaskViewer& viewer, const GetResultsRequest& request,
                        GetResultsReply& reply) {
  const JobRecord& job = viewer.job().record;
  std::uint64_t room = job.counts.total;
  for (const std::uint64_t run : *request.unstarted_seen) {
    if (run > room) throw Refusal(errors::invalid_request, "unstarted_seen is not of this job");
    room -= run;
  }
  IndexSet unseen = job.killed_unstarted;
  unseen.insert(job.skipped_unstarted);
  IndexSet seen = unseen.intersection(IndexSet::from_runs(*request.unstarted_seen));
  unseen.erase(seen);
  auto index = unseen.first_from(0);
  for (std::size_t bytes = 0;
       index && !reply.more && reply.results.size() < page_length(request.limit) &&
       bytes < most_bytes_of_page;
       index = unseen.first_from(*index + 1)) {
    const State state = job.killed_unstarted.contains(*index) ? State::killed : State::skipped;
    bytes += add_result(viewer, {job.id, *index, state}, request.order, reply);
    seen.insert(*index);
  }
  reply.more |= index.has_value();
  reply.unstarted_seen = seen.runs();
}

void add_every_end(StoreReader& store, TaskViewer& viewer, const GetResultsRequest& request,
                   GetResultsReply& reply) {
  const JobRecord& job = viewer.job().record;
  if (!job.options.lists_every_end) {
    throw Refusal(
        errors::conflict,
        fmt::format(
            "job {} cannot be followed, as it was not submitted with the option lists_every_end",
            raw(job.id)));
  }
  add_results_by_end(store, viewer, request, reply);
  if (request.unstarted_seen) add_unstarted_ends(viewer, request, reply);
}

ListJobsReply list_ended_jobs(StoreReader& store, const User& user,
                              const ListJobsRequest& request) {
  if (request.state) throw Refusal(errors::invalid_request, "give either state or ended_since");
  ListJobsReply reply{.now = now().wall};
  for (const StoredJob& job : store.jobs_by_end(
           *request.ended_since, request.from.value_or(JobId{}), page_length(request.limit))) {
    reply.jobs.push_back(job_view(job, user));
  }
  if (reply.jobs.empty()) return reply;
  const JobStatus& last = reply.jobs.back();
  for (const StoredJob& further :
       store.jobs_by_end(last.ended.value(), JobId{raw(last.id) + 1}, 1)) {
    reply.next = further.record.id;
    reply.next_ended = further.record.ended;
  }
  return reply;
}

}  // namespace

ListJobsReply list_jobs(StoreReader& store, const User& user, const ListJobsRequest& request) {
  if (request.ended_since) return list_ended_jobs(store, user, request);
  const JobId from = request.from.value_or(highest_job_id);
  ListJobsReply reply{.now = now().wall};
  for (const StoredJob& job : store.jobs(from, page_length(request.limit), request.state)) {
    reply.jobs.push_back(job_view(job, user));
  }
  if (reply.jobs.empty()) return reply;
  const auto further = store.jobs(JobId{raw(reply.jobs.back().id) - 1}, 1, request.state);
  if (!further.empty()) reply.next = further.front().record.id;
  return reply;
}

FindJobReply find_jobs(StoreReader& store, const User& user, const FindJobRequest& request) {
  if (!request.submit_key.empty()) {
    FindJobReply reply;
    for (const JobDefinition& job : store.jobs_with_key(user.name, request.submit_key)) {
      reply.with_key.push_back(job.id);
    }
    return reply;
  }
  const std::string& name = request.name;
  FindJobReply reply{.job = store.newest_job(user.name, name)};
  if (name.empty() || !reply.job) return reply;
  if (request.all) reply.named = store.jobs_named(user.name, name, JobId{});
  reply.unfinished = store.unfinished_jobs_named(user.name, name);
  if (reply.unfinished.empty()) return reply;
  reply.since_unfinished = store.jobs_named(user.name, name, reply.unfinished.front());
  return reply;
}

JobStatus job_status(StoreReader& store, const User& user, JobId id) {
  TaskViewer viewer(store, user, id);
  JobStatus status = job_view(viewer.job(), user);
  const auto first_few = [&](State state, std::uint64_t count, std::vector<TaskStatus>& tasks) {
    if (count == 0) return;
    for (const TaskRecord& task : store.tasks(id, 0, tasks_in_status, state)) {
      tasks.push_back(viewer.brief_status(task));
    }
  };
  first_few(State::failed, status.tasks.failed, status.failures);
  first_few(State::running, status.tasks.running, status.running);
  return status;
}

JobStatus detailed_job_status(StoreReader& store, const User& user, JobId id) {
  JobStatus status = job_status(store, user, id);
  const JobId lines_from = existing_job(store, id).definition.lines_from;
  for (const DependencyRecord& edge : store.dependencies_of(id)) {
    const bool lines = edge.parent == lines_from && edge.kind == DependencyKind::after;
    status.dependencies.push_back({.kind = edge.kind, .job = edge.parent, .lines = lines});
  }
  if (!user.controls(status.user)) return status;
  Program program = store.own_program(id);
  std::filesystem::path folder = program.cwd;
  if (!program.task_cwd.empty()) folder /= program.task_cwd;
  status.paths = {.cwd = folder,
                  .stdin_path = std::move(program.stdin_path),
                  .stdout_path = std::move(program.stdout_path),
                  .stderr_path = std::move(program.stderr_path),
                  .log_path = std::move(program.log_path)};
  return status;
}

JobTemplate job_template(StoreReader& store, const User& user, JobId id) {
  const auto [definition, record] = existing_job(store, id);
  require_control(user, id, definition.user);
  require_added_by_users(definition);
  JobTemplate found{store.own_program(id), current_array(definition, record)};
  found.program.env.clear();
  std::erase_if(found.program.task_env,
                [parser = PlaceholderParser{found.array}](const std::string& entry) {
                  return !has_placeholder(parser.parse(entry));
                });
  found.program.stdin_data.clear();
  found.program.script.clear();
  found.program.files.clear();
  found.program.map_reduce.reset();  // It has a key.
  return found;
}

GetResultsReply list_results(StoreReader& store, const User& user,
                             const GetResultsRequest& request) {
  TaskViewer viewer(store, user, request.job);
  const auto& [definition, job] = viewer.job();
  require_control(user, job.id, definition.user);
  GetResultsReply reply{.next = request.from, .state = job.state, .revision = job.revision};
  if (request.order == ResultOrder::by_end) {
    add_results_by_end(store, viewer, request, reply);
  } else if (request.order == ResultOrder::every_end) {
    add_every_end(store, viewer, request, reply);
  } else if (request.order == ResultOrder::every_task) {
    add_every_task(store, viewer, request, reply);
  } else {
    add_results_by_task(store, viewer, request, reply);
  }
  return reply;
}

}  // namespace muster::jobtracker
