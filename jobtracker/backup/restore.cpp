#include "jobtracker/backup/restore.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/os/random.h"
#include "common/text/usage_error.h"
#include "jobtracker/store/blobs/folder_blobs.h"
#include "jobtracker/store/blobs/output_files.h"
#include "jobtracker/store/blobs/shipped_files.h"
#include "jobtracker/store/sqlite/sqlite_store.h"

namespace muster::jobtracker {
namespace {

namespace fs = std::filesystem;

/// The cluster went on issuing launch ids after its backup, and files are named by them, also on
/// shared file systems. This is ten years of launches at 3,000 a second.
constexpr std::uint64_t launches_to_skip = 1'000'000'000'000;

/// This file exists, and is locked, for the whole of a restore.
constexpr const char* restore_marker = "restoring";

/// The file that is being restored. A backup has the pieces of one file in a row.
template <class Name>
struct RestoredFile {
  std::optional<Name> name;
  bool wanted = false;
  std::uint64_t size = 0;
};

Changes as_changes(Extract extract) {
  Changes changes{.items = std::move(extract.items),
                  .uploads = std::move(extract.uploads),
                  .shared_envs = std::move(extract.shared_envs),
                  .tasks = std::move(extract.tasks),
                  .adds = std::move(extract.adds),
                  .trackers = std::move(extract.trackers),
                  .usage = std::move(extract.usage),
                  .usage_marks = std::move(extract.usage_marks)};
  for (WholeJob& job : extract.jobs) {
    changes.added_jobs.push_back({std::make_shared<JobDefinition>(std::move(job.definition)),
                                  std::move(job.program), job.shared_env,
                                  std::move(job.dependencies)});
    changes.jobs.push_back(std::move(job.record));
  }
  return changes;
}

bool is_made_by_restore(const fs::path& entry) {
  const std::string name = entry.filename();
  return name.starts_with(store_file_name) || name == commit_mark_name || name == outputs_name ||
         name == files_name || name == policy_file_name || is_draft(entry);
}

void require_empty(const fs::path& folder) {
  const bool half_restored = fs::exists(folder / restore_marker);
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (is_ignorable_entry(entry) || entry.filename() == restore_marker) continue;
    if (half_restored && is_made_by_restore(entry)) continue;
    const bool has_store = !half_restored && fs::exists(folder / store_file_name);
    throw UsageError(
        fmt::format("--restore needs an empty --dir, but {} holds {}; choose another{}",
                    folder.string(), has_store ? "a cluster" : entry.filename().string(),
                    has_store ? ", or leave out --restore to start that cluster" : ""));
  }
}

void remove_restored(const fs::path& folder) {
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (is_made_by_restore(entry)) fs::remove_all(entry);
  }
}

}  // namespace

void restore_into(Store& store, Blobs& blobs, BackupReader& backup) {
  const OutputFiles outputs(blobs);
  RestoredFile<std::string> shipped;
  RestoredFile<OutputName> output;
  while (auto entry = backup.next()) {
    if (entry->records) store.commit(as_changes(std::move(*entry->records)));
    for (const auto& [hash, data] : entry->shipped) {
      if (shipped.name != hash) shipped = {hash, store.uses_file(hash)};
      if (!shipped.wanted) continue;
      shipped.size = blobs.write(shipped_blob(hash), shipped.size, data, Blobs::Sync::later);
    }
    for (const auto& [job, launch, stream, data] : entry->outputs) {
      const OutputName name{job, launch, stream};
      // The files of a job that had just been forgotten may not have gone yet.
      if (output.name != name) output = {name, outputs.has_any_of(job) || store.job(job)};
      if (output.wanted) output.size = outputs.write(name, output.size, data, Blobs::Sync::later);
    }
  }
  blobs.sync_all();
  store.derive_file_owners();
  if (backup.version() == 1) store.count_stored_bytes();

  ClusterRecord cluster = backup.head().cluster;
  IssuedIds issued = backup.head().issued;
  issued.launch += launches_to_skip;
  store.commit({.issued = issued});
  cluster.store = random_id<StoreId>();
  store.save_cluster(cluster);
}

void restore_policy(const BackupHead& head, const fs::path& file) {
  if (head.policy && !head.policy->empty()) write_file_durably(file, *head.policy);
}

BackupHead restore_folder(const fs::path& file, const fs::path& folder) {
  BackupReader backup(file);
  const bool folder_was_there = fs::exists(folder);
  make_private_folder(folder);
  require_empty(folder);
  const Descriptor marker = open_file(folder / restore_marker, O_WRONLY | O_CREAT);
  if (::flock(marker.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(fmt::format("another restore into {} is under way", folder.string()));
  }

  try {
    sync_folder(folder);
    remove_restored(folder);
    SqliteStore store(folder);
    FolderBlobs blobs(folder);
    restore_into(store, blobs, backup);
    restore_policy(backup.head(), folder / policy_file_name);
  } catch (...) {
    remove_restored(folder);
    fs::remove(folder / restore_marker);
    if (!folder_was_there) fs::remove(folder);
    throw;
  }
  fs::remove(folder / restore_marker);
  sync_folder(folder);
  return backup.head();
}

void refuse_half_restored(const fs::path& folder) {
  if (!fs::exists(folder / restore_marker)) return;
  throw UsageError(fmt::format("the restore into {} has not finished; start with --restore again",
                               folder.string()));
}

bool is_ignorable_entry(const fs::path& entry) {
  return entry.extension() == ".log" || entry.filename() == "lost+found";
}

}  // namespace muster::jobtracker
