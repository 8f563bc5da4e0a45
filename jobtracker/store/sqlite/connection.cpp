#include "jobtracker/store/sqlite/connection.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <sqlite3.h>

#include "jobtracker/store/sqlite/page_checksums.h"

namespace muster::jobtracker {
namespace {

constexpr int pages_between_checkpoints = 1000;
/// Long enough for a jobtracker that was just stopped or killed to drop its lock.
constexpr int lock_wait_milliseconds = 1500;

std::string file_uri(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const unsigned char byte : path.native()) uri += fmt::format("%{:02x}", byte);
  return uri;
}

/// SQLite reads `$2` as a name and not a position, so it becomes `?2`. Hints are uncommented.
std::string in_sqlite_dialect(std::string sql) {
  std::ranges::replace(sql, '$', '?');
  for (std::size_t hint = sql.find("/*+"); hint != std::string::npos; hint = sql.find("/*+")) {
    sql.erase(sql.find("*/", hint), 2).erase(hint, 3);
  }
  return sql;
}

/// Waits for the listings that began before the last commit, or the log would only grow while
/// listings go on. SQLite's own wait can miss the gap between two, so each try starts afresh.
int empty_log(sqlite3* handle, int mode) {
  sqlite3_busy_timeout(handle, 0);
  int code = SQLITE_BUSY;
  for (int waited = 0; code == SQLITE_BUSY && waited < lock_wait_milliseconds; ++waited) {
    if (waited > 0) sqlite3_sleep(1);
    code = sqlite3_wal_checkpoint_v2(handle, "main", mode, nullptr, nullptr);
  }
  sqlite3_busy_timeout(handle, lock_wait_milliseconds);
  return code;
}

class StatementRows final : public Rows::Source {
 public:
  /// The rows of a page end as Database::page() says.
  StatementRows(const SqliteDatabase& database, sqlite3_stmt* statement, bool is_page = false)
      : database_(database), statement_(statement), is_page_(is_page) {}
  StatementRows(const StatementRows&) = delete;
  ~StatementRows() override { sqlite3_reset(statement_); }

  bool next() override {
    if (page_bytes_ >= Database::page_bytes) return false;
    const int code = sqlite3_step(statement_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) database_.fail(code);
    if (is_page_ && code == SQLITE_ROW)
      page_bytes_ += integer(sqlite3_column_count(statement_) - 1);
    return code == SQLITE_ROW;
  }

  std::int64_t integer(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }

  std::string_view bytes(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

  std::size_t size() const override {
    std::size_t total = 0;
    for (int column = 0; column < sqlite3_column_count(statement_); ++column) {
      if (sqlite3_column_type(statement_, column) == SQLITE_BLOB) total += bytes(column).size();
    }
    return total;
  }

 private:
  const SqliteDatabase& database_;
  sqlite3_stmt* statement_;
  bool is_page_;
  std::int64_t page_bytes_ = 0;
};

}  // namespace

SqliteDatabase::SqliteDatabase(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), mode_(mode), handle_(nullptr, sqlite3_close) {
  const std::string uri =
      file_uri(path_) + (mode == Mode::unchanging ? "?mode=ro&immutable=1" : "");
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(uri.c_str(), &handle, flags, page_checking_vfs());
  handle_.reset(handle);
  if (code != SQLITE_OK) fail(code);
  sqlite3_busy_timeout(handle, lock_wait_milliseconds);
  if (mode != Mode::beside_writer) return;
  checkpoint_on_close(false);
  execute("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON");
}

void SqliteDatabase::execute(const std::string& script) {
  const int code = sqlite3_exec(handle(), script.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) fail(code);
}

void SqliteDatabase::checkpoint_when_due(bool enabled) const {
  const auto after_commit = [](void* /*nothing*/, sqlite3* handle, const char* /*name*/,
                               int pages) {
    if (pages >= pages_between_checkpoints) empty_log(handle, SQLITE_CHECKPOINT_RESTART);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle(), enabled ? +after_commit : nullptr, nullptr);
}

bool SqliteDatabase::checkpoint(bool truncates) const {
  const int code =
      empty_log(handle(), truncates ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART);
  if (code != SQLITE_OK && code != SQLITE_BUSY) fail(code);
  return code == SQLITE_OK;
}

void SqliteDatabase::checkpoint_on_close(bool enabled) const {
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

sqlite3_stmt* SqliteDatabase::bind(const char* sql, Values arguments) {
  Statement& cached = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  sqlite3_stmt* statement = cached.get();
  if (statement == nullptr) {
    const int code = sqlite3_prepare_v3(handle(), in_sqlite_dialect(sql).c_str(), -1,
                                        SQLITE_PREPARE_PERSISTENT, &statement, nullptr);
    if (code != SQLITE_OK) fail(code);
    cached.reset(statement);
  }
  for (int place = 1; const SqlValue& value : arguments) {
    const int code = value.is_null    ? sqlite3_bind_null(statement, place)
                     : value.is_bytes ? sqlite3_bind_blob64(statement, place, value.bytes.data(),
                                                            value.bytes.size(), SQLITE_TRANSIENT)
                                      : sqlite3_bind_int64(statement, place, value.number);
    if (code != SQLITE_OK) fail(code);
    ++place;
  }
  return statement;
}

Rows SqliteDatabase::rows_of(const char* sql, Values arguments) {
  return {*this, std::make_unique<StatementRows>(*this, bind(sql, arguments))};
}

Rows SqliteDatabase::page_of(const char* sql, Values arguments) {
  return {*this, std::make_unique<StatementRows>(*this, bind(sql, arguments), /*is_page=*/true)};
}

std::int64_t SqliteDatabase::changes_of(const char* sql, Values arguments) {
  for (StatementRows rows(*this, bind(sql, arguments)); rows.next();) {
  }
  return sqlite3_changes(handle());
}

void SqliteDatabase::transaction(const std::function<void()>& body) {
  run(mode_ == Mode::read_and_write ? "BEGIN IMMEDIATE" : "BEGIN");
  try {
    body();
    run("COMMIT");
  } catch (...) {
    // Some failures have rolled back already, and then this one fails harmlessly.
    sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

DamageError SqliteDatabase::damaged(std::string_view symptom) const {
  checkpoint_on_close(false);
  return DamageError(
      fmt::format("the store {} is damaged: {}. Start from a backup with `jobtracker --restore "
                  "FILE --dir NEW`, or move the folder aside to start empty",
                  path_.string(), symptom));
}

void SqliteDatabase::fail(int code) const {
  // Not sqlite3_system_errno(), which a COMMIT that fails leaves as it was.
  const int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? errno : 0;
  const std::string what = handle() != nullptr ? sqlite3_errmsg(handle()) : sqlite3_errstr(code);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw damaged(what);
  if (code == SQLITE_BUSY) {
    throw StoreError(StoreError::Cause::other,
                     fmt::format("the store {} is in use by another jobtracker; stop that one with "
                                 "`jobclient admin shutdown`, or choose another --dir",
                                 path_.string()));
  }
  const bool full = code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw StoreError(full ? StoreError::Cause::full : StoreError::Cause::other,
                   fmt::format("the store {} failed: {}", path_.string(),
                               cause == 0 ? what : std::generic_category().message(cause)));
}

}  // namespace muster::jobtracker
