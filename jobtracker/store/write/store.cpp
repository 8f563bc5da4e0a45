#include "jobtracker/store/write/store.h"

#include "common/protocol/message_size.h"
#include "jobtracker/store/write/usage_rows.h"
#include "jobtracker/store/write/version_1_rows.h"

namespace muster::jobtracker {
namespace {

/// Items are stored in pages, which are read whole for each round that launches one of theirs.
constexpr std::size_t items_per_page = 256;
constexpr std::size_t bytes_per_page = 32 << 10;

// One slice of the trash. It takes milliseconds, and its log fits in the reserve of a full disk.
constexpr std::int64_t jobs_per_slice = 200;
constexpr std::int64_t rows_per_slice = 1000;
constexpr std::int64_t rows_per_item_page = 20;

// SQLite searches all of its free pages for each one that it gives back, so they must not pile up.
constexpr std::uint64_t most_free_bytes = 8 << 20;

template <class Record>
void write_singleton(Database& database, std::string_view name, const Record& record) {
  database.run(
      "INSERT INTO singletons VALUES ($1, $2) "
      "ON CONFLICT (name) DO UPDATE SET record = excluded.record",
      name, encode_record(record));
}

}  // namespace

Snapshot Store::snapshot() {
  progress_.reset();
  task_writer_.reset();
  return read_snapshot(progress().issued);
}

const Progress& Store::progress() {
  if (!progress_) progress_ = read_progress(*database_);
  return *progress_;
}

void Store::counted_transaction(const std::function<void(Progress&)>& body) {
  Progress next = progress();
  ++next.commits;
  progress_.reset();
  database_->transaction([&] {
    body(next);
    write_singleton(*database_, "progress", next);
  });
  progress_ = std::move(next);
}

void Store::save_cluster(const ClusterRecord& cluster) {
  counted_transaction([&](Progress& /*next*/) { write_singleton(*database_, "cluster", cluster); });
}

void Store::reference_files(JobId job, ItemListId list, const std::vector<ShippedFile>& files) {
  for (const ShippedFile& file : files) {
    database_->run("INSERT INTO file_users VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", job, list,
                   file.sha256);
  }
}

std::int64_t Store::dereference_files(JobId job, ItemListId list, std::int64_t most) {
  Rows rows = database_->query(
      "DELETE FROM file_users WHERE job = $1 AND item_list = $2 AND sha256 IN "
      "(SELECT sha256 FROM file_users WHERE job = $1 AND item_list = $2 LIMIT $3) RETURNING sha256",
      job, list, most);
  std::int64_t count = 0;
  for (; rows.next(); ++count) dereferenced_.emplace_back(rows.bytes(0));
  return count;
}

bool Store::uses_file(const std::string& sha256) {
  return database_->number("SELECT 1 FROM file_users WHERE sha256 = $1", sha256).has_value();
}

bool Store::owns_file(const std::string& user, const std::string& sha256) {
  return database_
      ->number("SELECT 1 FROM file_owners WHERE sha256 = $1 AND \"user\" = $2", sha256, user)
      .has_value();
}

void Store::add_file_owner(const std::string& user, const std::string& sha256) {
  if (owns_file(user, sha256)) return;
  counted_transaction([&](Progress& /*next*/) {
    database_->run("INSERT INTO file_owners VALUES ($1, $2)", sha256, user);
  });
}

void Store::remove_file_owners(std::vector<std::string> sha256s) {
  std::erase_if(sha256s, [this](const std::string& sha256) {
    return !database_->number("SELECT 1 FROM file_owners WHERE sha256 = $1", sha256);
  });
  if (sha256s.empty()) return;
  counted_transaction([&](Progress& /*next*/) {
    for (const std::string& sha256 : sha256s)
      database_->run("DELETE FROM file_owners WHERE sha256 = $1", sha256);
  });
}

void Store::derive_file_owners() {
  counted_transaction([&](Progress& /*next*/) {
    database_->run(
        "INSERT INTO file_owners SELECT DISTINCT f.sha256, d.\"user\" "
        "FROM file_users f JOIN job_definitions d ON d.id = f.job");
  });
}

void Store::write_items(const ItemBatch& batch) {
  for (auto next = batch.items.begin(); next != batch.items.end();) {
    const auto first = next;
    for (std::size_t count = 0, bytes = 0;
         next != batch.items.end() && count < items_per_page && bytes < bytes_per_page;
         ++count, ++next) {
      bytes += estimated_size(*next);
      reference_files({}, batch.list, next->files);
    }
    database_->run("INSERT INTO items VALUES ($1, $2, $3)", batch.list,
                   batch.first + static_cast<TaskIndex>(first - batch.items.begin()),
                   encode_record(std::vector(first, next)));
  }
}

void Store::move_items(const MovedItems& moved) {
  database_->run("UPDATE items SET list = $2, first = first + $3 WHERE list = $1", moved.from,
                 moved.to, moved.first);
  database_->run(
      "INSERT INTO file_users SELECT 0, $2, sha256 FROM file_users "
      "WHERE job = 0 AND item_list = $1 ON CONFLICT DO NOTHING",
      moved.from, moved.to);
  database_->run("DELETE FROM file_users WHERE job = 0 AND item_list = $1", moved.from);
}

void Store::write_new_job(const AddedJob& job) {
  const JobDefinition& definition = *job.definition;
  const std::string& key = definition.submit_key;
  database_->run("INSERT INTO job_definitions VALUES ($1, $2, $3, $4, $5)", definition.id,
                 definition.user, definition.name, key.empty() ? std::nullopt : std::optional(key),
                 encode_record(definition));
  database_->run("INSERT INTO programs VALUES ($1, NULLIF($2, 0), $3)", definition.id,
                 job.shared_env, encode_record(job.program));
  reference_files(definition.id, {}, job.program.files);
  for (const auto& [child, parent, kind] : job.dependencies) {
    database_->run("INSERT INTO dependencies VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", child,
                   parent, kind);
  }
}

void Store::forget(const ForgottenJob& job) {
  database_->run(
      "DELETE FROM shared_envs WHERE id = (SELECT shared_env FROM programs WHERE job = $1) AND "
      "NOT EXISTS (SELECT 1 FROM programs WHERE shared_env = shared_envs.id AND job <> $1)",
      job.id);
  database_->run("DELETE FROM programs WHERE job = $1", job.id);
  database_->run("DELETE FROM job_definitions WHERE id = $1", job.id);
  database_->run("DELETE FROM jobs WHERE id = $1", job.id);
  database_->run("DELETE FROM dependencies WHERE child = $1", job.id);
  if (job.succeeded) {
    database_->run("DELETE FROM dependencies WHERE parent = $1 AND kind <> $2", job.id,
                   DependencyKind::after_failure);
  } else {
    database_->run("DELETE FROM dependencies WHERE parent = $1 AND kind IN ($2, $3)", job.id,
                   DependencyKind::after_failure, DependencyKind::after_any);
  }
  database_->run("INSERT INTO trash (job, item_list) VALUES ($1, $2)", job.id, job.item_list);
}

void Store::commit(const Changes& changes) {
  auto task_writer = std::move(task_writer_);
  counted_transaction([&](Progress& next) {
    if (changes.issued) next.issued = *changes.issued;
    for (const ItemBatch& batch : changes.items) write_items(batch);
    for (const MovedItems& moved : changes.moved_items) move_items(moved);
    for (const UploadRecord& upload : changes.uploads) {
      database_->run(
          "INSERT INTO uploads VALUES ($1, $2) "
          "ON CONFLICT (list) DO UPDATE SET record = excluded.record",
          upload.list, encode_record(upload));
    }
    for (const ItemListId list : changes.claimed_uploads) {
      database_->run("DELETE FROM uploads WHERE list = $1", list);
    }
    for (const ItemListId list : changes.abandoned_uploads) {
      database_->run("DELETE FROM uploads WHERE list = $1", list);
      database_->run("INSERT INTO trash (job, item_list) VALUES (0, $1)", list);
    }
    for (const SharedEnv& env : changes.shared_envs) {
      database_->run("INSERT INTO shared_envs VALUES ($1, $2)", env.id, encode_record(env.entries));
    }
    for (const AddedJob& job : changes.added_jobs) write_new_job(job);
    for (const JobRecord& job : changes.jobs) {
      database_->run(
          "INSERT INTO jobs VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE "
          "SET state = excluded.state, record = excluded.record, ended = excluded.ended",
          job.id, job.state, encode_record(job), end_column(job));
    }
    if (!task_writer) task_writer = std::make_unique<TaskWriter>(*database_);
    task_writer->write(changes.tasks);
    for (const AddRecord& add : changes.adds) {
      database_->run(
          "INSERT INTO adds VALUES ($1, $2, $3) "
          "ON CONFLICT (job, add_key) DO UPDATE SET record = excluded.record",
          add.job, add.key, encode_record(add));
    }
    for (const ForgottenJob& job : changes.forgotten_jobs) forget(job);
    for (const SessionId session : changes.removed_trackers) {
      database_->run("DELETE FROM trackers WHERE session = $1", session);
    }
    for (const TrackerRecord& tracker : changes.trackers) {
      database_->run(
          "INSERT INTO trackers VALUES ($1, $2) "
          "ON CONFLICT (session) DO UPDATE SET record = excluded.record",
          tracker.session, encode_record(tracker));
    }
    for (const UsageRecord& usage : changes.usage) write_usage(*database_, next, usage);
    for (const UsageMark& mark : changes.usage_marks) write_usage_mark(*database_, mark);
  });
  task_writer_ = std::move(task_writer);
}

void Store::count_stored_bytes() {
  counted_transaction([&](Progress& /*next*/) { jobtracker::count_stored_bytes(*database_); });
}

std::vector<Store::Trash> Store::first_of_trash() {
  const auto read = [](const Rows& rows) {
    return Trash{rows.number(0), rows.number<JobId>(1), rows.number<ItemListId>(2)};
  };
  return database_->all(read, "SELECT id, job, item_list FROM trash ORDER BY id LIMIT $1",
                        jobs_per_slice);
}

std::vector<JobId> Store::next_in_trash() {
  std::vector<JobId> jobs;
  for (const Trash& trash : first_of_trash()) {
    if (trash.job != JobId{}) jobs.push_back(trash.job);
  }
  return jobs;
}

bool Store::empty_trash_a_little() {
  const std::vector<Trash> first = first_of_trash();
  if (first.empty()) return give_back_space(0);
  if (give_back_space(most_free_bytes)) return true;

  counted_transaction([&](Progress& /*next*/) {
    std::int64_t left = rows_per_slice;
    for (const auto& [id, job, item_list] : first) {
      left -= database_->change(
          "DELETE FROM tasks WHERE job = $1 AND place <= (SELECT max(place) FROM "
          "(SELECT place FROM tasks WHERE job = $1 ORDER BY place LIMIT $2) AS slice)",
          job, left);
      if (left <= 0) return;
      left -= database_->change(
          "DELETE FROM earlier_attempts WHERE job = $1 AND place <= (SELECT max(place) FROM "
          "(SELECT place FROM earlier_attempts WHERE job = $1 ORDER BY place LIMIT $2) AS slice)",
          job, left);
      if (left <= 0) return;
      const std::int64_t pages = database_->change(
          "DELETE FROM items WHERE list = $1 AND first <= (SELECT max(first) FROM "
          "(SELECT first FROM items WHERE list = $1 ORDER BY first LIMIT $2) AS slice)",
          item_list, left / rows_per_item_page + 1);
      left -= pages * rows_per_item_page;
      if (left <= 0) return;
      left -= database_->change(
          "DELETE FROM adds WHERE job = $1 AND add_key IN "
          "(SELECT add_key FROM adds WHERE job = $1 LIMIT $2)",
          job, left);
      if (left <= 0) return;
      left -= dereference_files(job, {}, left);
      left -= dereference_files({}, item_list, left);
      if (left <= 0) return;
      database_->run("DELETE FROM trash WHERE id = $1", id);
    }
  });
  return true;
}

}  // namespace muster::jobtracker
