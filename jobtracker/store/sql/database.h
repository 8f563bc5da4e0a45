/// What SQLite and PostgreSQL have in common, so that the store's SQL is written once. One thread
/// at a time uses a Database. Every failure is a StoreError.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "jobtracker/base/store_error.h"

namespace muster::jobtracker {

class Database;

/// An argument of a statement: 64 bits or any bytes (`bigint` and `bytea` to PostgreSQL).
struct SqlValue {
  template <class T>
  explicit SqlValue(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      number = static_cast<std::int64_t>(value);
    } else {
      is_bytes = true;
      // To both libraries a null pointer would mean NULL.
      if (!std::string_view(value).empty()) bytes = value;
    }
  }
  template <class T>
  explicit SqlValue(const std::optional<T>& value)
      : SqlValue(value ? SqlValue(*value) : null<T>()) {}

  bool is_bytes = false;
  bool is_null = false;
  std::int64_t number = 0;
  std::string_view bytes = "";  // NOLINT(readability-redundant-string-init): must not be null.

 private:
  template <class T>
  static SqlValue null() {
    SqlValue typed(T{});
    typed.is_null = true;
    return typed;
  }
};

/// The rows of a statement. Only one Rows of the same SQL may be alive at a time.
class Rows {
 public:
  class Source {
   public:
    virtual ~Source() = default;
    virtual bool next() = 0;
    virtual std::int64_t integer(int column) const = 0;
    virtual std::string_view bytes(int column) const = 0;
    virtual std::size_t size() const = 0;
  };

  Rows(Database& database, std::unique_ptr<Source> source)
      : database_(&database), source_(std::move(source)) {}

  /// Moves to the next row, or returns false.
  bool next() { return source_->next(); }

  /// NULL reads as 0, and a boolean as 0 or 1.
  template <class T = std::int64_t>
  T number(int column) const {
    return static_cast<T>(source_->integer(column));
  }
  /// Valid until the next row.
  std::string_view bytes(int column) const { return source_->bytes(column); }
  /// About as many bytes as the row has.
  std::size_t size() const { return source_->size(); }

  Database& database() const { return *database_; }

 private:
  Database* database_;
  std::unique_ptr<Source> source_;
};

/// `sql` is always a literal: it is compiled once, and found again by its address. Its arguments,
/// `$1` and so on, are numbers, enums, strings and optionals of those. SQLite alone reads what
/// stands in a comment that opens with a plus sign.
class Database {
 public:
  static constexpr std::int64_t page_bytes = 2 << 20;

  virtual ~Database() = default;

  template <class... Arguments>
  Rows query(const char* sql, const Arguments&... arguments) {
    return rows_of(sql, values(arguments...));
  }

  /// The first rows: up to the one with which their last column, `size`, adds up to `page_bytes`.
  template <class... Arguments>
  Rows page(const char* sql, const Arguments&... arguments) {
    return page_of(sql, values(arguments...));
  }

  /// For more rows than memory should hold, one scan at a time, and only on an unchanging view.
  virtual Rows scan(const char* sql) { return query(sql); }

  /// The first column of the first row, if there is one.
  template <class T = std::int64_t, class... Arguments>
  std::optional<T> number(const char* sql, const Arguments&... arguments) {
    Rows rows = query(sql, arguments...);
    return rows.next() ? std::optional(rows.number<T>(0)) : std::nullopt;
  }

  /// `read(rows)` for each row.
  template <class Read, class... Arguments>
  auto all(Read read, const char* sql, const Arguments&... arguments) {
    std::vector<std::invoke_result_t<Read, const Rows&>> results;
    for (Rows rows = query(sql, arguments...); rows.next();) results.push_back(read(rows));
    return results;
  }

  /// Returns how many rows it changed.
  template <class... Arguments>
  std::int64_t change(const char* sql, const Arguments&... arguments) {
    return changes_of(sql, values(arguments...));
  }

  /// For a statement whose result does not matter. In a transaction it need not be waited for, so
  /// its failure may be thrown by a later call.
  template <class... Arguments>
  void run(const char* sql, const Arguments&... arguments) {
    send(sql, values(arguments...));
  }

  /// Any number of statements, without arguments.
  virtual void execute(const std::string& script) = 0;

  /// Commits what `body` does, or none of it.
  virtual void transaction(const std::function<void()>& body) = 0;

  /// For messages: a path, or a URL without its password.
  virtual std::string name() const = 0;
  /// The error to throw for contents that cannot be right.
  virtual DamageError damaged(std::string_view symptom) const = 0;

 protected:
  using Values = std::span<const SqlValue>;

  virtual Rows rows_of(const char* sql, Values arguments) = 0;
  virtual Rows page_of(const char* sql, Values arguments) = 0;
  virtual std::int64_t changes_of(const char* sql, Values arguments) = 0;
  virtual void send(const char* sql, Values arguments) { changes_of(sql, arguments); }

 private:
  template <class... Arguments>
  static std::array<SqlValue, sizeof...(Arguments)> values(const Arguments&... arguments) {
    return {SqlValue(arguments)...};
  }
};

/// Takes a store from one version to the next, inside a transaction. The first of a list makes
/// version 1 out of nothing; so a release's version is their number. A released step never changes.
using Migration = void (*)(Database&);

/// Throws if a store of this version is too new for these migrations.
void require_known_version(const Database& database, std::size_t version,
                           std::span<const Migration> migrations);

}  // namespace muster::jobtracker
