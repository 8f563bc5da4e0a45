#include "jobtracker/store/postgres/postgres_store.h"

namespace muster::jobtracker {
namespace {

/// Within an epoch only this connection writes the records, so its reads need no confirmation.
PostgresSettings for_records(PostgresSettings settings) {
  if (settings.epoch) settings.confirm_reads = false;
  return settings;
}

}  // namespace

PostgresStore::PostgresStore(const std::string& url, const PostgresSettings& settings)
    : Store(connect_postgres(url, for_records(settings))),
      url_(url),
      settings_(for_records(settings)) {}

std::unique_ptr<Database> PostgresStore::open_beside() {
  PostgresSettings settings = settings_;
  settings.epoch.reset();
  settings.only_reads = true;
  return connect_postgres(url_, std::move(settings));
}

std::shared_ptr<Database> PostgresStore::open_unchanging() {
  std::shared_ptr<Database> view = connect_postgres(url_, settings_);
  // The first query, not BEGIN, fixes what the transaction sees.
  view->execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SELECT");
  return view;
}

}  // namespace muster::jobtracker
