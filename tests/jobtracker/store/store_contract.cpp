#include "tests/jobtracker/store/store_contract.h"

#include <map>
#include <random>

#include <gmock/gmock.h>

#include <muster/ipc/json_archive.h>

#include "common/os/file_io.h"
#include "common/text/usage_error.h"
#include "jobtracker/backup/backup_writer.h"
#include "jobtracker/backup/restore.h"
#include "jobtracker/store/blobs/folder_blobs.h"
#include "jobtracker/store/sql/database.h"
#include "tests/jobtracker/store/sample.h"

namespace muster::jobtracker {

using ipc::to_json;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

std::unique_ptr<Store> StoreContract::open(std::string_view name) const {
  make_private_folder(scratch / name);
  return GetParam()(scratch / name);
}

void StoreContract::reopen() {
  store.reset();
  store = open("store");
}

namespace {

std::vector<TaskIndex> indices_of(const std::vector<TaskRecord>& tasks) {
  std::vector<TaskIndex> indices;
  indices.reserve(tasks.size());
  for (const TaskRecord& task : tasks) indices.push_back(task.index);
  return indices;
}

template <class Job>
std::vector<std::uint64_t> ids_of(const std::vector<Job>& jobs) {
  std::vector<std::uint64_t> ids;
  ids.reserve(jobs.size());
  for (const Job& job : jobs) ids.push_back(raw(job.record.id));
  return ids;
}

std::string rest_of(BackupWriter& writer) {
  std::string bytes;
  while (!writer.done()) bytes += writer.next_slice();
  return bytes;
}

/// Undoes what a restore changes on purpose.
void give_identity(Store& store, const IssuedIds& issued) {
  store.save_cluster(sample_cluster());
  store.commit({.issued = issued});
}

TEST_P(StoreContract, ReturnsEachRecordAsItWasCommitted) {
  EXPECT_FALSE(store->cluster());
  const Changes sample = sample_changes();
  store->save_cluster(sample_cluster());
  store->commit(sample);
  reopen();

  EXPECT_EQ(to_json(store->cluster()), to_json(sample_cluster()));
  for (std::size_t place = 0; place < sample.jobs.size(); ++place) {
    const AddedJob& added = sample.added_jobs[place];
    const StoredJob job = store->job(added.definition->id).value();
    EXPECT_EQ(to_json(job.definition), to_json(*added.definition));
    EXPECT_EQ(to_json(job.record), to_json(sample.jobs[place]));
    EXPECT_EQ(to_json(store->dependencies_of(job.record.id)), to_json(added.dependencies));
  }
  for (const TaskRecord& task : sample.tasks) {
    EXPECT_EQ(to_json(store->tasks(task.job, task.index, 1, {}).at(0)), to_json(task));
  }
  EXPECT_EQ(to_json(store->program(JobId{1})), to_json(sample.added_jobs[0].program));
  EXPECT_THAT(store->program(JobId{2}).env, ElementsAre("HOME=/home/bo", "LANG=de"));
  EXPECT_EQ(ItemCursor(*store).at(ItemListId{1}, 1), sample.items[0].items[1]);
  EXPECT_EQ(ItemCursor(*store).at(ItemListId{1}, 3), sample.items[1].items[1]);

  const Snapshot snapshot = store->snapshot();
  EXPECT_EQ(snapshot.issued, sample.issued);
  EXPECT_EQ(to_json(snapshot.uploads), to_json(sample.uploads));
  ASSERT_THAT(snapshot.trackers, SizeIs(2));
  EXPECT_THAT(
      (std::vector{to_json(snapshot.trackers[0]), to_json(snapshot.trackers[1])}),
      testing::UnorderedElementsAre(to_json(sample.trackers[0]), to_json(sample.trackers[1])));
}

TEST_P(StoreContract, AFileBelongsToThoseWhoSentItUntilItIsDeleted) {
  fill_with_sample(*store);
  const std::string hash(64, 'a');
  EXPECT_TRUE(store->owns_file(store->job(JobId{3})->definition.user, hash));
  EXPECT_FALSE(store->owns_file("cy", hash));
  store->add_file_owner("cy", hash);
  store->add_file_owner("cy", hash);
  EXPECT_TRUE(store->owns_file("cy", hash));
  store->remove_file_owners({hash});
  EXPECT_FALSE(store->owns_file("cy", hash));
}

TEST_P(StoreContract, KeepsTheLatestUsageOfManyUsersAndTheirMarks) {
  using std::chrono::hours;
  for (std::uint64_t step = 0; step < 80; ++step) {
    store->commit({.usage = {{"user" + std::to_string(step % 40), step}}});
  }
  store->commit(
      {.usage_marks = {{"ana", Timestamp{hours{5}}, {10}}, {"ana", Timestamp{hours{9}}, {30}}}});
  reopen();
  EXPECT_THAT(store->usage(),
              testing::AllOf(SizeIs(40), testing::Each(testing::Field(&UsageRecord::stored_bytes,
                                                                      testing::Ge(40)))));
  EXPECT_EQ(store->bytes_stored_by("user0"), 40);
  EXPECT_EQ(store->bytes_stored_by("user39"), 79);
  EXPECT_EQ(store->held_until("ana", Timestamp{hours{4}}).cpu_seconds, 0);
  EXPECT_EQ(store->held_until("ana", Timestamp{hours{8}}).cpu_seconds, 10);
  EXPECT_EQ(store->held_until("ana", Timestamp{hours{9}}).cpu_seconds, 30);
}

TEST_P(StoreContract, CountsTheStoredBytesOfRecordsThatLackThem) {
  store->save_cluster(sample_cluster());
  const JobId last = add_finished_jobs(*store, 3, 700, 10);
  store->count_stored_bytes();
  EXPECT_EQ(store->job(last)->record.stored_bytes, 7000);
  EXPECT_EQ(store->bytes_stored_by("ana"), 21000);
  EXPECT_THAT(ids_of(store->jobs_after(JobId{1}, 1)), ElementsAre(2));
}

TEST_P(StoreContract, ListsJobsByTheirEnds) {
  store->save_cluster(sample_cluster());
  add_finished_jobs(*store, 4, 1);
  JobRecord first = store->job(JobId{1})->record;
  JobRecord retried = store->job(JobId{3})->record;
  const Timestamp end = first.ended.value();
  first.ended = end + Duration{1};
  retried.state = State::running;
  store->commit({.jobs = {first, retried}});

  EXPECT_THAT(ids_of(store->jobs_by_end(end, JobId{}, 10)), ElementsAre(2, 4, 1));
  EXPECT_THAT(ids_of(store->jobs_by_end(end, JobId{3}, 1)), ElementsAre(4));
  EXPECT_THAT(ids_of(store->jobs_by_end(*first.ended, JobId{}, 10)), ElementsAre(1));
}

TEST_P(StoreContract, ASnapshotHasTheOpenJobsAndThoseThatTheyFollow) {
  fill_with_sample(*store);
  add_finished_jobs(*store, 1, 10);
  const Snapshot snapshot = store->snapshot();
  EXPECT_THAT(ids_of(snapshot.jobs), testing::UnorderedElementsAre(1, 2, 3));
  EXPECT_EQ(store->load_job(JobId{1})->unsuccessful, IndexSet(1, 2));
  EXPECT_THAT(indices_of(store->load_job(JobId{2})->open_tasks),
              testing::UnorderedElementsAre(0, 7, 8));
}

TEST_P(StoreContract, ListsInOrderAndByState) {
  fill_with_sample(*store);
  EXPECT_THAT(ids_of(store->jobs(JobId{UINT64_MAX}, 10, {})), ElementsAre(3, 2, 1));
  EXPECT_THAT(ids_of(store->jobs(JobId{2}, 1, {})), ElementsAre(2));
  EXPECT_THAT(ids_of(store->jobs(JobId{9}, 10, State::failed)), ElementsAre(1));
  EXPECT_THAT(indices_of(store->tasks(JobId{1}, 0, 10, State::failed)), ElementsAre(1));
  EXPECT_THAT(indices_of(store->tasks(JobId{1}, 0, 10, State::succeeded)), ElementsAre(0));
  EXPECT_THAT(indices_of(store->tasks_by_end(JobId{1}, 0, 10)), ElementsAre(1, 0));
  EXPECT_THAT(indices_of(store->tasks_by_end(JobId{1}, 1, 10)), ElementsAre(0));
  EXPECT_EQ(store->newest_job("bo", ""), JobId{3});
  EXPECT_EQ(store->newest_job("bo", "sort"), JobId{2});
  EXPECT_EQ(store->newest_job("ana", "sort"), std::nullopt);
  EXPECT_THAT(store->jobs_with_key("ana", "key-1"), SizeIs(1));
  EXPECT_THAT(store->jobs_with_key("bo", "key-1"), IsEmpty());
  EXPECT_EQ(store->latest_jobs_named("ana", "align", 5).back().memory.peak, 9U);
  EXPECT_THAT(store->latest_jobs_named("nobody", "align", 5), IsEmpty());
}

TEST_P(StoreContract, FindsTheUnfinishedJobsOfARareNameAndOfACommonOne) {
  store->save_cluster(sample_cluster());
  const std::string owner = sample_cluster().owner;
  for (const std::uint64_t ended : {3, 1500}) {
    const JobId last = add_finished_jobs(*store, ended, 1);
    const JobId reopened{raw(last) - 1};
    JobRecord record = store->job(reopened).value().record;
    record.state = State::pending;
    store->commit({.jobs = {record}});
    EXPECT_THAT(store->unfinished_jobs_named(owner, "finished"), ElementsAre(reopened));
    EXPECT_THAT(store->unfinished_jobs_named(owner, "other"), IsEmpty());
    EXPECT_THAT(store->unfinished_jobs_named("other", "finished"), IsEmpty());
    EXPECT_THAT(store->jobs_named(owner, "finished", reopened), ElementsAre(reopened, last));
    EXPECT_THAT(store->own_program(last).command, ElementsAre("true"));
    record.state = State::succeeded;
    store->commit({.jobs = {record}});
  }
}

TEST_P(StoreContract, APageEndsWithTheRecordThatFillsIt) {
  store->save_cluster(sample_cluster());
  constexpr std::size_t large = Database::page_bytes * 2 / 5;
  const JobId job = add_finished_jobs(*store, 1, 5, large);
  EXPECT_THAT(indices_of(store->tasks(job, 0, 1000, {})), ElementsAre(0, 1, 2));
  EXPECT_THAT(indices_of(store->tasks(job, 3, 1000, {})), ElementsAre(3, 4));
  EXPECT_THAT(indices_of(store->tasks_by_end(job, 1, 1000)), ElementsAre(1, 2, 3));

  const JobId last = add_finished_jobs(*store, 4, 1);
  Changes changes;
  for (StoredJob& each : store->jobs(last, 1000, {})) {
    each.record.reason.assign(each.record.id == job ? 3 * large : large, 'x');
    changes.jobs.push_back(std::move(each.record));
  }
  store->commit(changes);
  EXPECT_THAT(ids_of(store->jobs(last, 1000, {})), ElementsAre(5, 4, 3));
  EXPECT_THAT(ids_of(store->jobs(JobId{2}, 1000, State::succeeded)), ElementsAre(2, 1));
  EXPECT_THAT(ids_of(store->jobs(job, 1000, {})), ElementsAre(1)) << "though it is larger alone";
}

TEST_P(StoreContract, FindsTasksByStateAndAJobsNeighboursUpToALimit) {
  fill_with_sample(*store);
  Changes changes;
  for (const TaskIndex index : {3, 1, 2}) changes.tasks.push_back({JobId{3}, index});
  store->commit(changes);
  EXPECT_THAT(store->task_indices(JobId{1}, State::failed, 0, 10), ElementsAre(1));
  EXPECT_THAT(store->task_indices(JobId{3}, State::pending, 0, 2), ElementsAre(1, 2));
  EXPECT_THAT(store->task_indices(JobId{3}, State::pending, 3, 2), ElementsAre(3));
  EXPECT_THAT(store->task_indices(JobId{3}, State::running, 0, 2), IsEmpty());
  EXPECT_THAT(store->dependencies_around(JobId{2}, 1), SizeIs(2));
  EXPECT_EQ(to_json(store->dependencies_around(JobId{1}, 1)),
            to_json(store->dependencies_of(JobId{2})));
  EXPECT_THAT(store->dependencies_around(JobId{2}, 0), IsEmpty());
}

/// The next step in a task's life, of those that a store may keep in different ways.
TaskRecord moved_on(TaskRecord task, std::uint64_t way, std::uint64_t& end_order) {
  const AttemptRecord launch{.launch = LaunchId{task.index + 1}, .tracker = "n1"};
  task.attempts = {launch};
  task.state = way < 4 ? State::pending : way == 4 ? State::running : State::succeeded;
  if (way == 0) task.attempts.clear();
  task.provisional = way == 5;
  task.end_order = way == 6 ? ++end_order : 0;
  ++task.losses;  // So that no two versions are alike.
  return task;
}

TEST_P(StoreContract, TasksReadAsLastWrittenHoweverTheyShareRows) {
  fill_with_sample(*store);
  constexpr JobId job{3};
  std::map<TaskIndex, TaskRecord> model;
  std::mt19937_64 random(1);
  std::uint64_t end_order = 0;
  for (int commit = 1; commit <= 60; ++commit) {
    Changes changes;
    for (TaskIndex index = random() % 60; index < 300; index += random() % 60) {
      const std::uint64_t way = random() % 8;
      for (const TaskIndex end = index + 1 + random() % 40; index < end; ++index) {
        TaskRecord& task = model.try_emplace(index, TaskRecord{job, index}).first->second;
        if (task.state == State::succeeded && !task.provisional) continue;
        changes.tasks.push_back(task = moved_on(task, commit < 40 ? way % 6 : way, end_order));
      }
    }
    std::ranges::shuffle(changes.tasks, random);
    store->commit(changes);
    if (commit % 7 == 0) reopen();

    for (const auto state : std::initializer_list<std::optional<State>>{
             std::nullopt, State::pending, State::running, State::succeeded}) {
      const TaskIndex from = state ? random() % 300 : 0;
      const std::size_t limit = state ? 1 + random() % 50 : 1000;
      std::vector<TaskRecord> expected;
      for (const auto& [index, task] : model) {
        const bool wanted = index >= from && state.value_or(task.state) == task.state;
        if (wanted && expected.size() < limit) expected.push_back(task);
      }
      ASSERT_TRUE(ipc::to_binary(store->tasks(job, from, limit, state)) == ipc::to_binary(expected))
          << "after commit " << commit;
      if (!state || state == State::succeeded) continue;
      ASSERT_EQ(store->task_indices(job, *state, from, limit), indices_of(expected));
    }
  }
}

TEST_P(StoreContract, ATaskWithManyAttemptsReadsAsLastWrittenWhicheverOfThemChanged) {
  store->save_cluster(sample_cluster());
  const JobId job = add_finished_jobs(*store, 1, 1);
  TaskRecord task{.job = job};
  const auto write_and_compare = [&] {
    store->commit({.tasks = {task}});
    ASSERT_EQ(ipc::to_binary(store->tasks(job, 0, 1, {}).at(0)), ipc::to_binary(task));
  };
  for (std::uint64_t launch = 1; launch <= 25; ++launch) {
    task.attempts.push_back({.launch = LaunchId{launch}});
    write_and_compare();
  }
  task.attempts[3].excused = true;
  write_and_compare();
  task.attempts.pop_back();
  write_and_compare();
  reopen();
  task.attempts.back().tracker = "n2";
  task.attempts.push_back({.launch = LaunchId{26}});
  write_and_compare();

  task.attempts[attempts_per_page].excused = true;
  TaskRecord changed = task;
  changed.attempts.erase(changed.attempts.begin(), changed.attempts.begin() + attempts_per_page);
  changed.attempt_pages = 1;
  store->commit({.tasks = {changed}});
  EXPECT_EQ(ipc::to_binary(store->tasks(job, 0, 1, {}).at(0)), ipc::to_binary(task));
}

TEST_P(StoreContract, AReaderBesideItSeesOneCommitThroughoutATransaction) {
  store->save_cluster(sample_cluster());
  const JobId first = add_finished_jobs(*store, 1, 1);
  const std::unique_ptr<Database> beside = store->open_beside();
  StoreReader reader(*beside);
  JobId second{};
  beside->transaction([&] {
    EXPECT_EQ(reader.newest_job_id(), first);
    second = add_finished_jobs(*store, 1, 1);
    EXPECT_EQ(reader.newest_job_id(), first);
  });
  EXPECT_NE(second, first);
  beside->transaction([&] { EXPECT_EQ(reader.newest_job_id(), second); });
}

TEST_P(StoreContract, AnAddMovesItsUploadWithItsFilesAndGoesWithItsJob) {
  fill_with_sample(*store);
  store->commit(
      {.moved_items = {{ItemListId{2}, ItemListId{1}, 4}}, .claimed_uploads = {ItemListId{2}}});
  EXPECT_EQ(ItemCursor(*store).at(ItemListId{1}, 4).text, "unclaimed");
  EXPECT_EQ(store->add_with_key(JobId{1}, "key k").value().digest, 15U);
  store->commit({.forgotten_jobs = {{JobId{1}, ItemListId{1}}}});
  while (store->empty_trash_a_little()) {
  }
  EXPECT_FALSE(store->add_with_key(JobId{1}, "key k"));
  EXPECT_EQ(store->take_dereferenced_files(), std::vector{std::string(64, 'a')});
}

TEST_P(StoreContract, ACommitThatFailsChangesNothing) {
  fill_with_sample(*store);
  const std::string before = everything_in(*store);
  Changes changes{.issued = IssuedIds{50, 50, 50}, .claimed_uploads = {ItemListId{2}}};
  changes.added_jobs = sample_changes().added_jobs;  // They exist.
  EXPECT_THROW(store->commit(changes), StoreError);
  EXPECT_EQ(everything_in(*store), before);
  reopen();
  EXPECT_EQ(everything_in(*store), before);
}

TEST_P(StoreContract, AForgottenJobGoesInSlicesAndTakesNothingOfTheOthers) {
  fill_with_sample(*store);
  empty_the_trash(*store);
  const JobId large = add_finished_jobs(*store, 1, 10'000, 1);
  store->commit({.forgotten_jobs = {{large, {}, true}, {JobId{2}, {}, false}}});
  EXPECT_FALSE(store->job(large));
  const std::string others = everything_in(*store);

  EXPECT_TRUE(store->empty_trash_a_little());
  EXPECT_THAT(store->tasks(large, 0, 1, {}), SizeIs(1));
  reopen();
  EXPECT_THAT(store->next_in_trash(), ElementsAre(large, JobId{2}));
  empty_the_trash(*store);
  EXPECT_THAT(store->next_in_trash(), IsEmpty());
  EXPECT_THAT(store->tasks(large, 0, 1, {}), IsEmpty());
  EXPECT_EQ(everything_in(*store), others);
  EXPECT_THAT(store->program(JobId{3}).env, ElementsAre("HOME=/home/bo", "LANG=C"));
  EXPECT_EQ(store->snapshot().issued.job, raw(large));
}

TEST_P(StoreContract, ABackupIsOfOneMomentWhateverIsCommittedMeanwhile) {
  fill_with_sample(*store);
  const JobId large = add_finished_jobs(*store, 1, 1000, 3000);
  FolderBlobs blobs(scratch / "store");
  const OutputFiles outputs(blobs);
  const std::string long_output = std::string(3 << 20, 'a') + "end";
  outputs.write({JobId{1}, LaunchId{3}, Stream::err}, 0, long_output);
  outputs.write({JobId{4}, LaunchId{5}, Stream::out}, 0, "of the job in the trash");
  const ShippedFiles shipped(blobs);
  const std::string used(64, 'a');
  const std::string unused(64, 'b');
  for (const std::string& hash : {used, unused})
    blobs.write(shipped_blob(hash), 0, long_output, Blobs::Sync::now);
  const std::string before = everything_in(*store);
  const IssuedIds issued = store->snapshot().issued;

  BackupWriter writer(store->freeze(), outputs, shipped, {});
  std::string bytes = writer.next_slice();
  bytes += writer.next_slice();
  store->commit({.forgotten_jobs = {{large, {}, true}}});
  empty_the_trash(*store);
  add_finished_jobs(*store, 1, 2000, 4000);
  const LaunchId later{issued.launch + 1};
  outputs.write({JobId{1}, later, Stream::out}, 0, "later");
  BackupReader backup(scratch.write("backup", bytes + rest_of(writer)));

  const auto copy = open("copy");
  FolderBlobs copied_blobs(scratch / "copy");
  const OutputFiles copied(copied_blobs);
  const ShippedFiles copied_files(copied_blobs);
  restore_into(*copy, copied_blobs, backup);
  EXPECT_EQ(copied_files.hashes(), std::vector{used});
  EXPECT_TRUE(copied_files.read(used, 0, max_chunk_bytes) == long_output);
  EXPECT_NE(copy->cluster()->store, sample_cluster().store);
  EXPECT_EQ(to_json(copy->cluster()->users), to_json(sample_cluster().users));
  EXPECT_GT(copy->snapshot().issued.launch, issued.launch + 1'000'000'000);
  give_identity(*copy, issued);
  EXPECT_TRUE(everything_in(*copy) == before);
  EXPECT_TRUE(copied.read({JobId{1}, LaunchId{3}, Stream::err}, 0, max_chunk_bytes) == long_output);
  EXPECT_EQ(copied.read({JobId{1}, later, Stream::out}, 0, 9), "");
  EXPECT_FALSE(copied.has_any_of(JobId{4}));
  EXPECT_THAT(copy->tasks(JobId{4}, 0, 1, {}), IsEmpty());
}

TEST_P(StoreContract, ItsBackupIsRefusedWithAnyByteChangedMissingOrAdded) {
  fill_with_sample(*store);
  FolderBlobs blobs(scratch / "store");
  const OutputFiles outputs(blobs);
  outputs.write({JobId{1}, LaunchId{3}, Stream::err}, 0, "output");
  const ShippedFiles shipped(blobs);
  BackupWriter writer(store->freeze(), outputs, shipped, {});
  const std::string whole = rest_of(writer);
  const auto read_through = [this](const std::string& bytes) {
    std::filesystem::remove(scratch / "backup");  // On ext4, overwriting would cost a flush.
    std::ofstream(scratch / "backup", std::ios::binary) << bytes;
    for (BackupReader reader(scratch / "backup"); reader.next();) {
    }
  };

  read_through(whole);
  EXPECT_THROW(read_through(whole + '\0'), UsageError);
  for (std::size_t place = 0; place < whole.size(); ++place) {
    std::string changed = whole;
    changed[place] ^= 0x10;
    EXPECT_THROW(read_through(changed), UsageError) << place;
    EXPECT_THROW(read_through(whole.substr(0, place)), UsageError) << place;
  }
  EXPECT_THAT([&] { read_through(backup_preamble(backup_version + 1)); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("newer release")));
}

}  // namespace
}  // namespace muster::jobtracker
