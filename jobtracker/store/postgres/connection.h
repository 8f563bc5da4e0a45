/// A Database that is one connection to PostgreSQL, 14 or later, in the schema `muster`.
///
/// A transaction that only uses `run` is one round trip. No call waits for ever. After a failure
/// the next call outside a transaction connects again, and first ends the old session, so that a
/// commit whose outcome was unknown cannot happen later.
///
/// Where the server has a synchronous replica, no call returns what the replica may lack. The
/// server itself does not see to that: a commit whose wait for the replica is cut short, by a
/// cancel, the end of its session or a crash, becomes visible all the same. But the replica gets
/// the log in order, so when it confirms a commit, it has all that was visible before.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "jobtracker/store/postgres/epoch.h"
#include "jobtracker/store/sql/database.h"

namespace muster::jobtracker {

/// Its message names the database, and never holds the password.
class PostgresError : public StoreError {
 public:
  explicit PostgresError(const std::string& message, std::string sqlstate = {},
                         Cause cause = Cause::other)
      : StoreError(cause, message), sqlstate_(std::move(sqlstate)) {}

  /// The server's five characters. Empty if no connection could be made, or it was lost or silent.
  const std::string& sqlstate() const { return sqlstate_; }

 private:
  std::string sqlstate_;
};

struct PostgresSettings {
  /// How long the server may be silent in a call. Connecting has this long too, but at least 2 s
  /// and at most 10 s for each host, unless the URL has a `connect_timeout`.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  /// What `pg_stat_activity` shows, whatever the URL says.
  std::string application_name = "muster";
  /// With one, every transaction begins with the fence, and fails if there is a newer leader.
  std::optional<postgres::Epoch> epoch;
  /// With a synchronous replica, each read ends in a commit for it to confirm. A connection that
  /// reads only what no other writes can do without, since each session begins with such a commit.
  bool confirm_reads = true;
  /// With this, a transaction sees one commit throughout, and is confirmed as a whole.
  bool only_reads = false;
  /// Whether to stop waiting for the server before `timeout`. Any thread may call it.
  std::function<bool()> give_up = [] { return false; };
};

/// Throws PostgresError; or UsageError for a malformed URL, and in a build without libpq.
std::unique_ptr<Database> connect_postgres(const std::string& url, PostgresSettings settings = {});

}  // namespace muster::jobtracker
