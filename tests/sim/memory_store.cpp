#include "tests/sim/memory_store.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

namespace muster::sim {

using namespace jobtracker;

namespace {

/// Far smaller than SQLite's, so that small tests cross their borders.
constexpr std::size_t items_per_page = 8;
constexpr std::size_t tasks_per_page = 16;

LoadedJob loaded_from(const MemoryStore::StoredJob& job) {
  LoadedJob loaded{*job.definition, job.record};
  for (const auto& [index, task] : job.tasks) {
    if (!has_ended(task.state)) {
      loaded.open_tasks.push_back(task);
    } else if (task.state != State::succeeded) {
      loaded.unsuccessful.insert(index);
    }
  }
  const JobRecord& record = job.record;
  const TaskCounts& counts = record.counts;
  if (loaded.open_tasks.size() + record.unstarted.size() != counts.pending + counts.running ||
      loaded.unsuccessful.size() + record.killed_unstarted.size() +
              record.skipped_unstarted.size() !=
          counts.failed + counts.killed + counts.skipped) {
    throw std::logic_error(fmt::format("the tasks of job {} do not add up", raw(record.id)));
  }
  return loaded;
}

std::string_view variable_of(std::string_view entry) { return entry.substr(0, entry.find('=')); }

}  // namespace

MemoryStore MemoryStore::restored_as(StoreId id) const {
  MemoryStore restored = *this;
  restored.id_ = id;
  return restored;
}

void MemoryStore::write_items(const Changes& changes) {
  if (changes.items.empty() && changes.moved_items.empty()) return;
  std::vector<ItemBatch> batches = changes.items;
  for (const auto& [from, to, first] : changes.moved_items) {
    batches.push_back({to, first, std::move(items_.at(from))});
    items_.erase(from);
  }
  std::ranges::stable_sort(batches, {}, &ItemBatch::first);
  for (const ItemBatch& batch : batches) {
    std::vector<Item>& items = items_[batch.list];
    if (batch.first != items.size()) {
      throw std::logic_error(fmt::format("list {} has a gap or an overlap", raw(batch.list)));
    }
    items.insert(items.end(), batch.items.begin(), batch.items.end());
  }
}

void MemoryStore::commit(const Changes& changes) {
  if (changes.issued) issued_ = *changes.issued;
  write_items(changes);
  for (const UploadRecord& upload : changes.uploads) uploads_[upload.list] = upload;
  for (const ItemListId list : changes.claimed_uploads) uploads_.erase(list);
  for (const ItemListId list : changes.abandoned_uploads) {
    uploads_.erase(list);
    items_.erase(list);
  }
  for (const auto& env : changes.shared_envs) shared_envs_[env.id] = {env.entries};
  for (const AddedJob& job : changes.added_jobs) add(job);
  for (const JobRecord& job : changes.jobs) stored(job.id).record = job;
  for (const TaskRecord& task : changes.tasks) stored(task.job).tasks[task.index] = whole(task);
  for (const AddRecord& add : changes.adds) stored(add.job).adds[add.key] = add;
  for (const ForgottenJob& job : changes.forgotten_jobs) forget(job);
  for (const SessionId session : changes.removed_trackers) trackers_.erase(session);
  for (const TrackerRecord& tracker : changes.trackers) trackers_[tracker.session] = tracker;
  for (const UsageRecord& usage : changes.usage) usage_[usage.user] = usage;
  usage_marks_.insert(usage_marks_.end(), changes.usage_marks.begin(), changes.usage_marks.end());
}

TaskRecord MemoryStore::whole(TaskRecord changed) const {
  const auto count = std::exchange(changed.attempt_pages, 0) * jobtracker::attempts_per_page;
  if (count == 0) return changed;
  const auto& earlier = jobs_.at(changed.job).tasks.at(changed.index).attempts;
  if (count >= earlier.size()) throw std::logic_error("a commit leaves out what is not stored");
  changed.attempts.insert(changed.attempts.begin(), earlier.begin(),
                          earlier.begin() + static_cast<std::ptrdiff_t>(count));
  return changed;
}

void MemoryStore::carry_out(const Round& round) {
  commit(round.changes);
  for (const auto& read : round.reads) read(*this);
}

void MemoryStore::add(const AddedJob& job) {
  const JobDefinition& definition = *job.definition;
  const JobId id = definition.id;
  if (!jobs_.emplace(id, StoredJob{job.definition, job.program, job.shared_env}).second) {
    throw std::logic_error(fmt::format("job {} was added twice", raw(id)));
  }
  if (job.shared_env != JobId{}) ++shared_envs_.at(job.shared_env).users;
  if (!definition.submit_key.empty()) {
    jobs_by_key_[{definition.user, definition.submit_key}].insert(id);
  }
  for (const auto& [child, parent, kind] : job.dependencies) {
    parents_[child].emplace(parent, kind);
    children_[parent].emplace(child, kind);
  }
}

void MemoryStore::forget(const ForgottenJob& job) {
  const StoredJob& gone = stored(job.id);
  if (gone.shared_env != JobId{} && --shared_envs_.at(gone.shared_env).users == 0) {
    shared_envs_.erase(gone.shared_env);
  }
  jobs_by_key_[{gone.definition->user, gone.definition->submit_key}].erase(job.id);
  items_.erase(job.item_list);
  jobs_.erase(job.id);

  const auto cut = [this](const DependencyRecord& edge) {
    parents_[edge.child].erase({edge.parent, edge.kind});
    children_[edge.parent].erase({edge.child, edge.kind});
  };
  std::ranges::for_each(dependencies_of(job.id), cut);
  for (const DependencyRecord& edge : dependents_of(job.id)) {
    const bool is_met = job.succeeded != (edge.kind == DependencyKind::after_failure);
    if (is_met || edge.kind == DependencyKind::after_any) cut(edge);
  }
}

MemoryStore::StoredJob& MemoryStore::stored(JobId job) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) throw std::logic_error(fmt::format("job {} is not stored", raw(job)));
  return found->second;
}

