/// The store's writer, for both SQLite and PostgreSQL. It also reads, over the same connection:
/// hand it as a StoreReader to whoever only reads. The StoreThread owns it, and one thread at a
/// time uses it. Any method may throw StoreError. sqlite/schema.cpp explains the tables.
#pragma once

#include "jobtracker/store/read/frozen_store.h"
#include "jobtracker/store/read/store_reader.h"
#include "jobtracker/store/sql/record_rows.h"
#include "jobtracker/store/write/task_rows.h"

namespace muster::jobtracker {

class Store : public StoreReader {
 public:
  /// What a new core starts from. The writer starts afresh too: it drops what it has cached.
  Snapshot snapshot();

  void save_cluster(const ClusterRecord& cluster);
  /// Atomic, and synced when it returns. If it throws, the commit may or may not have happened.
  void commit(const Changes& changes);
  /// After the records of a backup of version 1 have been committed, which lack them.
  void count_stored_bytes();

  /// A second connection, for another thread. It only reads, each of its transactions sees one
  /// commit, and it must be closed before the store is.
  virtual std::unique_ptr<Database> open_beside() = 0;
  /// For a backup. Only one may exist at a time.
  std::unique_ptr<FrozenStore> freeze() { return std::make_unique<FrozenStore>(open_unchanging()); }

  // A forgotten job is deleted at once. Its tasks and items go to the trash, to be deleted in
  // slices.

  /// The first few jobs in the trash. Delete their output files before emptying it further.
  std::vector<JobId> next_in_trash();
  /// Deletes a slice of those jobs' records or, if the trash is empty, gives a slice of free space
  /// back to the file system. Returns whether there is more to do.
  bool empty_trash_a_little();
  /// The shipped files to which emptying the trash has dropped a reference since the last call.
  std::vector<std::string> take_dereferenced_files() { return std::exchange(dereferenced_, {}); }
  bool uses_file(const std::string& sha256);

  // A user owns a shipped file from when she has sent all of it until it is deleted.

  bool owns_file(const std::string& user, const std::string& sha256);
  void add_file_owner(const std::string& user, const std::string& sha256);
  void remove_file_owners(std::vector<std::string> sha256s);
  /// For a restore: a backup has no owners, but each job's user had its files.
  void derive_file_owners();

 protected:
  explicit Store(std::unique_ptr<Database> database)
      : StoreReader(*database), database_(std::move(database)) {}

  Database& database() { return *database_; }
  const Progress& progress();

  /// Every write is one of these. `body` may change the Progress that is stored with it.
  virtual void counted_transaction(const std::function<void(Progress&)>& body);
  /// A second connection, which sees the tables as they are now for as long as it lives.
  virtual std::shared_ptr<Database> open_unchanging() = 0;
  /// Gives a slice of free space back to the file system, if more than `bytes_to_keep` are free.
  /// Returns whether it did, and some is still free.
  virtual bool give_back_space(std::uint64_t bytes_to_keep) = 0;

 private:
  struct Trash {
    std::int64_t id;
    JobId job;
    ItemListId item_list;
  };

  void write_items(const ItemBatch& batch);
  void move_items(const MovedItems& moved);
  void write_new_job(const AddedJob& job);
  void reference_files(JobId job, ItemListId list, const std::vector<ShippedFile>& files);
  std::int64_t dereference_files(JobId job, ItemListId list, std::int64_t most);
  void forget(const ForgottenJob& job);
  std::vector<Trash> first_of_trash();

  std::unique_ptr<Database> database_;
  std::optional<Progress> progress_;  ///< Not known after a failed commit, which may have happened.
  std::unique_ptr<TaskWriter> task_writer_;  ///< Likewise.
  std::vector<std::string> dereferenced_;
};

}  // namespace muster::jobtracker
