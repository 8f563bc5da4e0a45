/// A Database that is one connection to an SQLite file.
#pragma once

#include <filesystem>
#include <unordered_map>

#include "jobtracker/store/sql/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace muster::jobtracker {

class SqliteDatabase final : public Database {
 public:
  enum class Mode : std::uint8_t {
    read_and_write,
    beside_writer,  ///< Only reads. A transaction sees one commit, and can delay a checkpoint.
    unchanging,     ///< Reads the file alone: it takes no lock, and ignores the write-ahead log.
  };

  explicit SqliteDatabase(std::filesystem::path path, Mode mode = Mode::read_and_write);

  void execute(const std::string& script) override;
  void transaction(const std::function<void()>& body) override;
  std::string name() const override { return path_; }

  /// A checkpoint folds the write-ahead log into the file.
  void checkpoint_when_due(bool enabled) const;
  /// Waits briefly for those who read the log. Returns whether all of it is in the file.
  bool checkpoint(bool truncates = false) const;
  void checkpoint_on_close(bool enabled) const;

  const std::filesystem::path& path() const { return path_; }
  sqlite3* handle() const { return handle_.get(); }

  /// Throws for SQLite's result `code`.
  [[noreturn]] void fail(int code) const;
  /// Also makes closing leave the files untouched, for whoever repairs them.
  DamageError damaged(std::string_view symptom) const override;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Rows rows_of(const char* sql, Values arguments) override;
  Rows page_of(const char* sql, Values arguments) override;
  std::int64_t changes_of(const char* sql, Values arguments) override;

  /// Compiles the statement at its first use.
  sqlite3_stmt* bind(const char* sql, Values arguments);

  std::filesystem::path path_;
  Mode mode_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<const char*, Statement> statements_;
};

}  // namespace muster::jobtracker
