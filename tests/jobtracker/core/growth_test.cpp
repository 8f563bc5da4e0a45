// Open jobs, --lines-from, and jobs with no task.
#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class GrowingJobs : public CoreTest {
 protected:
  static JobSpec open_job(JobOptions options = {}) {
    return {.program = {.command = {"work", "{}"}},
            .array = {.open = true},
            .options = std::move(options)};
  }
  static JobSpec lines_from(JobId parent) {
    JobSpec spec = open_job();
    spec.dependencies = {{.job = parent, .lines = true}};
    return spec;
  }

  AddItemsReply add(const AddItemsRequest& request, const std::optional<CallingTask>& task = {}) {
    return ask<AddItemsReply>(&Core::add_items, ana, task, request);
  }
  void close(JobId job) { add({.job = job, .close = true}); }

  std::vector<std::string> texts_of(JobId job) const {
    std::vector<std::string> texts;
    for (const Item& item : store.items_of(store.jobs().at(job).definition->item_list))
      texts.push_back(item.text);
    return texts;
  }

  /// Ends the node's next launch, which has written `text`.
  void print(Node& node, const std::string& text) {
    const Launch launch = start(node);
    AttemptResult result{.state = AttemptState::succeeded, .out = {.size = text.size()}};
    (text.size() > max_inline_output ? store.outputs[launch.id] : result.out.data) = text;
    report(node, {{.launch = launch.id, .phase = Phase::ended, .result = result}});
  }
};

TEST_F(GrowingJobs, AJobWithNoTaskSucceedsOnceItsParentsHave) {
  Node& node = join("n1");
  JobSpec empty{.program = {.command = {"work", "{}"}}, .array = {.allow_empty = true}};
  EXPECT_EQ(stored(submit_job(empty)).state, State::succeeded);

  const JobId parent = submit_job(array_of(1));
  empty.dependencies = {{DependencyKind::after, parent}};
  const JobId child = submit_job(empty);
  EXPECT_THAT(why(child), HasSubstr("waits for job"));
  run(node, AttemptState::failed);
  EXPECT_EQ(stored(child).state, State::skipped);
  EXPECT_THAT(retry(parent).dependents, ElementsAre(child));
  run(node);
  EXPECT_EQ(stored(child).state, State::succeeded);
}

TEST_F(GrowingJobs, AnOpenJobEndsOnlyOnceItIsClosed) {
  Node& node = join("n1");
  const JobId job = submit_job(open_job());
  EXPECT_EQ(add({.job = job, .items = {{"a"}}}).first_task, 1U);
  EXPECT_EQ(run(node).item.text, "a");
  restart();
  register_again(node);
  EXPECT_THAT(why(job), HasSubstr("it is open"));
  EXPECT_EQ(add({.job = job, .items = {{"b"}}, .close = true}).first_task, 2U);
  EXPECT_EQ(run(node).item.text, "b");
  EXPECT_EQ(stored(job).state, State::succeeded);
  close(job);
}

TEST_F(GrowingJobs, AKeyAddsOnceInOneRoundAndAfterARestartAndAClose) {
  const JobId job = submit_job(open_job());
  const AddItemsRequest request{.job = job, .add_key = "k", .items = {{"a"}, {"b"}}};
  send<AddItemsReply>(&Core::add_items, ana, std::nullopt, request);
  EXPECT_TRUE(add(request).repeated);
  close(job);
  restart();
  EXPECT_TRUE(add(request).repeated);
  const auto other_items = [&] { add({.job = job, .add_key = "k", .items = {{"c"}}}); };
  EXPECT_THAT(other_items, IsRefusedWith("other items"));
  EXPECT_THAT(texts_of(job), ElementsAre("a", "b"));
}

