// What is particular to the SQLite store: its versions, and damage to its files.
#include "jobtracker/store/sqlite/sqlite_store.h"

#include <fstream>
#include <map>
#include <thread>

#include <gmock/gmock.h>

#include "jobtracker/backup/restore.h"
#include "tests/e2e/support/process.h"
#include "tests/jobtracker/store/frozen.h"
#include "tests/jobtracker/store/sample.h"
#include "tests/jobtracker/store/store_contract.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::unique_ptr<Store> open_sqlite(const fs::path& folder) {
  return std::make_unique<SqliteStore>(folder);
}

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(open_sqlite));

class SqliteFiles : public testing::Test {
 protected:
  /// An empty folder. Its name needs escaping in a URI.
  fs::path folder(const std::string& name) const {
    fs::path path = scratch / (name + " %41?#");
    fs::remove_all(path);
    make_private_folder(path);
    return path;
  }

  /// Of a store that is open, this is what a crash would leave.
  fs::path copy_of(const fs::path& source, const std::string& name = "copy") const {
    fs::path copy = folder(name);
    fs::copy(source, copy);
    return copy;
  }

  static std::map<std::string, std::string> files_in(const fs::path& path) {
    std::map<std::string, std::string> files;
    for (const fs::path& file : fs::directory_iterator(path)) {
      files[file.filename()] = read_file(file);
    }
    return files;
  }

  static std::vector<Migration> next_release(Migration step) {
    std::vector steps(store_migrations().begin(), store_migrations().end());
    steps.push_back(step);
    return steps;
  }

  const e2e::Scratch scratch;
  const fs::path newest = frozen_folder(frozen_versions().back());
};

using StoreVersions = SqliteFiles;

void rename_ana(Database& database) {
  database.execute("CREATE TABLE migrated (once)");
  database.run("UPDATE job_definitions SET user = ? WHERE user = ?", "anna", "ana");
}

// So a new table must join the sample, and with it the frozen store and the backup.
TEST_F(StoreVersions, EveryTableHasRowsInTheSampleAndInItsBackup) {
  const fs::path restored = folder("restored");
  restore_folder(newest / "backup", restored);
  for (const fs::path& path : {copy_of(newest), restored}) {
    ASSERT_TRUE(SqliteStore{path}.cluster());
    SqliteDatabase database(path / store_file_name);
    for (Rows tables = database.query("SELECT name FROM sqlite_schema WHERE type = 'table'");
         tables.next();) {
      const std::string table(tables.bytes(0));
      const std::string sql = "SELECT count(*) FROM " + table;
      const bool left_out = path == restored && table == "trash";
      EXPECT_EQ(SqliteDatabase(database.path()).number(sql.c_str()) == 0, left_out) << table;
    }
  }
}

TEST_F(StoreVersions, AMigrationRunsOnceAndKeepsTheRecords) {
  const fs::path path = copy_of(newest);
  for (int start = 0; start < 2; ++start) {
    SqliteStore store(path, next_release(rename_ana));
    EXPECT_EQ(store.newest_job("anna", ""), JobId{1});
    EXPECT_EQ(store.job(JobId{3})->record.counts.pending, 5);
  }
}

TEST_F(StoreVersions, AMigrationThatFailsLeavesTheOldVersion) {
  const fs::path path = copy_of(newest);
  const auto steps = next_release([](Database& database) {
    rename_ana(database);
    database.execute("DROP TABLE no_such_table");
  });
  EXPECT_THROW(SqliteStore(path, steps), StoreError);
  SqliteStore store(path);
  EXPECT_EQ(records_lost(newest.filename(), store), "");
}

TEST_F(StoreVersions, ANewerStoreIsRefusedWithEveryByteUntouched) {
  const fs::path closed = copy_of(newest, "closed");
  fs::path crashed;
  {
    const SqliteStore newer(closed, next_release(rename_ana));
    crashed = copy_of(closed, "crashed");
  }
  const fs::path alone = folder("alone");
  fs::copy(closed / store_file_name, alone);
  for (const fs::path& path : {closed, crashed, alone}) {
    const auto before = files_in(path);
    EXPECT_THAT([&] { SqliteStore{path}; },
                ThrowsMessage<StoreError>(AllOf(HasSubstr("newer release"), HasSubstr(path))));
    EXPECT_TRUE(files_in(path) == before) << path;
  }
}

TEST_F(SqliteFiles, StayLockedAfterABackupAndTheLogIsFoldedInAgain) {
  const fs::path path = folder("store");
  SqliteStore store(path);
  fill_with_sample(store);
  store.freeze()->next();
  const auto size = fs::file_size(path / store_file_name);
  add_finished_jobs(store, 1, 2000, 4000);
  EXPECT_GT(fs::file_size(path / store_file_name), size);
  EXPECT_THAT(e2e::run({.words = {"jobtracker", "--dir", path, "--listen", "off"}}).err,
              HasSubstr("in use by another jobtracker"));
}

