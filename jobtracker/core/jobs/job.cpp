#include "jobtracker/core/jobs/job.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace muster::jobtracker {

Task::Task(TaskRecord record) : record_(std::move(record)) {
  if (live_attempts() > 0) phase_ = TaskPhase::Launched{};
}

const Restriction* Task::restriction() const {
  if (const auto* ready = in<TaskPhase::Ready>()) return &ready->restriction;
  const auto* launched = in<TaskPhase::Launched>();
  return launched != nullptr && launched->rival ? &*launched->rival : nullptr;
}

std::size_t Task::live_attempts() const {
  return static_cast<std::size_t>(std::ranges::count_if(record_.attempts, &AttemptRecord::live));
}

const AttemptRecord& Task::attempt(LaunchId launch) const {
  return *std::ranges::find(record_.attempts, launch, &AttemptRecord::launch);
}

Job::Job(LoadedJob loaded, Changed& changed)
    : definition(std::make_shared<const JobDefinition>(std::move(loaded.definition))),
      numbering(current_array(*definition, loaded.record)),
      record_(std::move(loaded.record)),
      unsuccessful_(std::move(loaded.unsuccessful)),
      changed_(changed) {
  if (has_ended(record_.state)) phase_ = JobPhase::Ended{};
  for (TaskRecord& task : loaded.open_tasks) tasks_.emplace(TaskIndex{task.index}, std::move(task));
  unsuccessful_.insert(record_.killed_unstarted);
  unsuccessful_.insert(record_.skipped_unstarted);
}

const Task* Job::find(TaskIndex index) const {
  const auto found = tasks_.find(index);
  return found == tasks_.end() ? nullptr : &found->second;
}

bool Job::task_succeeded(TaskIndex index) const {
  if (const Task* task = find(index)) return task->record().state == State::succeeded;
  return !record_.unstarted.contains(index) && !unsuccessful_.contains(index);
}

bool Job::is_at_cap() const {
  return !ended() && options().max_running && open().width.total() >= *options().max_running;
}

bool Job::has_task_to_start() const {
  if (ended() || is_retrying() || !record_.released || options().hold) return false;
  if (awaits_lines() || open().until_begin) return false;
  return first_ready() || std::ranges::any_of(open().restricted, [this](const auto& entry) {
           return *entry.second.begin() < open().barrier;
         });
}

std::optional<TaskIndex> Job::first_ready() const {
  const auto first = open().ready.first_from(0);
  return first && *first < open().barrier ? first : std::nullopt;
}

Restriction Job::restriction_of(const Task& task, std::optional<SessionId> avoided) const {
  const std::vector<SessionId>& unfit = task.record().unfit_trackers;
  std::set<SessionId> not_on(unfit.begin(), unfit.end());
  if (avoided) not_on.insert(*avoided);
  return {.not_on = {not_on.begin(), not_on.end()},
          .risk = risk_of(task),
          .could_not_start = !avoided && !not_on.empty(),
          .outgrown = task.record().outgrown};
}

// Machines also crash by themselves, so only a task's last allowed attempt is kept apart.
CrashRisk Job::risk_of(const Task& task) const {
  if (task.record().crashes == 0) return CrashRisk::none;
  return task.record().losses < options().max_lost ? CrashRisk::was_lost : CrashRisk::suspect;
}

std::string describe(const Job& job) {
  return fmt::format("job {} ({})", raw(job.id()), job.definition->name);
}

}  // namespace muster::jobtracker