TEST_F(GrowingJobs, ARefusedAddChangesNothing) {
  const JobId job = submit_job(open_job());
  const JobId plain = submit_job(array_of(1));
  const JobId foreign = submitted(open_job(), ben).id;
  add({.job = job, .items = {{"a"}}});
  const auto adding = [this](JobId to, const std::vector<std::string>& fields = {}) {
    return [=, this] { add({.job = to, .items = {{"x"}}, .fields = fields}); };
  };
  EXPECT_THAT(adding(plain), IsRefusedWith("is not open"));
  EXPECT_THAT(adding(foreign), IsRefusedWith("belongs to ben"));
  EXPECT_THAT(adding(submit_job(lines_from(plain))), IsRefusedWith("alone"));
  EXPECT_THAT(adding(job, {"1", "2"}), IsRefusedWith("these are values for {1} {2}"));
  users.front().limits.max_stored = 1;
  restart();
  EXPECT_THAT(adding(job), IsRefusedWith("stor"));
  close(job);
  EXPECT_THAT(adding(job), IsRefusedWith("is closed"));
  EXPECT_THAT(texts_of(job), ElementsAre("a"));
  EXPECT_THAT(texts_of(foreign), IsEmpty());
}

TEST_F(GrowingJobs, AKillOrTooManyFailuresStopItAndRetryOpensItAgain) {
  Node& node = join("n1");
  const JobId job = submit_job(open_job({.max_failures = 1}));
  const auto adding = [&] { add({.job = job, .items = {{"a"}}}); };
  kill(job);
  EXPECT_EQ(stored(job).state, State::killed);
  EXPECT_THAT(adding, IsRefusedWith("it was killed"));
  EXPECT_TRUE(retry(job).resumed);
  adding();
  run(node, AttemptState::failed);
  EXPECT_EQ(stored(job).state, State::failed);
  EXPECT_THAT(adding, IsRefusedWith("gave up"));
}

TEST_F(GrowingJobs, ItFailsOnceItsLeaseIsNotRenewed) {
  JobSpec spec = open_job();
  spec.array.lease = 10s;
  const JobId job = submit_job(spec);
  pass(8s);
  add({.job = job});
  pass(8s);
  EXPECT_EQ(stored(job).state, State::pending);
  restart();
  pass(11s);
  EXPECT_EQ(stored(job).state, State::failed);
}

TEST_F(GrowingJobs, ALeaseDoesNotRunOutWhileTheJobtrackerStandsStill) {
  JobSpec spec = open_job();
  spec.array.lease = 10s;
  const JobId job = submit_job(spec);
  core->set_time(now = {now.instant + 1h, now.wall + 1h});
  pass(1s);
  EXPECT_EQ(stored(job).state, State::pending);
  pass(11s);
  EXPECT_EQ(stored(job).state, State::failed);
}

TEST_F(GrowingJobs, ALeaseCanKillTheJobAndItsWorkersAreThenReleased) {
  Node& node = join("n1");
  JobSpec spec = open_job();
  spec.array = {.open = true, .lease = 10s, .lease_kills = true, .calls = true};
  const JobId job = submit_job(spec);
  add({.job = job, .items = {{.data = "a"}, {.data = "b"}}});
  const Launch launch = start(node);
  pass(11s);
  EXPECT_THAT(node.kills, ElementsAre(launch.id));
  EXPECT_THAT(node.released, IsEmpty());
  finish(node, launch, AttemptState::killed);
  EXPECT_EQ(stored(job).state, State::killed);
  EXPECT_THAT(node.released, ElementsAre(job));
}

