/// Decodes records from rows, for the reader, the writer and the frozen store.
#pragma once

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "jobtracker/records/records.h"
#include "jobtracker/records/usage_records.h"
#include "jobtracker/store/sql/database.h"
#include "jobtracker/store/sql/record_codec.h"

namespace muster::jobtracker {

/// The singleton that changes with every commit.
struct Progress {
  std::uint64_t commits = 0;
  IssuedIds issued;
  std::vector<UsageRecord> recent_usage;  ///< Newer than their rows: see write/usage_rows.h.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(commits) & BOOST_NVP(issued) & BOOST_NVP(recent_usage);
  }
};

template <class Record>
Record decode(const Rows& rows, int column) {
  auto record = decode_record<Record>(rows.bytes(column));
  if (!record) throw rows.database().damaged("a record fails its checksum");
  return std::move(*record);
}

template <class Record>
std::optional<Record> singleton(Database& database, std::string_view name) {
  Rows rows = database.query("SELECT record FROM singletons WHERE name = $1", name);
  return rows.next() ? std::optional(decode<Record>(rows, 0)) : std::nullopt;
}

inline Progress read_progress(Database& database) {
  return singleton<Progress>(database, "progress").value_or(Progress{});
}

/// Of `jobs.ended`.
inline std::optional<std::int64_t> end_column(const JobRecord& job) {
  if (!has_ended(job.state) || !job.ended) return std::nullopt;
  return job.ended->time_since_epoch().count();
}

/// The key of a UsageMark's row.
inline std::int64_t hour_number(Timestamp time) {
  return std::chrono::floor<std::chrono::hours>(time.time_since_epoch()).count();
}

/// Gives a task, as its row has it, the attempts that are stored apart. Returns their bytes.
inline std::size_t add_earlier_attempts(Database& database, TaskRecord& task) {
  if (task.attempt_pages == 0) return 0;
  std::size_t bytes = 0;
  std::vector<AttemptRecord> earlier;
  for (Rows rows = database.query("SELECT record FROM earlier_attempts "
                                  "WHERE job = $1 AND place = $2 AND page < $3 ORDER BY page",
                                  task.job, task.index, task.attempt_pages);
       rows.next();) {
    bytes += rows.size();
    std::ranges::move(decode<std::vector<AttemptRecord>>(rows, 0), std::back_inserter(earlier));
  }
  if (earlier.size() != std::exchange(task.attempt_pages, 0) * attempts_per_page)
    throw database.damaged("a task's earlier attempts are missing");
  std::ranges::move(task.attempts, std::back_inserter(earlier));
  task.attempts = std::move(earlier);
  return bytes;
}

/// Appends the tasks of a row of their table, whose first column is its record. Returns how many
/// bytes it has read beside the row.
inline std::size_t append_tasks(const Rows& rows, std::vector<TaskRecord>& tasks,
                                TaskIndex from = 0) {
  std::size_t bytes = 0;
  for (TaskRecord& task : decode<std::vector<TaskRecord>>(rows, 0)) {
    if (task.index < from) continue;
    bytes += add_earlier_attempts(rows.database(), task);
    tasks.push_back(std::move(task));
  }
  return bytes;
}

}  // namespace muster::jobtracker
