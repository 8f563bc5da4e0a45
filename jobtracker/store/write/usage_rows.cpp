#include "jobtracker/store/write/usage_rows.h"

#include <algorithm>
#include <map>
#include <utility>

#include "jobtracker/records/stored_bytes.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_recent_users = 16;

void write_usage_row(Database& database, const UsageRecord& record) {
  database.run(
      "INSERT INTO user_usage VALUES ($1, $2) "
      "ON CONFLICT (\"user\") DO UPDATE SET record = excluded.record",
      record.user, encode_record(record));
}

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
        for (const TaskRecord& task : tasks) {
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

void write_usage(Database& database, Progress& progress, const UsageRecord& record) {
  std::vector<UsageRecord>& recent = progress.recent_usage;
  std::erase_if(recent, [&](const UsageRecord& older) { return older.user == record.user; });
  recent.push_back(record);
  if (recent.size() <= most_recent_users) return;
  write_usage_row(database, recent.front());
  recent.erase(recent.begin());
}

void write_usage_mark(Database& database, const UsageMark& mark) {
  database.run(
      "INSERT INTO usage_marks VALUES ($1, $2, $3) "
      "ON CONFLICT (\"user\", hour) DO UPDATE SET record = excluded.record",
      mark.user, hour_number(mark.time), encode_record(mark));
}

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

}  // namespace muster::jobtracker
