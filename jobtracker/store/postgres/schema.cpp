#include "jobtracker/store/postgres/schema.h"

#include <array>

#include "jobtracker/store/postgres/epoch.h"
#include "jobtracker/store/postgres/postgres_blobs.h"
#include "jobtracker/store/write/version_1_rows.h"

namespace muster::jobtracker {
namespace {

// As in ../sqlite/schema.cpp, which explains them. Here an index does not end with the primary key
// unless it says so.
constexpr const char* record_tables = R"sql(
  CREATE TABLE singletons (name bytea PRIMARY KEY, record bytea NOT NULL);

  CREATE TABLE job_definitions (
    id bigint PRIMARY KEY, "user" bytea NOT NULL, name bytea NOT NULL, submit_key bytea,
    record bytea NOT NULL);
  CREATE INDEX jobs_by_user ON job_definitions ("user", id);
  CREATE INDEX jobs_by_name ON job_definitions ("user", name, id);
  CREATE INDEX jobs_by_key ON job_definitions ("user", submit_key, id) WHERE submit_key IS NOT NULL;

  CREATE TABLE jobs (id bigint PRIMARY KEY, state bigint NOT NULL, record bytea NOT NULL);
  CREATE INDEX jobs_by_state ON jobs (state, id);

  CREATE TABLE programs (job bigint PRIMARY KEY, shared_env bigint, record bytea NOT NULL);
  CREATE INDEX programs_by_env ON programs (shared_env) WHERE shared_env IS NOT NULL;
  CREATE TABLE shared_envs (id bigint PRIMARY KEY, record bytea NOT NULL);

  CREATE TABLE dependencies (
    child bigint, parent bigint, kind bigint, PRIMARY KEY (child, parent, kind));
  CREATE INDEX dependencies_by_parent ON dependencies (parent, child, kind);

  CREATE TABLE tasks (
    job bigint, place bigint, neighbours bigint NOT NULL, state bigint NOT NULL,
    end_order bigint NOT NULL, record bytea NOT NULL, PRIMARY KEY (job, place));
  CREATE INDEX tasks_by_state ON tasks (job, state, place, neighbours) WHERE state <> 2;
  CREATE INDEX tasks_launched ON tasks (job) WHERE state = 0 AND neighbours > 0;
  CREATE INDEX tasks_by_end ON tasks (job, end_order) WHERE end_order > 0;

  CREATE TABLE items (list bigint, first bigint, record bytea NOT NULL, PRIMARY KEY (list, first));
  CREATE TABLE uploads (list bigint PRIMARY KEY, record bytea NOT NULL);

  CREATE TABLE file_users (
    job bigint, item_list bigint, sha256 bytea, PRIMARY KEY (job, item_list, sha256));
  CREATE INDEX users_by_file ON file_users (sha256);

  CREATE TABLE trackers (session bigint PRIMARY KEY, record bytea NOT NULL);
  CREATE TABLE trash (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, job bigint NOT NULL,
    item_list bigint NOT NULL);
)sql";

void create_postgres_tables(Database& database) {
  database.execute(record_tables);
  database.execute(blob_tables);
  database.execute(postgres::lease_schema);
}

/// An older jobtracker would also drop the records' new fields, and miss the outputs that have
/// checksums.
void postgres_to_version_2(Database& database) {
  database.execute(R"sql(
    CREATE TABLE file_owners (sha256 bytea, "user" bytea, PRIMARY KEY (sha256, "user"));
    INSERT INTO file_owners
      SELECT DISTINCT f.sha256, d."user" FROM file_users f JOIN job_definitions d ON d.id = f.job;
    CREATE TABLE user_usage ("user" bytea PRIMARY KEY, record bytea NOT NULL);
    CREATE TABLE usage_marks (
      "user" bytea, hour bigint, record bytea NOT NULL, PRIMARY KEY ("user", hour));
    CREATE TABLE adds (
      job bigint, add_key bytea, record bytea NOT NULL, PRIMARY KEY (job, add_key));
    CREATE TABLE earlier_attempts (
      job bigint, place bigint, page bigint, record bytea NOT NULL, PRIMARY KEY (job, place, page));
    ALTER TABLE jobs ADD COLUMN ended bigint;
    CREATE INDEX jobs_by_end ON jobs (ended, id) WHERE ended IS NOT NULL;
  )sql");
  count_stored_bytes(database);
  copy_ends_of_jobs(database);
}

constexpr std::array<Migration, 2> released_postgres_migrations{create_postgres_tables,
                                                                postgres_to_version_2};

}  // namespace

std::span<const Migration> postgres_migrations() { return released_postgres_migrations; }

void open_postgres_schema(Database& database, std::span<const Migration> migrations) {
  database.transaction([&] {
    // One jobtracker at a time, and one that is stopped here does not hold up the others for long.
    database.execute(R"sql(
      SET LOCAL idle_in_transaction_session_timeout = '10s';
      SELECT pg_advisory_xact_lock(hashtext('muster'), hashtext('schema')))sql");
    // Not IF NOT EXISTS, which needs the right to make a schema even where there is one.
    if (!database.number("SELECT 1 FROM pg_namespace WHERE nspname = 'muster'")) {
      database.execute("CREATE SCHEMA muster");
    }
    database.execute("CREATE TABLE IF NOT EXISTS versions (version bigint PRIMARY KEY)");
    auto version = database.number<std::size_t>("SELECT max(version) FROM versions").value();
    require_known_version(database, version, migrations);
    for (const Migration migrate : migrations.subspan(version)) {
      migrate(database);
      database.run("INSERT INTO versions VALUES ($1)", ++version);
    }
  });
}

}  // namespace muster::jobtracker
