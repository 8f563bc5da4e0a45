#include "tests/jobtracker/store/sample.h"

#include <muster/ipc/json_archive.h>

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr Timestamp noon{1'700'000'000s};
constexpr SessionId sample_session{0xfedc'ba98'7654'3211};

void add_sample_job(Changes& changes, JobDefinition definition, JobRecord record,
                    AddedJob rest = {}) {
  record.id = definition.id;
  rest.definition = std::make_shared<JobDefinition>(std::move(definition));
  changes.added_jobs.push_back(std::move(rest));
  changes.jobs.push_back(std::move(record));
}

AttemptRecord good_attempt(std::uint64_t launch, const std::string& output) {
  return {.launch = LaunchId{launch},
          .session = sample_session,
          .tracker = "n1",
          .started = noon + 2s,
          .elapsed = 3s,
          .result = {.state = AttemptState::succeeded,
                     .exit_code = 0,
                     .cpu_time = 2s,
                     .peak_memory = 1 << 20,
                     .out = {output.size(), output},
                     .used_memory = 1 << 19},
          .memory = 1 << 30};
}

void add_failed_sample(Changes& changes) {
  changes.items.push_back({ItemListId{1}, 0, {{"a", {"1"}}, {"b\xff\0"s, {"2"}}}});
  changes.items.push_back({ItemListId{1}, 2, {{"c", {"3"}}, {"d", {"4"}, {}, "\0call"s}}});
  add_sample_job(
      changes,
      {JobId{1},
       "align",
       "ana",
       "bwa {}",
       {.items = 4,
        .fields = {"lane"},
        .batch = 2,
        .piped = true,
        .lease_kills = true,
        .calls = true},
       ItemListId{1},
       false,
       noon,
       1,
       "key-1",
       11,
       12,
       {13, 14},
       {"/data"},
       JobId{9}},
      {.state = State::failed,
       .options = {{2, 1 << 30, {{"gpu", 1}}},
                   {{"rack", "7"}},
                   -5,
                   3,
                   true,
                   1h,
                   2,
                   9s,
                   1,
                   true,
                   6,
                   false,
                   1ULL << 32},
       .counts = {.total = 4, .succeeded = 1, .failed = 1, .killed = 1, .skipped = 1},
       .killed_unstarted = {2, 3},
       .skipped_unstarted = {3, 4},
       .gave_up = true,
       .released = true,
       .priority_by_admin = true,
       .started = noon + 1s,
       .ended = noon + 9s,
       .reason = "too many failures",
       .counters = {{"rows", -7}},
       .cpu_time = 4s,
       .typical_time = 3s,
       .last_end_order = 2,
       .revision = 8,
       .stored_bytes = 5021,
       .reused = 1,
       .memory = {.peak = 9, .recent = 8, .estimate = 10, .learnt = true, .reruns = 2},
       .growth = GrowthRecord{true, {"lane"}, {2, 5, LineReader(true)}, "a bad line"},
       .stopped = State::failed,
       .earlier_needs = {{LaunchId{2}, {.cpus = 4, .shares = {{"gpu", 0.5}}}, true}},
       .time_limit_was_set = true,
       .parent_ends = {{JobId{9}, "index", State::killed}}},
      {.program = {{"bwa", "{}"}, "/data", {"A=1"}, "input", "in.{#}", "out.{#}", "none"}});

  changes.jobs.back().options.nodes = 2;
  changes.jobs.back().options.each_node = true;
  changes.adds.push_back({JobId{1}, "key k", 2, 2, 15, ItemListId{7}, {{"3", 1}}});

  AttemptRecord lost = good_attempt(2, "");
  lost.result = {.state = AttemptState::lost, .error = "its tasktracker was lost"};
  AttemptRecord failed = good_attempt(3, "");
  failed.result = {.signal = "SIGSEGV",
                   .err = {.size = 5000},
                   .stderr_tail = "boom",
                   .collected = {2, "ab"},
                   .served_at = {"n1:9"},
                   .no_retry = true,
                   .past_memory_limit = true,
                   .past_time_limit = true,
                   .requeued = true};
  failed.shared_units = {1};
  failed.other_nodes = {{SessionId{5}, "gone", {2}, lost.result, true, {{"rows", 4}}, true, true}};
  AttemptRecord excused = good_attempt(2, "");
  excused.result = {
      .error = "no /data", .command_started = false, .fault = FaultOf::machine_for_task};
  excused.excused = true;
  changes.tasks.push_back(
      {JobId{1}, 0, State::succeeded, {good_attempt(1, "a\x80\0b"s)}, 1, 0, 0, false, 2});
  changes.tasks.push_back({JobId{1},
                           1,
                           State::failed,
                           {lost, excused, failed},
                           3,
                           1,
                           1,
                           false,
                           1,
                           false,
                           1,
                           {SessionId{5}}});
  changes.tasks.back().requeues = 2;
}

/// Two that share a row as they have succeeded, one that may not, and two as they are launched.
void add_neighbours(Changes& changes, JobId job) {
  for (TaskIndex index = 4; index <= 8; ++index) {
    TaskRecord task{.job = job, .index = index, .attempts = {good_attempt(index + 1, "")}};
    if (index <= 6) {
      task.state = State::succeeded;
      task.accepted = 1;
      task.provisional = index == 6;
    } else {
      task.attempts = {{.launch = LaunchId{index + 1}, .session = sample_session, .tracker = "n1"}};
    }
    changes.tasks.push_back(std::move(task));
  }
}

void add_open_samples(Changes& changes) {
  changes.shared_envs.push_back({JobId{2}, {"HOME=/home/bo", "LANG=C"}});
  add_sample_job(
      changes,
      {JobId{2}, "sort", "bo", "sort", {.ranges = {{1, 9, 1}}, .digits = 2}, {}, true, noon + 1min},
      {.state = State::running,
       .options = {.all_cpus = true, .lists_every_end = true},
       .counts = {.total = 9, .pending = 2, .running = 1, .succeeded = 3, .skipped = 3},
       .skipped_unstarted = {1, 4},
       .killed = true,
       .trackers = {{SessionId{5}, "gone", true, true, 7, 3, 2, 1, "no /data"}}},
      {.program = {.command = {"sort"},
                   .env = {"LANG=de"},
                   .task_env = {"SEED={}"},
                   .task_cwd = "run{}",
                   .resolved_cwd = "/mnt/bo",
                   .log_path = "log",
                   .process = {027, ProcessSettings::unlimited, 1024, 0},
                   .linger = 10s,
                   .limit_threads = true},
       .shared_env = JobId{2},
       .dependencies = {{JobId{2}, JobId{1}, DependencyKind::after_each}}});
  AttemptRecord running = good_attempt(4, "");
  running.result = {.state = AttemptState::running};
  running.progress = {0.5, "half", {{"rows", 3}}};
  running.kill_grace = 5s;
  running.committing = true;
  running.room_is_free = true;
  changes.tasks.push_back(
      {.job = JobId{2}, .state = State::running, .attempts = {running}, .killed = true});
  // More than its row holds.
  AttemptRecord returned = good_attempt(4, "");
  returned.result = {.state = AttemptState::returned};
  std::vector<AttemptRecord>& attempts = changes.tasks.back().attempts;
  attempts.insert(attempts.begin(), 10, returned);
  add_neighbours(changes, JobId{2});

  add_sample_job(
      changes, {JobId{3}, "sum", "bo", "sum", {.ranges = {{10, 90, 20}}}, {}, true, noon + 1min},
      {.options = {.resources = {.shares = {{"gpu", 0.25}}},
                   .pin = true,
                   .on = {"n1", "n2"},
                   .not_on = {"n3"},
                   .begin = noon + 2h,
                   .warning = TimeWarning{"SIGUSR1", 1min, "step"},
                   .notes = {{"tool.comment", "why"}}},
       .counts = {.total = 5, .pending = 5},
       .unstarted = {0, 5},
       .stored_bytes = 3},
      {.program = {.command = {"sum"},
                   .files = {{"tool", std::string(64, 'a'), 3}},
                   .collect = {"*.txt"},
                   .map_reduce = MapReduce{"cat", "uniq", "sort", {{"a.b", "1"}}, "/out", "key"},
                   .script = "#!/bin/sh\n",
                   .launcher = "exec $MUSTER_SCRIPT",
                   .read_only = true},
       .shared_env = JobId{2},
       .dependencies = {{JobId{3}, JobId{2}, DependencyKind::after_any}}});
}

template <class Value>
void append_as_line(std::string& text, const Value& value) {
  text += ipc::to_json(value) + '\n';
}

void append_loaded(std::string& text, const LoadedJob& job) {
  append_as_line(text, job.record);
  append_as_line(text, job.open_tasks);
  append_as_line(text, job.unsuccessful.runs());
  append_as_line(text, job.dependencies);
}

void append_items(std::string& text, Store& store, ItemListId list, std::uint64_t count) {
  ItemCursor items(store);
  for (TaskIndex index = 0; index < count; ++index) append_as_line(text, items.at(list, index));
}

void append_job(std::string& text, Store& store, const JobDefinition& job) {
  append_as_line(text, job);
  append_loaded(text, store.load_job(job.id).value());
  append_as_line(text, store.program(job.id));
  append_as_line(text, store.dependencies_of(job.id));
  append_as_line(text, store.dependents_of(job.id));
  append_as_line(text, store.jobs_with_key(job.user, job.submit_key));
  append_as_line(text, store.newest_job(job.user, job.name));
  append_as_line(text, store.newest_job(job.user, ""));
  append_items(text, store, job.item_list, job.array.items);
  for (auto page = store.tasks(job.id, 0, 1000, {}); !page.empty();
       page = store.tasks(job.id, page.back().index + 1, 1000, {})) {
    append_as_line(text, page);
  }
  append_as_line(text, store.tasks(job.id, 0, 1000, State::failed));
  append_as_line(text, store.tasks_by_end(job.id, 0, 1000));
}

}  // namespace

ClusterRecord sample_cluster() {
  const QueueSpec queue{.arguments = {"-c", "8"},
                        .max = 3,
                        .time_limit = std::chrono::hours{4},
                        .labels = {{"rack", "7"}},
                        .resources = {{"licence", 2}},
                        .tasktracker = "/opt/tasktracker",
                        .setup = "module load cuda",
                        .shares = {"/data:ro"}};
  return {StoreId{77},
          "ana",
          {{"ana", Role::admin, std::string(32, 'a'), "request 1", "ana1", {64, 0, 1 << 30}},
           {"tasktracker", Role::tasktracker, std::string(32, 't')}},
          28021,
          28022,
          {{2, queue, "request 2", true, Resources{8, 1 << 30}}},
          2};
}

Changes sample_changes() {
  Changes changes{.issued = IssuedIds{.job = 3, .launch = 9, .item_list = 2}};
  add_failed_sample(changes);
  add_open_samples(changes);
  changes.items.push_back(
      {ItemListId{2}, 0, {{"unclaimed", {}, {{"in/a", std::string(64, 'a'), 3, true, true}}}}});
  changes.uploads.push_back({ItemListId{2}, "ana", 1, 99, noon, 12, 98});
  TrackerInfo info{"n1", true, {8, 1 << 30, {{"gpu", 2}}}, {{"rack", "7"}}, 1, "host", "1.0"};
  info.sharing = {true, true, true, "bo", "it is old", {"/data"}, true};
  info.units = {{"gpu", {"0", "1"}}};
  info.reserved = info.can_pin = true;
  changes.trackers.push_back({SessionId{5},
                              1,
                              {.name = "gone"},
                              noon,
                              true,
                              true,
                              {},
                              0,
                              {},
                              {},
                              true,
                              {},
                              noon,
                              noon - std::chrono::seconds{30}});
  changes.trackers.push_back({sample_session,
                              6,
                              info,
                              noon,
                              false,
                              true,
                              noon + 1h,
                              2,
                              4h,
                              "its disk is full",
                              false,
                              {"bo", true}});
  changes.usage = {{"ana", 5021, {7200.5, 3600}, noon, 12.25, noon + 9s}, {"bo", 3}};
  // So many that the first ones move to their table.
  for (char letter = 'a'; letter < 'q'; ++letter) changes.usage.push_back({"user-"s + letter});
  changes.usage_marks = {{"ana", std::chrono::floor<std::chrono::hours>(noon), {60, 30}}};
  return changes;
}

void fill_with_sample(Store& store) {
  store.save_cluster(sample_cluster());
  store.commit(sample_changes());
  store.derive_file_owners();
  store.commit({.forgotten_jobs = {{add_finished_jobs(store, 1, 2), {}, true}}});
}

void give_identity_of_sample(Store& store) {
  ClusterRecord cluster = store.cluster().value();
  cluster.store = sample_cluster().store;
  store.save_cluster(cluster);
  store.commit({.issued = IssuedIds{.job = 4, .launch = 11, .item_list = 2}});
}

JobId add_finished_jobs(Store& store, std::uint64_t jobs, std::uint64_t tasks,
                        std::size_t output_bytes, const std::string& prefix) {
  constexpr std::size_t tasks_per_commit = 20'000;
  IssuedIds issued = store.snapshot().issued;
  const std::string owner = store.cluster()->owner;
  const std::string output(output_bytes, 'x');
  Changes changes;
  while (jobs-- > 0) {
    const JobId id{++issued.job};
    const std::string name = prefix.empty() ? "finished" : prefix + std::to_string(raw(id));
    add_sample_job(changes, {id, name, owner, "true", {.ranges = {{1, tasks, 1}}}},
                   {.state = State::succeeded,
                    .counts = {.total = tasks, .succeeded = tasks},
                    .started = noon,
                    .ended = noon + 1min,
                    .last_end_order = output.empty() ? 0 : tasks},
                   {.program = {.command = {"true"}}});
    for (TaskIndex index = 0; index < tasks; ++index) {
      changes.tasks.push_back({.job = id,
                               .index = index,
                               .state = State::succeeded,
                               .attempts = {good_attempt(++issued.launch, output)},
                               .accepted = 1,
                               .end_order = output.empty() ? 0 : index + 1});
      if (changes.tasks.size() == tasks_per_commit) store.commit(std::exchange(changes, {}));
    }
  }
  changes.issued = issued;
  store.commit(changes);
  return JobId{issued.job};
}

std::string everything_in(Store& store) {
  std::string text;
  Snapshot snapshot = store.snapshot();
  append_as_line(text, store.cluster());
  append_as_line(text, snapshot.issued);
  append_as_line(text, snapshot.trackers);
  append_as_line(text, snapshot.uploads);
  for (const UploadRecord& upload : snapshot.uploads) {
    append_items(text, store, upload.list, upload.items);
  }
  for (const LoadedJob& job : snapshot.jobs) append_loaded(text, job);
  for (const StoredJob& job : store.jobs(JobId{snapshot.issued.job}, 1000, {})) {
    append_job(text, store, job.definition);
  }
  append_as_line(text, snapshot.usage);
  append_as_line(text, store.held_until("ana", noon));
  return text;
}

void empty_the_trash(Store& store) {
  while (store.empty_trash_a_little()) {
  }
}

}  // namespace muster::jobtracker