Snapshot MemoryStore::snapshot() const {
  Snapshot snapshot{.store = id_, .issued = issued_};
  std::set<JobId> followed;
  for (const auto& [id, job] : jobs_) {
    if (has_ended(job.record.state)) continue;
    LoadedJob& loaded = snapshot.jobs.emplace_back(loaded_from(job));
    loaded.dependencies = edges_from(id);
    for (const DependencyRecord& edge : loaded.dependencies) {
      if (edge.kind == DependencyKind::after_each) followed.insert(edge.parent);
    }
  }
  for (const JobId id : followed) {
    const auto parent = jobs_.find(id);
    if (parent == jobs_.end()) throw std::logic_error(fmt::format("job {} is missing", raw(id)));
    if (has_ended(parent->second.record.state)) {
      snapshot.jobs.push_back(loaded_from(parent->second));
    }
  }
  for (const auto& [session, tracker] : trackers_) snapshot.trackers.push_back(tracker);
  for (const auto& [list, upload] : uploads_) snapshot.uploads.push_back(upload);
  std::map<std::string, std::uint64_t> stored_by;
  for (const auto& [id, job] : jobs_) stored_by[job.definition->user] += job.record.stored_bytes;
  for (const auto& [user, usage] : usage_) {
    if (usage.stored_bytes != stored_by[user]) {
      throw std::logic_error(fmt::format("the stored bytes of {} do not add up", user));
    }
    snapshot.usage.push_back(usage);
  }
  return snapshot;
}

std::size_t MemoryStore::orphans() const {
  std::set<ItemListId> lists;
  for (const auto& [id, job] : jobs_) lists.insert(job.definition->item_list);
  std::size_t count = 0;
  for (const auto& [list, items] : items_)
    count += !lists.contains(list) && !uploads_.contains(list);
  for (const auto& [id, env] : shared_envs_) count += env.users == 0;
  for (const auto& [child, edges] : parents_) count += jobs_.contains(child) ? 0 : edges.size();
  return count;
}

std::optional<jobtracker::StoredJob> MemoryStore::job(JobId id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return std::nullopt;
  return jobtracker::StoredJob{*found->second.definition, found->second.record};
}

