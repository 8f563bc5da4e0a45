#include "jobtracker/listings/views.h"

#include <algorithm>

#include "common/command/placeholders.h"
#include "common/os/system_time.h"
#include "common/text/usage_error.h"

namespace muster::jobtracker {
namespace {

std::optional<std::string> if_inline(const StreamResult& stream) {
  return stream.data.size() == stream.size ? std::optional(stream.data) : std::nullopt;
}

}  // namespace

StoredJob existing_job(StoreReader& store, JobId id) {
  auto job = store.job(id);
  if (!job) throw no_such_job(id);
  return std::move(*job);
}

std::string reason_of(const StoredJob& job, const User& user) {
  if (job.record.stopped != State::failed) return job.record.reason;
  return user.controls(job.definition.user) ? job.record.growth->failure : private_cause;
}

JobStatus job_view(const StoredJob& job, const User& user) {
  const auto& [definition, record] = job;
  const bool sees_all = user.controls(definition.user);
  const bool knows_claim = record.memory.learnt || !record.options.auto_memory;
  JobOptions options = record.options;
  if (!sees_all) options.notes.clear();
  return {
      .id = record.id,
      .name = definition.name,
      .user = definition.user,
      .state = record.state,
      .counters = sees_all ? record.counters : Counters{},
      .tasks = record.counts,
      .command = sees_all ? definition.command : "",
      .options = std::move(options),
      .submitted = definition.submitted,
      .started = record.started,
      .ended = record.ended,
      .cpu_time = record.cpu_time,
      .reason = reason_of(job, user),
      .revision = record.revision,
      .reducers = definition.array.reducers,
      .stored_bytes = record.stored_bytes,
      .reused = record.reused,
      .peak_memory = record.memory.peak,
      .memory_claim = knows_claim ? first_memory_claim(record.options, record.memory) : 0,
      .memory_reruns = sees_all ? record.memory.reruns : 0,
      .open = record.is_growing(),
      .awaits_jobs = definition.has_dependencies && !record.released && !has_ended(record.state),
      .calls = definition.array.calls};
}

const AttemptRecord* attempt_to_show(const TaskRecord& task) {
  if (task.accepted) return &task.attempts.at(*task.accepted - 1);
  const auto latest =
      std::find_if(task.attempts.rbegin(), task.attempts.rend(),
                   [](const AttemptRecord& attempt) { return attempt.started.has_value(); });
  return latest == task.attempts.rend() ? nullptr : &*latest;
}

const Item& item_of(const JobDefinition& job, TaskIndex index, ItemCursor& items) {
  static const Item none;
  const bool is_reducer = job.array.reducers > 0 && index >= job.array.items;
  return job.item_list == ItemListId{} || is_reducer ? none : items.at(job.item_list, index);
}

FailureCause cause_of_failure(const JobDefinition& job, const TaskRecord& task, ItemCursor& items) {
  const AttemptRecord* attempt = attempt_to_show(task);
  return cause_of(attempt != nullptr ? attempt->result : AttemptResult{},
                  item_of(job, task.index, items));
}

Duration elapsed_of(const AttemptRecord& attempt, Timestamp now) {
  return attempt.live() ? std::max(now - *attempt.started, attempt.elapsed) : attempt.elapsed;
}

TaskViewer::TaskViewer(StoreReader& store, const User& user, JobId id)
    : store_(store),
      job_(existing_job(store, id)),
      numbering_(current_array(job_.definition, job_.record)),
      items_(store),
      sees_all_(user.controls(job_.definition.user)),
      now_(now().wall) {}

TaskRecord TaskViewer::record_of(TaskNumber number) {
  const JobRecord& job = job_.record;
  const auto index = numbering_.index(number);
  if (!index) throw no_such_task(job.id, number);
  for (const auto& [indices, state] : job.unrecorded()) {
    if (indices->contains(*index)) return {job.id, *index, state};
  }
  return std::move(store_.tasks(job.id, *index, 1, std::nullopt).at(0));
}

AttemptStatus TaskViewer::attempt_view(const AttemptRecord& attempt, std::uint32_t number) const {
  const AttemptResult& result = attempt.result;
  AttemptStatus view{.attempt = number,
                     .tracker = attempt.tracker,
                     .state = result.state,
                     .started = *attempt.started,
                     .elapsed = elapsed_of(attempt, now_),
                     .cpu_time = result.cpu_time,
                     .peak_memory = result.peak_memory,
                     .stdout_size = result.out.size,
                     .stderr_size = result.err.size,
                     .progress = attempt.progress.fraction,
                     .collected_size = result.collected.size,
                     .command_started = result.command_started,
                     .fault = result.fault,
                     .memory_claim = attempt.memory,
                     .requeued = result.requeued};
  for (const NodeRecord& node : attempt.other_nodes) view.other_nodes.push_back(node.tracker);
  if (!sees_all_) {
    if (!attempt.live() && result.state != AttemptState::succeeded) view.error = private_cause;
    return view;
  }
  view.exit_code = result.exit_code;
  view.signal = result.signal;
  view.error = result.error;
  view.past_memory_limit = result.past_memory_limit;
  view.past_time_limit = result.past_time_limit;
  if (result.state == AttemptState::failed) view.stderr_tail = stderr_tail_of(result);
  view.status = attempt.progress.status;
  view.stale = attempt.progress.stale;
  view.counters = attempt.progress.counters;
  return view;
}

TaskStatus TaskViewer::status(const TaskRecord& task) {
  const JobDefinition& job = job_.definition;
  TaskStatus status{.task = numbering_.number(task.index),
                    .state = task.state,
                    .accepted_attempt = task.accepted,
                    .stopping = task.killed && !has_ended(task.state)};
  if (job.array.reducers > 0 && task.index >= job.array.items) {
    status.item = fmt::format("part-{:05}", task.index - job.array.items);
  } else if (job.item_list != ItemListId{}) {
    if (sees_all_) status.item = items_.at(job.item_list, task.index).text;
  } else if (!job.array.ranges.empty()) {
    status.item = index_text(status.task, job.array.digits);
  }
  status.reused = task.state == State::succeeded && attempt_to_show(task)->result.reused;
  std::uint32_t number = 0;
  for (const AttemptRecord& attempt : task.attempts) {
    if (attempt.started) status.attempts.push_back(attempt_view(attempt, ++number));
  }
  return status;
}

TaskStatus TaskViewer::brief_status(const TaskRecord& task) {
  TaskStatus brief = status(task);
  const std::size_t shown = task.accepted.value_or(brief.attempts.size());
  std::erase_if(brief.attempts,
                [shown](const AttemptStatus& attempt) { return attempt.attempt != shown; });
  return brief;
}

std::vector<std::string> TaskViewer::item_values(const TaskRecord& task) {
  return sees_all_ ? item_of(job_.definition, task.index, items_).values
                   : std::vector<std::string>{};
}

FailureCause TaskViewer::cause(const TaskRecord& task) {
  return cause_of_failure(job_.definition, task, items_);
}

std::string TaskViewer::command(const TaskRecord& task) {
  const ArraySpec array = current_array(job_.definition, job_.record);
  if (!sees_all_ || array.calls) return "";
  try {
    if (!command_) {
      Program program = store_.own_program(task.job);
      program.task_env.clear();  // Variables may hold secrets.
      command_.emplace(program, array);
    }
    return shell_line(command_->expand(numbering_.number(task.index),
                                       item_of(job_.definition, task.index, items_)));
  } catch (const UsageError&) {
    return "";  // Then the task fails, and its error says why.
  }
}

TaskResult TaskViewer::result(const TaskRecord& task) {
  TaskResult result{.status = status(task)};
  if (const AttemptRecord* attempt = attempt_to_show(task);
      attempt != nullptr && !attempt->live()) {
    // A lost attempt has no result, but may have left the beginning of its output in a file.
    if (attempt->result.state == AttemptState::lost) return result;
    result.stdout_data = if_inline(attempt->result.out);
    result.stderr_data = if_inline(attempt->result.err);
    if (job_.definition.array.calls) result.collected_data = if_inline(attempt->result.collected);
  }
  return result;
}

}  // namespace muster::jobtracker
