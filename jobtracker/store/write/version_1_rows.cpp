#include "jobtracker/store/write/version_1_rows.h"

#include <map>
#include <utility>
#include <vector>

#include "jobtracker/records/stored_bytes.h"
#include "jobtracker/store/write/usage_rows.h"

namespace muster::jobtracker {
namespace {

/// Calls `visit(key, record)` for a whole table, a page at a time. `sql` selects a record and two
/// keys, for the rows whose keys come after ($1, $2); a table with one key has 0 as its second. A
/// damaged record is passed over, so that it does not keep the store from opening.
template <class Record, class Visit>
void visit_table(Database& database, const char* sql, Visit visit) {
  std::pair<std::int64_t, std::int64_t> last{-1, -1};
  for (bool more = true; std::exchange(more, false);) {
    for (Rows rows = database.page(sql, last.first, last.second); rows.next(); more = true) {
      last = {rows.number(1), rows.number(2)};
      if (const auto record = decode_record<Record>(rows.bytes(0))) visit(last.first, *record);
    }
  }
}

std::map<JobId, std::uint64_t> bytes_of_programs_and_tasks(Database& database) {
  std::map<JobId, std::uint64_t> bytes;
  visit_table<Program>(
      database,
      "SELECT record, job, 0 AS place, length(record) AS size FROM programs "
      "WHERE job > $1 AND $2 < 1 ORDER BY job LIMIT 1000",
      [&](std::int64_t job, const Program& program) { bytes[JobId(job)] = stored_bytes(program); });
  visit_table<std::vector<TaskRecord>>(
      database,
      "SELECT record, job, place, length(record) AS size FROM tasks "
      "WHERE (job, place) > ($1, $2) ORDER BY job, place LIMIT 1000",
      [&](std::int64_t job, const std::vector<TaskRecord>& tasks) {
        std::uint64_t& sum = bytes[JobId(job)];
        for (TaskRecord task : tasks) {
          add_earlier_attempts(database, task);
          for (const AttemptRecord& attempt : task.attempts) sum += stored_bytes(attempt.result);
        }
      });
  return bytes;
}

std::map<ItemListId, std::uint64_t> bytes_of_item_lists(Database& database) {
  std::map<ItemListId, std::uint64_t> bytes;
  ItemBytes counter;
  visit_table<std::vector<Item>>(database,
                                 "SELECT record, list, first, length(record) AS size FROM items "
                                 "WHERE (list, first) > ($1, $2) ORDER BY list, first LIMIT 1000",
                                 [&](std::int64_t list, const std::vector<Item>& items) {
                                   if (!bytes.contains(ItemListId(list))) counter = {};
                                   bytes[ItemListId(list)] += counter.add(items);
                                 });
  return bytes;
}

}  // namespace

void count_stored_bytes(Database& database) {
  auto of_job = bytes_of_programs_and_tasks(database);
  auto of_list = bytes_of_item_lists(database);
  std::map<std::string, std::uint64_t> of_user;
  visit_table<JobDefinition>(
      database,
      "SELECT record, id, 0 AS place, length(record) AS size FROM job_definitions "
      "WHERE id > $1 AND $2 < 1 ORDER BY id LIMIT 1000",
      [&](std::int64_t /*id*/, const JobDefinition& job) {
        of_user[job.user] += of_job[job.id] += of_list[job.item_list];
      });

  const auto record_of = [&](JobId job) {
    Rows rows = database.query("SELECT record FROM jobs WHERE id = $1", job);
    return rows.next() ? decode_record<JobRecord>(rows.bytes(0)) : std::nullopt;
  };
  for (const auto& [job, bytes] : of_job) {
    auto record = bytes > 0 ? record_of(job) : std::nullopt;
    if (!record) continue;
    record->stored_bytes = bytes;
    database.run("UPDATE jobs SET record = $2 WHERE id = $1", job, encode_record(*record));
  }
  for (const auto& [user, bytes] : of_user) write_usage_row(database, {user, bytes});
}

void copy_ends_of_jobs(Database& database) {
  std::vector<std::pair<JobId, std::optional<std::int64_t>>> ends;
  visit_table<JobRecord>(database,
                         "SELECT record, id, 0 AS place, length(record) AS size FROM jobs "
                         "WHERE id > $1 AND $2 < 1 ORDER BY id LIMIT 1000",
                         [&](std::int64_t id, const JobRecord& job) {
                           ends.emplace_back(JobId(id), end_column(job));
                         });
  for (const auto& [job, end] : ends)
    database.run("UPDATE jobs SET ended = $2 WHERE id = $1", job, end);
}

}  // namespace muster::jobtracker