TEST_F(GrowingJobs, ClosedWithAFailureItRunsItsTasksAndThenFails) {
  Node& node = join("n1");
  const JobId job = submit_job(open_job());
  const JobId child = submit_job(depending(DependencyKind::after, job));
  EXPECT_THAT([&] { add({.job = job, .failure = "cut"}); }, IsRefusedWith("also close"));
  add({.job = job, .items = {{"a"}}, .close = true, .failure = "cut"});
  EXPECT_EQ(run(node).item.text, "a");
  EXPECT_EQ(stored(job).state, State::failed);
  EXPECT_EQ(stored(job).growth->failure, "cut");
  EXPECT_EQ(stored(child).state, State::skipped);
  retry(job);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(GrowingJobs, ATaskThatRunsAgainAddsOnlyWhatIsNew) {
  Node& node = join("n1");
  const JobId job = submit_job(open_job({.hold = true}));
  const JobId adder = submit_job(array_of(1));
  Launch launch = start(node);
  const auto add_by_task = [&](std::vector<Item> items) {
    add({.job = job, .items = std::move(items)},
        core->calling_task(tracker_key, node.session, launch.id));
  };
  add_by_task({{"a"}, {"b"}});
  add_by_task({{"c"}});
  add_by_task({{"c"}});
  const auto by_another_key = [&] { core->calling_task(ben, node.session, launch.id); };
  EXPECT_THAT(by_another_key, IsRefusedWith("not count"));
  finish(node, launch, AttemptState::failed);
  EXPECT_THAT([&] { add_by_task({{"late"}}); }, IsRefusedWith("not count"));

  retry(adder);
  launch = start(node);
  for (int time = 0; time < 3; ++time) add_by_task({{"c"}});
  add_by_task({{"b"}, {"a"}});
  add_by_task({{"d"}});
  EXPECT_THAT(texts_of(job), ElementsAre("a", "b", "c", "c", "c", "d"));
}

TEST_F(GrowingJobs, LinesComeInTaskOrderAcrossRestarts) {
  settings.line_bytes_per_round = 1000;
  restart();
  Node& node = join("n1");
  const JobId parent = submit_job(array_of(3));
  const std::string long_line(5000, 'x');
  print(node, "a\r\n\n b");
  print(node, "");
  print(node, long_line + "\nc\n");

  send<SubmitWorkflowReply>(&Core::submit, ana, SubmitWorkflowRequest{{{lines_from(parent)}}});
  const JobId child{raw(parent) + 1};
  for (int rounds = 1; !store.jobs().contains(child) || stored(child).is_growing(); ++rounds) {
    ASSERT_LT(rounds, 100);
    store.carry_out(core->begin_round().value());
    core->end_round();
    if (rounds % 3 == 0) restart();
  }
  EXPECT_THAT(texts_of(child), ElementsAre("a", " b", long_line, "c"));
}

TEST_F(GrowingJobs, NoLinesIsASuccessAndTheParentStaysUntilItIsRead) {
  Node& node = join("n1");
  const JobId parent = submit_job(array_of(1));
  JobSpec spec = lines_from(parent);
  spec.dependencies.push_back({DependencyKind::after, submit_job(array_of(1))});
  const JobId child = submit_job(spec);
  run(node);
  EXPECT_THAT(forget(parent).kept.at(0).reason, HasSubstr("takes its lines"));
  run(node);
  EXPECT_EQ(stored(child).state, State::succeeded);
  EXPECT_THAT(forget(parent).kept, IsEmpty());
}

TEST_F(GrowingJobs, ABadLineFailsTheJobBeforeAnyTaskStarts) {
  settings.line_bytes_per_round = 2;
  restart();
  Node& node = join("n1");
  const JobId child = submit_job(lines_from(submit_job(array_of(1))));
  print(node, {"a\nb\nc\0\n", 7});
  EXPECT_EQ(stored(child).state, State::failed);
  EXPECT_THAT(stored(child).growth->failure, HasSubstr("task 1, line 3: there is a NUL"));
  EXPECT_THAT(node.launches, IsEmpty());
}

TEST_F(GrowingJobs, LinesOrTasksThatCannotBeFollowedAreRefusedAtSubmit) {
  JobSpec writes_file = array_of(1);
  writes_file.program.stdout_path = "out";
  const auto submitting = [this](const JobSpec& spec) { return [=, this] { submit_job(spec); }; };
  EXPECT_THAT(submitting(lines_from(submit_job(writes_file))), IsRefusedWith("goes to a file"));
  EXPECT_THAT(submitting(lines_from(submitted(array_of(1), ben).id)),
              IsRefusedWith("belongs to ben"));
  EXPECT_THAT(submitting(depending(DependencyKind::after_each, submit_job(open_job()))),
              IsRefusedWith("may get more tasks"));
  JobSpec own_source = open_job();
  own_source.name = "loop";
  own_source.dependencies = {{.name = "loop", .lines = true}};
  EXPECT_THAT(submitting(own_source), IsRefusedWith("cycle"));
  EXPECT_EQ(store.jobs().size(), 3U);
}

}  // namespace
}  // namespace muster::jobtracker