TEST_F(SqliteFiles, HaveASmallLogThoughListingsNeverPause) {
  const fs::path path = folder("store");
  SqliteStore store(path);
  store.save_cluster(sample_cluster());
  const std::unique_ptr<Database> beside = store.open_beside();
  const std::jthread listings([&beside](const std::stop_token& stop) {
    for (StoreReader reader(*beside); !stop.stop_requested();)
      beside->transaction([&] { reader.jobs(highest_job_id, 100, {}); });
  });
  std::uintmax_t largest = 0;
  for (int commit = 0; commit < 60; ++commit) {
    add_finished_jobs(store, 1, 100, 4000);
    largest = std::max(largest, fs::file_size(path / "store.db-wal"));
  }
  EXPECT_LT(largest, 8U << 20);
  EXPECT_FALSE(exists(path / "store.db-shm"));
}

TEST_F(SqliteFiles, GiveSpaceBackWhileALargeJobIsStillBeingDeleted) {
  const fs::path file = folder("store") / store_file_name;
  SqliteStore store(file.parent_path());
  store.save_cluster(sample_cluster());
  const JobId job = add_finished_jobs(store, 1, 12'000, 4000);
  store.commit({.forgotten_jobs = {{job, {}, true}}});
  const auto size = fs::file_size(file);
  while (!store.next_in_trash().empty()) store.empty_trash_a_little();
  EXPECT_LT(fs::file_size(file), size / 2);
  empty_the_trash(store);
  EXPECT_LT(fs::file_size(file), 1 << 20);
}

class StoreDamage : public SqliteFiles {
 protected:
  /// Leaves `sound` closed, and returns a copy with the later commits still in its log.
  fs::path make_stores() {
    SqliteStore(sound).save_cluster(sample_cluster());
    {
      SqliteStore store(sound);
      store.commit(sample_changes());
      for (int job = 0; job < 20; ++job) add_finished_jobs(store, 1, 10, job % 10 == 0 ? 1200 : 20);
    }
    SqliteStore store(sound);
    store.commit({.forgotten_jobs = {{JobId{4}, {}, true}}});
    store.empty_trash_a_little();
    for (int job = 0; job < 3; ++job) add_finished_jobs(store, 1, 10, 20);
    expected = everything_in(store);
    return copy_of(sound, "crashed");
  }

  /// Whether the damage was noticed. If not, all must read as before.
  bool is_refused(const fs::path& path) const {
    try {
      SqliteStore store(path);
      EXPECT_TRUE(everything_in(store) == expected) << "a loss went unnoticed";
      return false;
    } catch (const StoreError& error) {
      EXPECT_EQ(error.cause(), StoreError::Cause::damaged);
      EXPECT_THAT(error.what(), AllOf(HasSubstr(path / store_file_name), HasSubstr("--restore")));
      return true;
    }
  }

  /// Zeroes `length` bytes at each of 60 places, mostly within pages, and counts the refusals.
  int refusals(const fs::path& source, const std::string& file, std::size_t length) const {
    const auto size = fs::file_size(source / file);
    int count = 0;
    for (std::size_t offset = 0; offset < size; offset += size / 60 + 1) {
      SCOPED_TRACE(file + " at " + std::to_string(offset));
      const fs::path path = copy_of(source);
      std::fstream(path / file).seekp(static_cast<std::streamoff>(offset))
          << std::string(std::min(length, size - offset), '\0');
      count += is_refused(path) ? 1 : 0;
    }
    return count;
  }

  const fs::path sound = folder("sound");
  std::string expected;
};

TEST_F(StoreDamage, ZerosAnywhereInTheFileAreNoticedOrHarmless) {
  make_stores();
  EXPECT_GT(refusals(sound, store_file_name, 8192), 30);
  EXPECT_GT(refusals(sound, store_file_name, 512), 10);
}

TEST_F(StoreDamage, ZerosAnywhereInTheLogAreNoticedOrHarmless) {
  const fs::path crashed = make_stores();
  EXPECT_FALSE(is_refused(copy_of(crashed)));
  EXPECT_GT(refusals(crashed, "store.db-wal", 8192), 50);
}

TEST_F(StoreDamage, ACutOrMissingFileIsNoticedAndTheRestIsLeftAsItWas) {
  const fs::path crashed = make_stores();
  for (const std::string file : {"store.db", "store.db-wal"}) {
    for (const auto size : {fs::file_size(crashed / file) / 2, std::uintmax_t{0}}) {
      SCOPED_TRACE(file + " cut to " + std::to_string(size));
      const fs::path path = copy_of(crashed);
      fs::resize_file(path / file, size);
      const auto before = files_in(path);
      EXPECT_TRUE(is_refused(path));
      EXPECT_TRUE(files_in(path) == before);
    }
  }
}

}  // namespace
}  // namespace muster::jobtracker
