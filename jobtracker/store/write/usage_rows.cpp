#include "jobtracker/store/write/usage_rows.h"

#include <algorithm>

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_recent_users = 16;

}  // namespace

void write_usage_row(Database& database, const UsageRecord& record) {
  database.run(
      "INSERT INTO user_usage VALUES ($1, $2) "
      "ON CONFLICT (\"user\") DO UPDATE SET record = excluded.record",
      record.user, encode_record(record));
}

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

}  // namespace muster::jobtracker
