#include "jobtracker/core/jobs/job_table.h"

#include <algorithm>

namespace muster::jobtracker {

const Job* JobTable::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() || found->second.forgotten() ? nullptr : &found->second;
}

const Job& JobTable::load(LoadedJob loaded) {
  const JobId id = loaded.record.id;
  Job& job = jobs_.try_emplace(id, std::move(loaded), changed_).first->second;
  choose_lane(job);
  if (job.ended()) {
    may_unload_.push_back(id);
  } else {
    await_begin(job);
    notify(&JobObserver::on_opened, job);
  }
  return job;
}

const Job& JobTable::add(JobDefinition definition, JobRecord record) {
  if (!definition.submit_key.empty()) {
    unsaved_keys_[{definition.user, definition.submit_key}].push_back(record.id);
  }
  const Job& job = load({std::move(definition), std::move(record)});
  own(job).edit();
  return job;
}

std::vector<JobId> JobTable::unsaved_with_key(const std::string& user,
                                              const std::string& key) const {
  const auto found = unsaved_keys_.find({user, key});
  return found == unsaved_keys_.end() ? std::vector<JobId>{} : found->second;
}

void JobTable::with_jobs(const std::vector<JobId>& ids, std::function<void()> then) {
  if (std::ranges::all_of(ids, [this](JobId id) { return jobs_.contains(id); })) return then();
  prefetch(ids);
  context_.journal.after_commit(std::move(then));
}

void JobTable::unpin(const Job& job) {
  --own(job).pins;
  may_unload_.push_back(job.id());
}

void JobTable::apply(const Job& job, JobEvent event) {
  const bool had_ended = job.ended();
  own(job).apply(event, context_.now.wall);
  if (job.ended() == had_ended) return;
  await_begin(own(job));
  notify(had_ended ? &JobObserver::on_opened : &JobObserver::on_ended, job);
}

/// It looks again each minute, since the wall clock may be set, or run on while the machine sleeps.
void JobTable::await_begin(Job& job) {
  const std::optional<Timestamp> begin = job.options().begin;
  if (job.ended() || !begin) return;
  const Duration left = std::min<Duration>(*begin - context_.now.wall, std::chrono::minutes{1});
  job.edit_open().until_begin =
      left <= Duration{}
          ? nullptr
          : context_.timers.start(context_.now.instant + left, [this, &job] { await_begin(job); });
}

void JobTable::set_options(const Job& job, JobOptions options, bool priority_by_admin) {
  if (options.resources != job.options().resources || options.all_cpus != job.options().all_cpus)
    keep_earlier_needs(own(job));
  JobRecord& record = own(job).edit();
  record.options = std::move(options);
  record.priority_by_admin = priority_by_admin;
  const Shape before = job.lane->shape;
  choose_lane(own(job));
  if (job.lane->shape.key() != before.key()) trackers_.forget_program(job.id());
  await_begin(own(job));
}

void JobTable::update_owner(const Job& job) {
  if (job.lane->shape.owner == context_.users.owner_of(job.definition->user)) return;
  choose_lane(own(job));
  recall_unstarted(job);
}

void JobTable::revisit(const Job& job) {
  if (!job.ended()) own(job).edit_open();
}

void JobTable::set_histories(const Job& job, std::vector<TrackerHistoryRecord> histories) {
  if (histories != job.record().trackers) own(job).edit().trackers = std::move(histories);
}

void JobTable::set_parent_ends(const Job& job, std::vector<ParentEnd> ends) {
  if (ends != job.record().parent_ends) own(job).edit().parent_ends = std::move(ends);
}

void JobTable::note_output_discarded(const Job& job) {
  own(job).edit().output_released_up_to = LaunchId{context_.journal.issued().launch};
}

void JobTable::process_changes() {
  for (; !changed_.unprocessed.empty(); changed_.unprocessed.pop_front()) {
    Job& job = *changed_.unprocessed.front();
    job.mark_processed();
    notify(&JobObserver::on_changed, job);
    if (!job.ended() && !job.is_retrying() && job.open_tasks() == 0 && !job.expects_more())
      apply(job, JobEvent::end);
  }
}

void JobTable::save() {
  for (Job* job : std::exchange(changed_.unsaved, {})) {
    job->save(context_.journal.changes());
    notify(&JobObserver::on_saved, *job);
    if (job->ended()) may_unload_.push_back(job->id());
  }
  unsaved_keys_.clear();
  read_wanted_jobs();
}

// No job leaves memory before the round's steps have run, so what is here now need not be read; and
// one that is not here now cannot change before then.
void JobTable::read_wanted_jobs() {
  may_unload_.insert(may_unload_.end(), wanted_.begin(), wanted_.end());
  std::erase_if(wanted_, [this](JobId id) { return jobs_.contains(id); });
  if (wanted_.empty()) return;
  const auto read = [ids = std::exchange(wanted_, {})](RecordReader& reader) {
    std::vector<LoadedJob> found;
    for (const JobId id : ids) {
      if (auto job = reader.load_job(id)) found.push_back(std::move(*job));
    }
    return found;
  };
  const auto load_all = [this](std::vector<LoadedJob> found) {
    for (LoadedJob& job : found) load(std::move(job));
  };
  context_.journal.read(read, load_all, /*before_other_steps=*/true);
}

void JobTable::unload_after_commit() {
  context_.journal.after_commit([this, ids = std::exchange(may_unload_, {})] {
    for (const JobId id : ids) {
      const auto found = jobs_.find(id);
      if (found == jobs_.end()) continue;
      if (const Job& job = found->second; !job.ended() || !job.is_saved() || job.pins > 0) continue;
      notify(&JobObserver::on_unloaded, id);
      jobs_.erase(found);
    }
  });
}

}  // namespace muster::jobtracker