std::vector<jobtracker::StoredJob> MemoryStore::jobs_after(JobId after, std::size_t limit) {
  std::vector<jobtracker::StoredJob> page;
  for (auto next = jobs_.upper_bound(after); next != jobs_.end() && page.size() < limit; ++next) {
    page.push_back({*next->second.definition, next->second.record});
  }
  return page;
}

std::optional<LoadedJob> MemoryStore::load_job(JobId job) {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? std::nullopt : std::optional(loaded_from(found->second));
}

std::vector<JobDefinition> MemoryStore::jobs_with_key(const std::string& user,
                                                      const std::string& submit_key) {
  std::vector<JobDefinition> found;
  for (const JobId id : jobs_by_key_[{user, submit_key}]) found.push_back(*stored(id).definition);
  return found;
}

std::vector<jobtracker::JobRecord> MemoryStore::latest_jobs_named(const std::string& user,
                                                                  const std::string& name,
                                                                  std::size_t limit) {
  std::vector<jobtracker::JobRecord> found;
  for (auto next = jobs_.rbegin(); next != jobs_.rend() && found.size() < limit; ++next) {
    const StoredJob& job = next->second;
    if (job.definition->user == user && job.definition->name == name) found.push_back(job.record);
  }
  return found;
}

std::vector<DependencyRecord> MemoryStore::edges_from(JobId child) const {
  std::vector<DependencyRecord> edges;
  if (const auto found = parents_.find(child); found != parents_.end()) {
    for (const auto& [parent, kind] : found->second) edges.push_back({child, parent, kind});
  }
  return edges;
}

std::vector<DependencyRecord> MemoryStore::dependencies_of(JobId child) {
  return edges_from(child);
}

std::vector<DependencyRecord> MemoryStore::dependents_of(JobId parent) {
  std::vector<DependencyRecord> edges;
  for (const auto& [child, kind] : children_[parent]) edges.push_back({child, parent, kind});
  return edges;
}

Program MemoryStore::program(JobId job) {
  const StoredJob& found = stored(job);
  Program program = found.program;
  if (found.shared_env == JobId{}) return program;

  std::vector<std::string> shared = shared_envs_.at(found.shared_env).entries;
  for (const std::string& own : program.env) {
    std::erase_if(shared,
                  [&](const auto& entry) { return variable_of(entry) == variable_of(own); });
  }
  program.env.insert(program.env.begin(), shared.begin(), shared.end());
  return program;
}

ItemBatch MemoryStore::items_around(ItemListId list, TaskIndex index) {
  const auto found = items_.find(list);
  if (found == items_.end() || index >= found->second.size()) {
    throw std::logic_error(fmt::format("item {} of list {} is missing", index + 1, raw(list)));
  }
  ItemBatch page{list, index - index % items_per_page};
  const TaskIndex end = std::min<TaskIndex>(page.first + items_per_page, found->second.size());
  for (TaskIndex place = page.first; place < end; ++place)
    page.items.push_back(found->second[place]);
  return page;
}

std::vector<Item> MemoryStore::items_of(ItemListId list) const {
  return items_.contains(list) ? items_.at(list) : std::vector<Item>{};
}

std::optional<AddRecord> MemoryStore::add_with_key(JobId job, const std::string& key) {
  const auto& adds = stored(job).adds;
  return adds.contains(key) ? std::optional(adds.at(key)) : std::nullopt;
}

std::string MemoryStore::read_stdout(JobId /*job*/, LaunchId launch, std::uint64_t offset,
                                     std::uint64_t limit) {
  return outputs.contains(launch) ? outputs.at(launch).substr(offset, limit) : "";
}

std::vector<TaskRecord> MemoryStore::tasks(JobId job, TaskIndex from, std::size_t limit,
                                           std::optional<State> state) {
  std::vector<TaskRecord> page;
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return page;
  const auto& records = found->second.tasks;
  for (auto next = records.lower_bound(from);
       next != records.end() && page.size() < std::min(limit, tasks_per_page); ++next) {
    if (!state || next->second.state == *state) page.push_back(next->second);
  }
  return page;
}

}  // namespace muster::sim
