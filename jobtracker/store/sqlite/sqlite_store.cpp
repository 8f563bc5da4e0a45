#include "jobtracker/store/sqlite/sqlite_store.h"

#include <charconv>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "common/text/text.h"

namespace muster::jobtracker {
namespace {

/// SQLite would make the file readable by all, and it holds the keys.
std::filesystem::path private_file(std::filesystem::path path) {
  // Not opened if it is there: closing any descriptor of a file drops this process's locks on it.
  if (!std::filesystem::exists(path)) open_file(path, O_WRONLY | O_CREAT);
  return path;
}

}  // namespace

void replace_store_with_copy(const std::filesystem::path& folder) {
  const std::filesystem::path draft = folder / "store.copy";
  // In this order the copies fit together even if one last commit is written meanwhile.
  const std::string store = store_file_name;
  for (const std::string& name : {std::string(commit_mark_name), store, store + "-wal"}) {
    if (!exists(folder / name)) continue;
    try {
      copy_file(folder / name, draft, std::filesystem::copy_options::overwrite_existing);
      sync_file(open_file(draft, O_WRONLY).get(), draft);
    } catch (const std::system_error&) {
      remove(draft);
      throw;
    }
    rename(draft, folder / name);
  }
  sync_folder(folder);
}

SqliteStore::SqliteStore(const std::filesystem::path& folder, std::span<const Migration> migrations,
                         std::function<void()> fence)
    : Store(std::make_unique<SqliteDatabase>(private_file(folder / store_file_name))),
      mark_path_(folder / commit_mark_name),
      fence_(std::move(fence)) {
  fence_();

  // SQLite would take an empty file for a new store, and delete the log beside it.
  if (std::filesystem::is_empty(file_.path())) require_marked_commits(0);
  open_schema(file_, migrations);
  require_marked_commits(progress().commits);
  // A killed jobtracker may have written its last commit without syncing it. Replies will now rest
  // on that commit, so it must be durable.
  const std::filesystem::path write_ahead_log = file_.path().string() + "-wal";
  if (std::filesystem::exists(write_ahead_log)) {
    sync_file(open_file(write_ahead_log, O_RDONLY).get(), write_ahead_log);
    sync_folder(folder);
  }
  file_.checkpoint_on_close(true);
}

SqliteStore::~SqliteStore() {
  try {
    fence_();
  } catch (const std::system_error&) {
    file_.checkpoint_on_close(false);  // That would delete the write-ahead log, by its name.
  }
}

void SqliteStore::require_marked_commits(std::uint64_t commits) const {
  const std::string text = exists(mark_path_) ? read_file(mark_path_) : "";
  std::uint64_t marked = 0;  // Stays 0 if the mark holds no number.
  std::from_chars(text.data(), text.data() + text.size(), marked);
  if (marked <= commits) return;
  throw file_.damaged(fmt::format("it has lost its last {} (to go on without, delete {})",
                                  plural(marked - commits, "commit"), mark_path_.string()));
}

void SqliteStore::write_mark(std::uint64_t commits) {
  if (!mark_) mark_.reset(::open(mark_path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string text = fmt::format("{:020}\n", commits);
  [[maybe_unused]] const auto written = ::pwrite(mark_.get(), text.data(), text.size(), 0);
}

void SqliteStore::counted_transaction(const std::function<void(Progress&)>& body) {
  file_.checkpoint_when_due(frozen_.expired());
  Store::counted_transaction(body);
  try {
    fence_();
  } catch (const std::system_error& error) {
    throw StoreError(StoreError::Cause::other, error.what());
  }
  write_mark(progress().commits);
}

std::unique_ptr<Database> SqliteStore::open_beside() {
  return std::make_unique<SqliteDatabase>(file_.path(), SqliteDatabase::Mode::beside_writer);
}

// Nothing is copied. Commits go to the write-ahead log, and only a checkpoint writes to the store's
// own file. So after one checkpoint, and until the next, that file is a snapshot.
std::shared_ptr<Database> SqliteStore::open_unchanging() {
  // A view that is still in use would see the checkpoint.
  if (!frozen_.expired()) throw std::logic_error("the store is frozen already");
  if (!file_.checkpoint())
    throw StoreError(StoreError::Cause::other, "a listing holds up the checkpoint; try again");
  auto view = std::make_shared<SqliteDatabase>(file_.path(), SqliteDatabase::Mode::unchanging);
  frozen_ = view;
  return view;
}

bool SqliteStore::give_back_space(std::uint64_t bytes_to_keep) {
  const std::int64_t free_bytes =
      file_.number("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
          .value_or(0);
  if (std::cmp_less_equal(free_bytes, bytes_to_keep)) return false;
  counted_transaction([&](Progress& /*next*/) { file_.run("PRAGMA incremental_vacuum(256)"); });
  if (file_.number("PRAGMA freelist_count") > 0) return true;
  if (frozen_.expired()) file_.checkpoint(/*truncates=*/true);
  return false;
}

}  // namespace muster::jobtracker
