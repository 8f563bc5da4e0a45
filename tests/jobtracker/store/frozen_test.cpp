// What any release has stored, every later one opens. postgres_store_test.cpp has PostgreSQL's
// part.
#include "tests/jobtracker/store/frozen.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "common/cluster/access_file.h"
#include "jobtracker/access/users.h"
#include "jobtracker/backup/restore.h"
#include "jobtracker/store/blobs/folder_blobs.h"
#include "jobtracker/store/blobs/output_files.h"
#include "jobtracker/store/sqlite/sqlite_store.h"
#include "tests/e2e/support/process.h"
#include "tests/e2e/support/scratch.h"
#include "tests/jobtracker/store/sample.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;

class FrozenVersion : public testing::TestWithParam<std::string> {
 protected:
  FrozenVersion() { fs::copy(frozen_folder(GetParam()), folder, fs::copy_options::recursive); }

  const e2e::Scratch scratch;
  const fs::path folder = scratch / "frozen";
};

INSTANTIATE_TEST_SUITE_P(Each, FrozenVersion, testing::ValuesIn(frozen_versions()));

TEST_P(FrozenVersion, ItsStoreAndItsFilesReadAsTheyWereWritten) {
  SqliteStore store(folder);
  EXPECT_EQ(records_lost(GetParam(), store), "");
  EXPECT_THAT(store.next_in_trash(), testing::ElementsAre(JobId{4}));
  if (GetParam() == "version1") {
    EXPECT_TRUE(store.owns_file(store.job(JobId{3})->definition.user, std::string(64, 'a')));
  }
  FolderBlobs blobs(folder);
  EXPECT_EQ(blobs_lost(blobs), "");

  store.commit({.forgotten_jobs = {{JobId{3}}}});
  EXPECT_NE(records_lost(GetParam(), store), "");
}

TEST_P(FrozenVersion, ItsBackupRestores) {
  const fs::path restored = scratch / "restored";
  const BackupHead head = restore_folder(folder / "backup", restored);
  if (GetParam() == "version1") {
    EXPECT_EQ(head.policy, std::nullopt);
  } else {
    EXPECT_EQ(read_file(restored / policy_file_name), read_file(folder / policy_file_name));
  }
  SqliteStore store(restored);
  give_identity_of_sample(store);
  EXPECT_EQ(records_lost(GetParam(), store), "");
  EXPECT_TRUE(store.owns_file(store.job(JobId{3})->definition.user, std::string(64, 'a')));
  FolderBlobs blobs(restored);
  EXPECT_EQ(OutputFiles(blobs).read({JobId{1}, LaunchId{3}, Stream::err}, 0, 100), "boom");
  EXPECT_EQ(read_file(restored / "files" / std::string(64, 'a')), "abc");
}

TEST_P(FrozenVersion, KnowsWhatEachJobAndUserStores) {
  restore_folder(folder / "backup", scratch / "restored");
  for (const fs::path& each : {folder, fs::path(scratch / "restored")}) {
    SqliteStore store(each);
    // 10 bytes of items, 5 of stdin, 4 of stdout, 5000 of stderr and 2 of collected files.
    EXPECT_EQ(store.job(JobId{1})->record.stored_bytes, 5021);
    EXPECT_EQ(store.bytes_stored_by("ana"), 5021);
    EXPECT_EQ(store.bytes_stored_by("bo"), 3);
  }
}

TEST_P(FrozenVersion, FindsItsJobsByTheirEnds) {
  SqliteStore store(folder);
  const std::vector<StoredJob> ended = store.jobs_by_end({}, JobId{}, 10);
  ASSERT_FALSE(ended.empty());
  EXPECT_EQ(ended.front().record.id, JobId{1});
}

TEST_P(FrozenVersion, ItsKeyItsTokenAndItsPolicyStillWork) {
  const AccessFile access = read_access_file(folder / owner_access_name);
  EXPECT_THAT(access.addresses, testing::ElementsAre("head.invalid:28021", "[::1]:28021"));
  EXPECT_TRUE(access.failover);
  const Users users(SqliteStore(folder).cluster().value());
  EXPECT_EQ(users.key_of(access.user), access.key);
  EXPECT_EQ(users.user_of_token("b9672fe59292525942e63d93181cd2f4f7f793019ffc89075ca514c53b053e55"),
            "ana");

  const CallPolicy policy = PolicyFile({}, folder).read();
  EXPECT_TRUE(policy.allows("cy", Role::viewer, "JobSubmissionProtocol"));
  EXPECT_FALSE(policy.allows("cy", Role::user, "JobSubmissionProtocol"));
  EXPECT_FALSE(policy.allows("bo", Role::user, "TransferProtocol"));
}

TEST_P(FrozenVersion, IsAsItWasSealedUnlessItIsTheNewestAndUnreleased) {
  if (GetParam() == frozen_versions().back() && !exists(folder / "SHA256SUMS")) return;
  const e2e::Result check = e2e::run({.words = {"sha256sum", "-c", "SHA256SUMS"}, .cwd = folder});
  EXPECT_EQ(check.status, 0) << check;
}

/// The layout and the rows, since the file's own bytes depend on the release of SQLite.
std::string tables_in(const fs::path& file) {
  SqliteDatabase database(file, SqliteDatabase::Mode::unchanging);
  std::string text;
  for (Rows parts =
           database.query("SELECT name, sql, type = 'table' FROM sqlite_schema ORDER BY name");
       parts.next();) {
    text += fmt::format("{}\n", parts.bytes(1));
    if (!parts.number<bool>(2)) continue;
    std::string sql = "SELECT ''";
    for (Rows columns = database.query("SELECT name FROM pragma_table_info($1)", parts.bytes(0));
         columns.next();) {
      sql += fmt::format(" || ' ' || quote({})", columns.bytes(0));
    }
    sql += fmt::format(" FROM {} ORDER BY 1", parts.bytes(0));
    SqliteDatabase once(file, SqliteDatabase::Mode::unchanging);  // It keeps SQL by its address.
    for (Rows rows = once.query(sql.c_str()); rows.next();)
      text += fmt::format("{}\n", rows.bytes(0));
  }
  return text;
}

TEST(NewestVersion, IsWhatThisTreeWrites) {
  EXPECT_EQ(backup_version, frozen_versions().size());
  const e2e::Scratch fresh;
  write_sample_folder(fresh.path());
  for (const auto& entry : fs::recursive_directory_iterator(fresh.path())) {
    if (entry.is_directory()) continue;
    const fs::path name = entry.path().lexically_relative(fresh.path());
    const auto contents = [&name](const fs::path& folder) {
      return name == store_file_name ? tables_in(folder / name) : read_file(folder / name);
    };
    EXPECT_EQ(contents(fresh.path()), contents(frozen_folder(frozen_versions().back())))
        << name << " has changed; see \"Stored formats\" in CONTRIBUTING.md";
  }
}

}  // namespace
}  // namespace muster::jobtracker
