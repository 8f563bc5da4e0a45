#include "jobtracker/store/read/store_reader.h"

#include <algorithm>
#include <map>
#include <set>
#include <system_error>

#include <fmt/core.h>

#include "common/command/variables.h"
#include "jobtracker/store/blobs/output_files.h"
#include "jobtracker/store/sql/record_rows.h"

namespace muster::jobtracker {
namespace {

/// SQL's integers are signed.
std::uint64_t at_most(std::uint64_t bound) { return std::min<std::uint64_t>(bound, INT64_MAX); }

std::vector<TaskRecord> page_of_tasks(TaskIndex from, std::size_t limit, Rows rows) {
  std::vector<TaskRecord> page;
  for (std::size_t bytes = 0; page.size() < limit && bytes < Database::page_bytes && rows.next();) {
    bytes += append_tasks(rows, page, from);
  }
  page.resize(std::min(page.size(), limit));
  return page;
}

JobId job_id_in(const Rows& rows) { return rows.number<JobId>(0); }

DependencyRecord dependency_in(const Rows& rows) {
  return {rows.number<JobId>(0), rows.number<JobId>(1), rows.number<DependencyKind>(2)};
}

template <class Record>
Record record_in(const Rows& rows) {
  return decode<Record>(rows, 0);
}

StoredJob job_in(const Rows& rows) {
  return {decode<JobDefinition>(rows, 0), decode<JobRecord>(rows, 1)};
}

}  // namespace

std::optional<ClusterRecord> StoreReader::cluster() {
  return singleton<ClusterRecord>(database_, "cluster");
}

std::vector<UsageRecord> StoreReader::usage() {
  std::map<std::string, UsageRecord> by_user;
  for (const UsageRecord& record :
       database_.all(record_in<UsageRecord>, "SELECT record FROM user_usage")) {
    by_user[record.user] = record;
  }
  for (const UsageRecord& record : read_progress(database_).recent_usage)
    by_user[record.user] = record;
  std::vector<UsageRecord> records;
  records.reserve(by_user.size());
  for (auto& [user, record] : by_user) records.push_back(std::move(record));
  return records;
}

HeldTime StoreReader::held_until(const std::string& user, Timestamp time) {
  Rows rows = database_.query(
      "SELECT record FROM usage_marks WHERE \"user\" = $1 AND hour <= $2 ORDER BY hour DESC LIMIT "
      "1",
      user, hour_number(time));
  return rows.next() ? decode<UsageMark>(rows, 0).total : HeldTime{};
}

std::uint64_t StoreReader::bytes_stored_by(const std::string& user) {
  for (const UsageRecord& record : read_progress(database_).recent_usage) {
    if (record.user == user) return record.stored_bytes;
  }
  Rows rows = database_.query("SELECT record FROM user_usage WHERE \"user\" = $1", user);
  return rows.next() ? decode<UsageRecord>(rows, 0).stored_bytes : 0;
}

LoadedJob StoreReader::with_tasks(StoredJob job) {
  LoadedJob loaded{std::move(job.definition), std::move(job.record)};
  const JobRecord& record = loaded.record;
  const TaskCounts& counts = record.counts;
  const std::uint64_t open = counts.pending + counts.running - record.unstarted.size();
  const std::uint64_t unsuccessful = counts.failed + counts.killed + counts.skipped -
                                     record.killed_unstarted.size() -
                                     record.skipped_unstarted.size();
  if (open > 0) {
    Rows rows = database_.query(
        "SELECT record FROM tasks /*+INDEXED BY tasks_by_state*/ WHERE job = $1 AND "
        "state <> 2 AND state < 2 ORDER BY state, place",
        record.id);
    while (rows.next()) append_tasks(rows, loaded.open_tasks);
  }
  if (unsuccessful > 0) {
    Rows rows = database_.query(
        "SELECT place FROM tasks /*+INDEXED BY tasks_by_state*/ WHERE job = $1 AND state <> 2 AND "
        "state > 2 ORDER BY state, place",
        record.id);
    while (rows.next()) loaded.unsuccessful.insert(rows.number<TaskIndex>(0));
  }
  if (loaded.open_tasks.size() != open || loaded.unsuccessful.size() != unsuccessful) {
    throw database_.damaged(fmt::format("the tasks of job {} do not add up", raw(record.id)));
  }
  return loaded;
}

std::optional<LoadedJob> StoreReader::load_job(JobId id) {
  auto stored = job(id);
  return stored ? std::optional(with_tasks(std::move(*stored))) : std::nullopt;
}

Snapshot StoreReader::read_snapshot(const IssuedIds& issued) {
  Snapshot snapshot{.store = cluster().value().store, .issued = issued, .usage = usage()};
  snapshot.trackers =
      database_.all(record_in<TrackerRecord>, "SELECT record FROM trackers ORDER BY session");
  snapshot.uploads =
      database_.all(record_in<UploadRecord>, "SELECT record FROM uploads ORDER BY list");
  snapshot.jobs.reserve(
      *database_.number<std::size_t>("SELECT count(*) FROM jobs WHERE state < 2"));
  std::set<JobId> followed;
  for (Rows rows = database_.query(
           "SELECT d.record, j.record FROM jobs j /*+INDEXED BY jobs_by_state*/ "
           "CROSS JOIN job_definitions d WHERE d.id = j.id AND j.state < 2 ORDER BY j.state, j.id");
       rows.next();) {
    LoadedJob& job = snapshot.jobs.emplace_back(with_tasks(job_in(rows)));
    if (job.definition.has_dependencies) job.dependencies = dependencies_of(job.record.id);
    for (const DependencyRecord& edge : job.dependencies) {
      if (edge.kind == DependencyKind::after_each) followed.insert(edge.parent);
    }
  }
  for (const JobId id : followed) {
    auto parent = job(id);
    if (!parent) throw database_.damaged(fmt::format("job {} is missing", raw(id)));
    if (has_ended(parent->record.state)) snapshot.jobs.push_back(with_tasks(std::move(*parent)));
  }
  return snapshot;
}

std::vector<JobDefinition> StoreReader::jobs_with_key(const std::string& user,
                                                      const std::string& submit_key) {
  return database_.all(
      record_in<JobDefinition>,
      "SELECT record FROM job_definitions /*+INDEXED BY jobs_by_key*/ WHERE \"user\" = $1 "
      "AND submit_key = $2 ORDER BY id",
      user, submit_key);
}

std::vector<JobRecord> StoreReader::latest_jobs_named(const std::string& user,
                                                      const std::string& name, std::size_t limit) {
  return database_.all(record_in<JobRecord>,
                       "SELECT j.record FROM job_definitions d /*+INDEXED BY jobs_by_name*/ "
                       "CROSS JOIN jobs j WHERE d.id = j.id AND d.\"user\" = $1 AND d.name = $2 "
                       "ORDER BY d.id DESC LIMIT $3",
                       user, name, limit);
}

std::vector<DependencyRecord> StoreReader::dependencies_of(JobId child) {
  return database_.all(
      dependency_in,
      "SELECT child, parent, kind FROM dependencies WHERE child = $1 ORDER BY parent, kind", child);
}

std::vector<DependencyRecord> StoreReader::dependents_of(JobId parent) {
  return database_.all(
      dependency_in,
      "SELECT child, parent, kind FROM dependencies WHERE parent = $1 ORDER BY child, kind",
      parent);
}

Program StoreReader::program(JobId job) {
  Rows rows = database_.query(
      "SELECT p.record, p.shared_env, e.record FROM programs p "
      "LEFT JOIN shared_envs e ON e.id = p.shared_env WHERE p.job = $1",
      job);
  if (!rows.next()) throw database_.damaged(fmt::format("job {} has no program", raw(job)));
  auto program = decode<Program>(rows, 0);
  if (rows.number(1) == 0) return program;

  auto shared = decode<std::vector<std::string>>(rows, 2);
  std::set<std::string_view> own;
  for (const std::string& entry : program.env) own.insert(variable_name(entry));
  std::erase_if(shared,
                [&own](const std::string& entry) { return own.contains(variable_name(entry)); });
  program.env.insert(program.env.begin(), shared.begin(), shared.end());
  return program;
}

Program StoreReader::own_program(JobId job) {
  Rows rows = database_.query("SELECT record FROM programs WHERE job = $1", job);
  if (!rows.next()) throw database_.damaged(fmt::format("job {} has no program", raw(job)));
  return decode<Program>(rows, 0);
}

ItemBatch StoreReader::items_around(ItemListId list, TaskIndex index) {
  Rows rows = database_.query(
      "SELECT first, record FROM items WHERE list = $1 AND first <= $2 ORDER BY first DESC LIMIT 1",
      list, index);
  if (rows.next()) {
    ItemBatch batch{list, rows.number<TaskIndex>(0), decode<std::vector<Item>>(rows, 1)};
    if (index - batch.first < batch.items.size()) return batch;
  }
  throw database_.damaged(fmt::format("item {} of list {} is missing", index + 1, raw(list)));
}

std::optional<AddRecord> StoreReader::add_with_key(JobId job, const std::string& key) {
  Rows rows = database_.query("SELECT record FROM adds WHERE job = $1 AND add_key = $2", job, key);
  return rows.next() ? std::optional(decode<AddRecord>(rows, 0)) : std::nullopt;
}

std::string StoreReader::read_stdout(JobId job, LaunchId launch, std::uint64_t offset,
                                     std::uint64_t limit) {
  // One bad file must not count as a bad store, which would stop the jobtracker.
  try {
    return outputs_->read({job, launch, Stream::out}, offset, limit);
  } catch (const DamageError& error) {
    throw Refusal(errors::damaged, error.what());
  } catch (const std::system_error& error) {
    throw Refusal(errors::damaged, error.what());
  }
}

std::vector<TaskRecord> StoreReader::tasks(JobId job, TaskIndex from, std::size_t limit,
                                           std::optional<State> state) {
  if (!state || *state == State::succeeded) {
    return page_of_tasks(
        from, limit,
        database_.page(
            "SELECT record, length(record) AS size FROM tasks "
            "WHERE job = $1 AND place >= $2 AND ($3 IS NULL OR state = $3) ORDER BY place LIMIT $4",
            job, from, state, at_most(limit)));
  }
  return page_of_tasks(
      from, limit,
      database_.page(
          "SELECT record, length(record) AS size FROM tasks /*+INDEXED BY tasks_by_state*/ "
          "WHERE job = $1 AND state <> 2 AND state = $2 AND place >= $3 ORDER BY place LIMIT $4",
          job, state, from, at_most(limit)));
}

std::vector<TaskRecord> StoreReader::tasks_by_end(JobId job, std::uint64_t after,
                                                  std::size_t limit) {
  // SQLite starts at the first lower bound that it is given. The other only allows the index.
  return page_of_tasks(
      0, limit,
      database_.page(
          "SELECT record, length(record) AS size FROM tasks /*+INDEXED BY tasks_by_end*/ "
          "WHERE job = $1 AND end_order > $2 AND end_order > 0 ORDER BY end_order LIMIT $3",
          job, after, at_most(limit)));
}

std::vector<TaskIndex> StoreReader::task_indices(JobId job, State state, TaskIndex from,
                                                 std::size_t limit) {
  Rows rows = database_.query(
      "SELECT place, neighbours FROM tasks /*+INDEXED BY tasks_by_state*/ "
      "WHERE job = $1 AND state <> 2 AND state = $2 AND place >= $3 ORDER BY place LIMIT $4",
      job, state, from, at_most(limit));
  std::vector<TaskIndex> indices;
  while (rows.next()) {
    const auto last = rows.number<TaskIndex>(0);
    for (TaskIndex index = std::max(from, last - rows.number<TaskIndex>(1));
         index <= last && indices.size() < limit; ++index) {
      indices.push_back(index);
    }
  }
  return indices;
}

std::vector<DependencyRecord> StoreReader::dependencies_around(JobId job, std::size_t limit) {
  return database_.all(
      dependency_in,
      "SELECT * FROM (SELECT child, parent, kind FROM dependencies WHERE child = $1 "
      "ORDER BY parent, kind LIMIT $2) AS parents UNION ALL "
      "SELECT * FROM (SELECT child, parent, kind FROM dependencies WHERE parent = $1 "
      "ORDER BY child, kind LIMIT $2) AS children",
      job, at_most(limit));
}

std::optional<StoredJob> StoreReader::job(JobId id) {
  Rows rows = database_.query(
      "SELECT d.record, j.record FROM jobs j JOIN job_definitions d USING (id) WHERE id = $1", id);
  return rows.next() ? std::optional(job_in(rows)) : std::nullopt;
}

std::vector<StoredJob> StoreReader::jobs(JobId from, std::size_t limit,
                                         std::optional<State> state) {
  Rows rows = database_.page(
      state ? "SELECT d.record, j.record AS rest, length(d.record) + length(j.record) AS size "
              "FROM jobs j CROSS JOIN job_definitions d "
              "WHERE d.id = j.id AND j.id <= $1 AND j.state = $2 ORDER BY j.id DESC LIMIT $3"
            : "SELECT d.record, j.record AS rest, length(d.record) + length(j.record) AS size "
              "FROM jobs j CROSS JOIN job_definitions d "
              "WHERE d.id = j.id AND j.id <= $1 ORDER BY j.id DESC LIMIT $3",
      at_most(raw(from)), state, at_most(limit));
  std::vector<StoredJob> page;
  while (rows.next()) page.push_back(job_in(rows));
  return page;
}

JobId StoreReader::newest_job_id() {
  return database_.number<JobId>("SELECT max(id) FROM jobs").value();
}

std::vector<JobName> StoreReader::job_names(JobId first, JobId last) {
  const auto read = [](const Rows& rows) {
    return JobName{job_id_in(rows), std::string(rows.bytes(1)), std::string(rows.bytes(2))};
  };
  return database_.all(
      read, "SELECT id, name, \"user\" FROM job_definitions WHERE id BETWEEN $1 AND $2 ORDER BY id",
      first, last);
}

std::vector<StoredJob> StoreReader::jobs_by_end(Timestamp since, JobId from, std::size_t limit) {
  Rows rows = database_.page(
      "SELECT d.record, j.record AS rest, length(d.record) + length(j.record) AS size "
      "FROM jobs j /*+INDEXED BY jobs_by_end*/ CROSS JOIN job_definitions d "
      "WHERE d.id = j.id AND (j.ended, j.id) >= ($1, $2) AND j.ended IS NOT NULL "
      "ORDER BY j.ended, j.id LIMIT $3",
      since.time_since_epoch().count(), at_most(raw(from)), at_most(limit));
  std::vector<StoredJob> page;
  while (rows.next()) page.push_back(job_in(rows));
  return page;
}

std::vector<StoredJob> StoreReader::jobs_after(JobId after, std::size_t limit) {
  Rows rows = database_.page(
      "SELECT d.record, j.record AS rest, length(d.record) + length(j.record) AS size "
      "FROM jobs j CROSS JOIN job_definitions d "
      "WHERE d.id = j.id AND j.id > $1 ORDER BY j.id LIMIT $2",
      after, at_most(limit));
  std::vector<StoredJob> page;
  while (rows.next()) page.push_back(job_in(rows));
  return page;
}

std::optional<JobId> StoreReader::newest_job(const std::string& user, const std::string& name) {
  if (name.empty()) {
    return database_.number<JobId>(
        "SELECT id FROM job_definitions WHERE \"user\" = $1 ORDER BY id DESC LIMIT 1", user);
  }
  return database_.number<JobId>(
      "SELECT id FROM job_definitions WHERE \"user\" = $1 AND name = $2 ORDER BY id DESC LIMIT 1",
      user, name);
}

// No index has both name and state. A rare name is looked up by name, however many jobs are open; a
// common name by state, however many jobs of that name have ended.
std::vector<JobId> StoreReader::unfinished_jobs_named(const std::string& user,
                                                      const std::string& name) {
  const auto is_common = database_.number(
      "SELECT id FROM job_definitions WHERE \"user\" = $1 AND name = $2 ORDER BY id "
      "LIMIT 1 OFFSET 1000",
      user, name);
  return database_.all(
      job_id_in,
      is_common ? "SELECT j.id FROM jobs j /*+INDEXED BY jobs_by_state*/ "
                  "CROSS JOIN job_definitions d /*+INDEXED BY jobs_by_name*/ WHERE d.id = j.id AND "
                  "d.\"user\" = $1 AND d.name = $2 AND j.state < 2 ORDER BY j.id"
                : "SELECT d.id FROM job_definitions d /*+INDEXED BY jobs_by_name*/ "
                  "CROSS JOIN jobs j WHERE d.id = j.id AND "
                  "d.\"user\" = $1 AND d.name = $2 AND j.state < 2 ORDER BY d.id",
      user, name);
}

std::vector<JobId> StoreReader::jobs_named(const std::string& user, const std::string& name,
                                           JobId from) {
  return database_.all(job_id_in,
                       "SELECT id FROM job_definitions /*+INDEXED BY jobs_by_name*/ "
                       "WHERE \"user\" = $1 AND name = $2 AND id >= $3 ORDER BY id",
                       user, name, from);
}

}  // namespace muster::jobtracker
