#include "jobtracker/monitoring/job_survey.h"

#include <utility>

#include "jobtracker/listings/views.h"

namespace muster::jobtracker {
namespace {

constexpr std::uint64_t most_sampled = 2000;
constexpr std::uint64_t most_running_shown = 500;
constexpr std::size_t indices_per_step = 10'000;
constexpr int records_per_step = 100;

}  // namespace

JobSurvey::JobSurvey(StoredJob job, std::uint32_t buckets, Timestamp now)
    : definition_(std::move(job.definition)),
      job_(std::move(job.record)),
      numbering_(current_array(definition_, job_)),
      overview_{.job = job_.id, .revision = job_.revision, .taken = now, .tasks = job_.counts},
      map_(numbering_, buckets),
      failure_sample_(job_.counts.failed, most_sampled) {
  for (const auto& [indices, state] : job_.unrecorded()) {
    for (const auto& [begin, end] : indices->intervals()) map_.mark(begin, end, state);
    marked_open_.insert(*indices);
  }
  choose_sample();
  // The open states first, since tasks soon leave them.
  for (const State state :
       {State::running, State::pending, State::failed, State::killed, State::skipped}) {
    TaskCounts marked = map_.totals();
    if (count_of(marked, state) < count_of(job_.counts, state)) states_to_mark_.push_back(state);
  }
}

void JobSurvey::choose_sample() {
  IndexSet recorded(0, numbering_.size());
  recorded.erase(marked_open_);
  const EvenSample sample(recorded.size(), most_sampled);
  overview_.sampled_one_in = sample.one_in();
  std::uint64_t nth = 0;
  std::uint64_t passed = 0;
  for (const auto& [begin, end] : recorded.intervals()) {
    for (; sample.place(nth) < passed + (end - begin); ++nth) {
      to_read_[begin + sample.place(nth) - passed] = {.timeline = true, .duration = true};
    }
    passed += end - begin;
  }
}

bool JobSurvey::step(StoreReader& store) {
  if (states_to_mark_.empty()) {
    read_some(store);
  } else {
    mark_some(store);
  }
  return !states_to_mark_.empty() || !to_read_.empty();
}

void JobSurvey::mark_some(StoreReader& store) {
  for (std::size_t budget = indices_per_step; budget > 0 && !states_to_mark_.empty();) {
    const State state = states_to_mark_.front();
    const std::vector<TaskIndex> indices = store.task_indices(job_.id, state, mark_from_, budget);
    for (const TaskIndex index : indices) mark(index, state);
    budget -= indices.size();
    mark_from_ = budget == 0 ? indices.back() + 1 : 0;
    if (budget > 0) states_to_mark_.pop_front();
  }
}

void JobSurvey::mark(TaskIndex index, State state) {
  const TaskCounts& so_far = map_.totals();
  if (marked_open_.contains(index)) return;
  if (!has_ended(state)) marked_open_.insert(index);
  if (state == State::running && so_far.running < most_running_shown) {
    to_read_[index].timeline = true;
  }
  if (state == State::failed && failure_sample_.has(so_far.failed)) to_read_[index].failure = true;
  map_.mark(index, index + 1, state);
}

void JobSurvey::read_some(StoreReader& store) {
  if (!store.job(job_.id)) return to_read_.clear();  // It has been forgotten.
  ItemCursor items(store);
  for (int budget = records_per_step; budget > 0 && !to_read_.empty(); --budget) {
    const auto [index, uses] = *to_read_.begin();
    to_read_.erase(to_read_.begin());
    const std::vector<TaskRecord> found = store.tasks(job_.id, index, 1, std::nullopt);
    if (found.empty() || found.front().index != index) continue;
    const TaskRecord& task = found.front();
    const TaskNumber number = numbering_.number(index);
    if (uses.timeline) timeline_.add(number, task, overview_.taken);
    if (!task.accepted) continue;
    const AttemptRecord& accepted = task.attempts.at(*task.accepted - 1);
    const bool failed = task.state == State::failed;
    if (uses.duration && (failed || task.state == State::succeeded)) {
      durations_.push_back(accepted.elapsed);
    }
    if (uses.failure && failed) {
      failures_.add(number, accepted.result, cause_of_failure(definition_, task, items));
    }
  }
}

JobOverview JobSurvey::finish() {
  overview_.map = map_.buckets();
  overview_.map_exact = map_.totals() == job_.counts;
  timeline_.move_into(overview_);
  overview_.durations = histogram_of(std::move(durations_));
  failures_.move_into(overview_);
  return std::move(overview_);
}

}  // namespace muster::jobtracker
