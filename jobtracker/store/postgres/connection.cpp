#include "jobtracker/store/postgres/connection.h"

#include <cstdlib>
#include <unordered_map>

#include <fmt/core.h>

#include "common/os/random.h"
#include "jobtracker/store/postgres/session.h"

namespace muster::jobtracker {
namespace {

// Every statement is written for an index. Left to choose, the planner would keep the plan that it
// made while a table was small. The lock, {0}, is held by each session of one Connection in turn.
//
// A session that waits for a replica outlives its client, so those that were given up are ended:
// a jobtracker that is started again and again would use up the server's connections.
constexpr const char* session_setup = R"sql(
  SET search_path = muster;
  SET default_transaction_isolation = 'read committed';
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off;
  SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;
  SET client_min_messages = warning;
  SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND query_start < now() - interval '30 s'
      AND application_name LIKE 'muster%' AND usename = user AND datname = current_database();
  SELECT pg_terminate_backend(pid) FROM pg_locks
    WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = {0};
  SELECT pg_advisory_lock({0}))sql";

// A commit waits for the replica only if its transaction has written to the log. This does so
// without a table or a lock.
constexpr const char* write_for_replica = R"sql(
  SELECT pg_logical_emit_message(true, 'muster', '')
    WHERE current_setting('synchronous_standby_names') <> '')sql";

constexpr const char* first_page = R"sql(
  SELECT * FROM (
    SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before FROM ({}) AS wanted
  ) AS summed WHERE before < {})sql";

class ResultRows final : public Rows::Source {
 public:
  explicit ResultRows(PostgresSession::Result result) : result_(std::move(result)) {}

  bool next() override { return ++row_ < PQntuples(result_.get()); }

  /// Big-endian, of any width.
  std::int64_t integer(int column) const override {
    const std::string_view digits = bytes(column);
    std::uint64_t value = !digits.empty() && (digits[0] & 0x80) != 0 ? UINT64_MAX : 0;
    for (const unsigned char digit : digits) value = value << 8 | digit;
    return static_cast<std::int64_t>(value);
  }

  std::string_view bytes(int column) const override {
    return {PQgetvalue(result_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
  }

  std::size_t size() const override {
    std::size_t total = 0;
    for (int column = 0; column < PQnfields(result_.get()); ++column) total += bytes(column).size();
    return total;
  }

 private:
  PostgresSession::Result result_;
  int row_ = -1;
};

/// The rows of the cursor named `scan`, fetched a batch at a time.
class CursorRows final : public Rows::Source {
 public:
  explicit CursorRows(Database& database) : database_(database), batch_(fetch()) {}

  bool next() override { return batch_.next() || (batch_ = fetch()).next(); }
  std::int64_t integer(int column) const override { return batch_.number(column); }
  std::string_view bytes(int column) const override { return batch_.bytes(column); }
  std::size_t size() const override { return batch_.size(); }

 private:
  Rows fetch() { return database_.query("FETCH 100 FROM scan"); }

  Database& database_;
  Rows batch_;
};

class PostgresConnection final : public Database {
 public:
  PostgresConnection(std::string url, PostgresSettings settings)
      : url_(std::move(url)), settings_(std::move(settings)) {
    session();
  }

  // A cursor needs a transaction, so a scan cannot go on in a later session unnoticed.
  Rows scan(const char* sql) override {
    execute("CLOSE ALL");
    execute(fmt::format("DECLARE scan NO SCROLL CURSOR FOR {}", sql));
    return {*this, std::make_unique<CursorRows>(*this)};
  }

  void execute(const std::string& script) override {
    PostgresSession& open = session();
    open.finish();
    open.execute(script);
  }

  void transaction(const std::function<void()>& body) override {
    session().queue(settings_.only_reads ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN", {});
    in_transaction_ = true;
    try {
      if (settings_.epoch) run("SELECT check_epoch($1)", *settings_.epoch);
      body();
      if (settings_.only_reads) run(write_for_replica);
      run("COMMIT");
      session_->finish();
      in_transaction_ = false;
    } catch (...) {
      in_transaction_ = false;
      session_.reset();  // That rolls it back, with no wait for a server that may be gone.
      throw;
    }
  }

  std::string name() const override { return public_name_of(url_); }

  DamageError damaged(std::string_view symptom) const override {
    return DamageError(
        fmt::format("the store {} is damaged: {}. Start from a backup with `jobtracker "
                    "--restore FILE --store NEW`",
                    name(), symptom));
  }

 private:
  Rows rows_of(const char* sql, Values arguments) override {
    return {*this, std::make_unique<ResultRows>(result_of(sql, arguments))};
  }

  // A result arrives whole, so the server must end the page.
  Rows page_of(const char* sql, Values arguments) override {
    std::string& paged = paged_[sql];
    if (paged.empty()) paged = fmt::format(first_page, sql, page_bytes);
    return rows_of(paged.c_str(), arguments);
  }

  std::int64_t changes_of(const char* sql, Values arguments) override {
    return std::strtoll(PQcmdTuples(result_of(sql, arguments).get()), nullptr, 10);
  }

  void send(const char* sql, Values arguments) override {
    session().queue(sql, arguments);
    if (!in_transaction_) session_->finish();
  }

  PostgresSession::Result result_of(const char* sql, Values arguments) {
    PostgresSession& open = session();
    // Outside a transaction, all that is queued commits together, and so after the read.
    if (settings_.confirm_reads && !in_transaction_) open.queue(write_for_replica, {});
    open.queue(sql, arguments);
    return open.finish();
  }

  PostgresSession& session() {
    if (in_transaction_ || (session_ && session_->usable())) return *session_;
    session_.reset();
    auto fresh = std::make_unique<PostgresSession>(url_, settings_);
    fresh->execute(fmt::format(session_setup, lock_));
    // A successor ends only the sessions that write, and a frozen reader would hold up a migration.
    if (settings_.only_reads) fresh->execute("SET idle_in_transaction_session_timeout = '10s'");
    fresh->execute_for_replica(write_for_replica);
    session_ = std::move(fresh);
    return *session_;
  }

  std::string url_;
  PostgresSettings settings_;
  std::uint64_t lock_ = random_number() >> 1;
  std::unordered_map<const char*, std::string> paged_;  ///< What is sent for each page's SQL.
  std::unique_ptr<PostgresSession> session_;
  bool in_transaction_ = false;
};

}  // namespace

std::unique_ptr<Database> connect_postgres(const std::string& url, PostgresSettings settings) {
  return std::make_unique<PostgresConnection>(url, std::move(settings));
}

}  // namespace muster::jobtracker
