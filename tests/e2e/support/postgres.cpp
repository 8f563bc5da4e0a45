#include "tests/e2e/support/postgres.h"

#include <csignal>

#include <fmt/core.h>

namespace muster::e2e {

Postgres::Postgres(const Postgres* primary) {
  const Result copy = run({.words = {"pg_basebackup", "--dbname", primary->url(), "--pgdata",
                                     folder_ / "data", "--write-recovery-conf", "--checkpoint=fast",
                                     "--create-slot", "--slot=replica", "--no-sync"}});
  if (copy.status != 0) throw std::runtime_error("pg_basebackup: " + copy.err);
  start();
  primary->sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
  primary->sql("SELECT pg_reload_conf()");
  wait_until("the replica is synchronous",
             [&] { return primary->sql("SELECT sync_state FROM pg_stat_replication") == "sync"; });
}

Postgres::~Postgres() {
  if (!server_->running()) return;
  signal(SIGCONT);
  crash();
}

std::string Postgres::url(const std::string& database, const std::string& user) const {
  return fmt::format("postgresql://{}@/{}?host={}&port=5432", user, database,
                     folder_.path().string());
}

std::string Postgres::add_database(const std::string& name) const {
  sql("CREATE DATABASE " + name);
  return url(name);
}

std::string Postgres::sql(const std::string& command, const std::string& database) const {
  Result result = run({.words = {"psql", "-XAtq", "-c", command, url(database)},
                       .env = {{"PGOPTIONS", "-c search_path=muster"}}});
  if (result.status != 0) throw std::runtime_error(command + ": " + result.err);
  if (result.out.ends_with('\n')) result.out.pop_back();
  return result.out;
}

int Postgres::for_waiting_commits(const std::string& function) const {
  return std::stoi(sql(fmt::format(
      "SELECT count({}(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'", function)));
}

// No test crashes the machine, and what is written outlives a crash of the server without a sync.
void Postgres::start() {
  server_.emplace(
      Command{.words = {MUSTER_POSTGRES_SCRIPT, folder_.path(), MUSTER_POSTGRES_TEMPLATE, "-c",
                        "fsync=off", "-c", "wal_retrieve_retry_interval=100ms"}});
  wait_until("PostgreSQL serves", [this] {
    if (!server_->running()) throw std::runtime_error("PostgreSQL has ended: " + server_->err());
    return server_->err().find("ready to accept") != std::string::npos;
  });
}

void Postgres::stop() { server_->stop(SIGINT); }

void Postgres::crash() { server_->stop(SIGQUIT); }

void Postgres::signal(int number) {
  server_->signal(number);
  for (const pid_t pid : descendants(server_->pid())) send_signal(pid, number);
}

}  // namespace muster::e2e
