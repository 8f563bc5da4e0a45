/// The embedded store: one SQLite file in the jobtracker's folder, which needs no set-up.
///
/// SQLite treats a damaged or missing write-ahead log as one that a crash cut short, and silently
/// goes back to an earlier commit. The commit mark detects that: a small file with the number of
/// commits. It is written after each commit and never synced, so it may lag behind an undamaged
/// store but is never ahead of it.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "common/os/file_io.h"
#include "jobtracker/base/file_names.h"
#include "jobtracker/store/sqlite/schema.h"
#include "jobtracker/store/write/store.h"

namespace muster::jobtracker {

/// Replaces each of the store's files by a copy, so that a process that still has them open can do
/// no harm. Throws std::system_error.
void replace_store_with_copy(const std::filesystem::path& folder);

class SqliteStore final : public Store {
 public:
  /// Makes the store if there is none, and holds it locked until it is destroyed.
  ///
  /// `fence` returns only if the folder is still this process's, and throws std::system_error if it
  /// cannot tell. It is called after each commit, before anyone hears of that, and before closing.
  explicit SqliteStore(
      const std::filesystem::path& folder,
      std::span<const Migration> migrations = store_migrations(),
      std::function<void()> fence = [] {});
  ~SqliteStore() override;

  std::unique_ptr<Database> open_beside() override;

 private:
  void counted_transaction(const std::function<void(Progress&)>& body) override;
  std::shared_ptr<Database> open_unchanging() override;
  bool give_back_space(std::uint64_t bytes_to_keep) override;
  void require_marked_commits(std::uint64_t commits) const;
  /// Ignores errors, after which the mark only lags.
  void write_mark(std::uint64_t commits);

  SqliteDatabase& file_ = static_cast<SqliteDatabase&>(database());
  std::filesystem::path mark_path_;
  Descriptor mark_;  ///< Opened by the first write, so that a refused store gets no mark.
  std::function<void()> fence_;
  std::weak_ptr<void> frozen_;  ///< Alive while a frozen view reads the file.
};

}  // namespace muster::jobtracker
