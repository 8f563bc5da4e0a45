// Jobs: that they are there once, add up, end as they should, and wait for each other.
#include <algorithm>

#include "tests/sim/oracle.h"

namespace muster::sim {
namespace {

constexpr std::string_view job_adds_up = "a job is the sum of its tasks";

TaskCounts recount(const MemoryStore::StoredJob& job) {
  std::map<State, std::uint64_t> in;
  for (const auto& [index, task] : job.tasks) ++in[task.state];
  const jobtracker::JobRecord& record = job.record;
  const std::uint64_t killed = record.killed_unstarted.size();
  const std::uint64_t skipped = record.skipped_unstarted.size();
  return {.total = job.tasks.size() + record.unstarted.size() + killed + skipped,
          .pending = in[State::pending] + record.unstarted.size(),
          .running = in[State::running],
          .succeeded = in[State::succeeded],
          .failed = in[State::failed],
          .killed = in[State::killed] + killed,
          .skipped = in[State::skipped] + skipped};
}

State end_of(const jobtracker::JobRecord& job) {
  if (job.killed) return State::killed;
  if (job.counts.failed > 0 || job.stopped == State::failed) return State::failed;
  if (job.counts.killed > 0 || job.stopped == State::killed) return State::killed;
  return job.counts.skipped > 0 || job.stopped == State::skipped ? State::skipped
                                                                 : State::succeeded;
}

}  // namespace

void Oracle::on_submitting(std::shared_ptr<const Submitted> job) {
  const std::string name = job->spec.name;
  submitted_.emplace(name, std::move(job));
}

Ledger::Job* Oracle::facts_of(JobId job) {
  const auto found = ledger.jobs.find(job);
  return found == ledger.jobs.end() ? nullptr : &found->second;
}

void Oracle::on_acknowledged(const SubmittedJob& job) const {
  const auto found = ledger.jobs.find(job.id);
  require(found != ledger.jobs.end() && found->second.submitted->spec.name == job.name,
          "no acknowledged job is lost", "job {} is acknowledged, and not stored", raw(job.id));
}

void Oracle::on_killed(const KillJobRequest& request) const {
  const auto job = head_.store().jobs().find(request.job);
  if (request.task || ledger.retries_asked > 0 || job == head_.store().jobs().end()) return;
  const jobtracker::JobRecord& record = job->second.record;
  require(record.killed || has_ended(record.state), "commit, then speak",
          "the kill of job {} is acknowledged, and not stored", raw(request.job));
}

void Oracle::add_jobs(const std::vector<jobtracker::AddedJob>& added) {
  for (const jobtracker::AddedJob& job : added) {
    const jobtracker::JobDefinition& definition = *job.definition;
    world_.count(Feature::job);
    require(ledger.jobs.emplace(definition.id, Ledger::Job{submitted_.at(definition.name)}).second,
            "ids are never reused", "job {} is", raw(definition.id));
    // A submit key goes with its job.
    const JobId earlier = std::exchange(ledger.jobs_by_name[definition.name], definition.id);
    require(earlier == JobId{} || ledger.jobs.at(earlier).forget_asked,
            "a submit never becomes two jobs", "{} and {}", raw(earlier), raw(definition.id));
  }
  for (const jobtracker::AddedJob& job : added) {
    Ledger::Job& facts = ledger.jobs.at(job.definition->id);
    for (const auto& [kind, id, name, given_as, lines] : facts.submitted->spec.dependencies) {
      facts.parents.emplace_back(name.empty() ? id : ledger.jobs_by_name.at(name), kind);
    }
  }
}

void Oracle::note_progress(const jobtracker::JobRecord& job) {
  Ledger::Job& facts = ledger.jobs.at(job.id);
  const TaskCounts& counts = job.counts;
  facts.has_ended_once |= has_ended(job.state);
  if (has_ended(job.state) && !ledger.launches.empty()) {
    facts.last_launch_before_end = ledger.launches.rbegin()->first;
  }
  facts.has_succeeded |= job.state == State::succeeded;
  facts.has_disappointed |=
      job.killed || job.stopped || counts.failed + counts.killed + counts.skipped > 0;
  if (job.options.max_failures && counts.failed >= *job.options.max_failures) {
    world_.count(Feature::max_failures, !std::exchange(facts.has_reached_max_failures, true));
  }
}

void Oracle::check_job(const MemoryStore::StoredJob& job) const {
  const jobtracker::JobRecord& record = job.record;
  const Ledger::Job& facts = ledger.jobs.at(record.id);
  const std::uint64_t id = raw(record.id);
  const TaskCounts& counts = record.counts;
  require(counts == recount(job) && counts.succeeded == facts.succeeded.size() &&
              counts.total == (record.growth
                                   ? facts.items.size()
                                   : jobtracker::TaskNumbering(facts.submitted->spec.array).size()),
          job_adds_up, "the counts of job {}", id);
  if (has_ended(record.state)) {
    require(counts.pending + counts.running == 0 && !record.is_growing() &&
                record.state == end_of(record),
            job_adds_up, "the end of job {}", id);
    require(record.ended >= record.started.value_or(job.definition->submitted),
            "no duration is negative", "that of job {}", id);
  }

  Counters difference = record.counters;
  for (const auto& [index, task] : job.tasks) {
    if (!task.accepted) continue;
    for (const auto& [name, value] : task.attempts.at(*task.accepted - 1).progress.counters) {
      difference[name] -= value;
    }
  }
  world_.count(Feature::counters, has_ended(record.state) && !difference.empty());
  require(std::ranges::all_of(difference, [](const auto& entry) { return entry.second == 0; }),
          job_adds_up, "the counters of job {}", id);

  const bool let_down = std::ranges::any_of(facts.parents, [&](const auto& parent) {
    // A kill that a retry undoes in the same transaction never shows in the store.
    const Ledger::Job& other = ledger.jobs.at(parent.first);
    return parent.second != DependencyKind::after_any &&
           (other.has_disappointed || other.kill_asked ||
            (other.forgotten && parent.first == job.definition->lines_from));
  });
  const bool lacks_map =
      facts.has_failed_map || (facts.kill_asked && job.definition->array.reducers > 0);
  require((facts.kill_asked || (counts.killed == 0 && !record.killed)) &&
              ((counts.skipped == 0 && record.stopped != State::skipped) || let_down || lacks_map ||
               facts.has_reached_max_failures),
          "no task is killed or skipped without cause", "one of job {} is", id);
}

void Oracle::check_dependencies(JobId job, jobtracker::TaskIndex index) {
  for (const auto& [id, kind] : ledger.jobs.at(job).parents) {
    const Ledger::Job& parent = ledger.jobs.at(id);
    world_.count(Feature::after, kind == DependencyKind::after);
    world_.count(Feature::after_any, kind == DependencyKind::after_any);
    world_.count(Feature::after_each, kind == DependencyKind::after_each);
    require(kind == DependencyKind::after       ? parent.has_succeeded
            : kind == DependencyKind::after_any ? parent.has_ended_once
                                                : parent.succeeded.contains(index),
            "no task starts before what it depends on", "{}[{}] starts before job {} allows",
            raw(job), index, raw(id));
  }
}

}  // namespace muster::sim
