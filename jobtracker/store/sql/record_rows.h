/// Decodes records from rows, for the reader, the writer and the frozen store.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>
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

/// Appends the tasks of a row of their table, whose first column is its record.
inline void append_tasks(const Rows& rows, std::vector<TaskRecord>& tasks, TaskIndex from = 0) {
  for (TaskRecord& task : decode<std::vector<TaskRecord>>(rows, 0)) {
    if (task.index >= from) tasks.push_back(std::move(task));
  }
}

}  // namespace muster::jobtracker
