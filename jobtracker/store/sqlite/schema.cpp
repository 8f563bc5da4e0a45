#include "jobtracker/store/sqlite/schema.h"

#include <array>

#include <fmt/core.h>
#include <sqlite3.h>

#include "jobtracker/store/sqlite/page_checksums.h"
#include "jobtracker/store/write/version_1_rows.h"

namespace muster::jobtracker {
namespace {

constexpr std::int64_t application_id = 0x4d757374;  // "Must"

// Each `record` is a struct of records/records.h or cluster_record.h in the binary archive, and
// then its CRC-32. The other columns repeat what queries need. States are numbered as in `enum
// State`.
// ../postgres/schema.cpp has the same tables.
void create_tables(Database& database) {
  database.execute(R"sql(
    CREATE TABLE singletons (name BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;

    CREATE TABLE job_definitions (
      id INTEGER PRIMARY KEY, user BLOB NOT NULL, name BLOB NOT NULL, submit_key BLOB,
      record BLOB NOT NULL);
    CREATE INDEX jobs_by_user ON job_definitions (user);
    CREATE INDEX jobs_by_name ON job_definitions (user, name);
    CREATE INDEX jobs_by_key ON job_definitions (user, submit_key) WHERE submit_key IS NOT NULL;

    CREATE TABLE jobs (id INTEGER PRIMARY KEY, state INTEGER NOT NULL, record BLOB NOT NULL);
    CREATE INDEX jobs_by_state ON jobs (state);

    CREATE TABLE programs (job INTEGER PRIMARY KEY, shared_env INTEGER, record BLOB NOT NULL);
    CREATE INDEX programs_by_env ON programs (shared_env) WHERE shared_env IS NOT NULL;
    CREATE TABLE shared_envs (id INTEGER PRIMARY KEY, record BLOB NOT NULL);

    CREATE TABLE dependencies (
      child INTEGER, parent INTEGER, kind INTEGER, PRIMARY KEY (child, parent, kind)) WITHOUT ROWID;
    CREATE INDEX dependencies_by_parent ON dependencies (parent);

    -- A row may hold several tasks: see task_rows.h. Most succeed in silence, and are in none of
    -- the partial indexes. WITHOUT ROWID, such large rows would make the tree deep.
    CREATE TABLE tasks (
      job INTEGER, place INTEGER, neighbours INTEGER NOT NULL, state INTEGER NOT NULL,
      end_order INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (job, place));
    CREATE INDEX tasks_by_state ON tasks (job, state, place, neighbours) WHERE state <> 2;
    CREATE INDEX tasks_launched ON tasks (job) WHERE state = 0 AND neighbours > 0;
    CREATE INDEX tasks_by_end ON tasks (job, end_order) WHERE end_order > 0;

    CREATE TABLE items (
      list INTEGER NOT NULL, first INTEGER NOT NULL, record BLOB NOT NULL, UNIQUE (list, first));
    CREATE TABLE uploads (list INTEGER PRIMARY KEY, record BLOB NOT NULL);

    -- A shipped file is used by a job's program or by an item list; the other column is 0.
    CREATE TABLE file_users (
      job INTEGER, item_list INTEGER, sha256 BLOB, PRIMARY KEY (job, item_list, sha256))
      WITHOUT ROWID;
    CREATE INDEX users_by_file ON file_users (sha256);

    CREATE TABLE trackers (session INTEGER PRIMARY KEY, record BLOB NOT NULL);
    CREATE TABLE trash (id INTEGER PRIMARY KEY, job INTEGER NOT NULL, item_list INTEGER NOT NULL);
  )sql");
}

/// Sets what cannot be changed once the file has a table.
void choose_layout(SqliteDatabase& database) {
  database.execute(fmt::format("PRAGMA page_size = {}", store_page_bytes));
  int unused_bytes = page_checksum_bytes;
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_RESERVE_BYTES, &unused_bytes);
  database.execute("PRAGMA auto_vacuum = INCREMENTAL");
}

/// An older jobtracker would also drop the records' new fields, and miss the outputs that have
/// checksums.
void to_version_2(Database& database) {
  database.execute(R"sql(
    -- The users who have sent all of a shipped file, and so may name it.
    CREATE TABLE file_owners (sha256 BLOB, user BLOB, PRIMARY KEY (sha256, user)) WITHOUT ROWID;
    INSERT INTO file_owners
      SELECT DISTINCT f.sha256, d.user FROM file_users f JOIN job_definitions d ON d.id = f.job;
    -- The latest users' records are in the singleton "progress": see usage_rows.h.
    CREATE TABLE user_usage (user BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE usage_marks (
      user BLOB, hour INTEGER, record BLOB NOT NULL, PRIMARY KEY (user, hour)) WITHOUT ROWID;
    CREATE TABLE adds (
      job INTEGER, add_key BLOB, record BLOB NOT NULL, PRIMARY KEY (job, add_key)) WITHOUT ROWID;
    -- Of tasks that have many: see task_rows.h.
    CREATE TABLE earlier_attempts (
      job INTEGER, place INTEGER, page INTEGER, record BLOB NOT NULL,
      PRIMARY KEY (job, place, page));
    ALTER TABLE jobs ADD COLUMN ended INTEGER;
    CREATE INDEX jobs_by_end ON jobs (ended, id) WHERE ended IS NOT NULL;
  )sql");
  count_stored_bytes(database);
  copy_ends_of_jobs(database);
}

constexpr std::array<Migration, 2> released_migrations{create_tables, to_version_2};

}  // namespace

std::span<const Migration> store_migrations() { return released_migrations; }

void open_schema(SqliteDatabase& database, std::span<const Migration> migrations) {
  // A store that is refused keeps its write-ahead log as it is, and is not left with a new one.
  database.checkpoint_on_close(!std::filesystem::exists(database.path().string() + "-wal"));
  database.execute("PRAGMA synchronous = FULL");

  const auto version = database.number<std::size_t>("PRAGMA user_version").value();
  const bool is_new = !database.number("SELECT 1 FROM sqlite_schema");
  if (!is_new && database.number("PRAGMA application_id") != application_id) {
    throw database.damaged("it is not a store of Muster");
  }
  require_known_version(database, version, migrations);

  if (is_new) choose_layout(database);
  database.execute(R"sql(
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 8388608;
    PRAGMA cache_size = -4096;
    PRAGMA temp_store = MEMORY;
    PRAGMA secure_delete = OFF;
    PRAGMA cell_size_check = ON)sql");
  database.transaction([&] {
    if (version == migrations.size()) return;
    for (const Migration migrate : migrations.subspan(version)) migrate(database);
    database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                 application_id, migrations.size()));
  });
}

}  // namespace muster::jobtracker
