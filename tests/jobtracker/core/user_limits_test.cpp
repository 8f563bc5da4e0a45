// Users' limits, what they have used, and how long finished jobs are kept.
#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Limits : public CoreTest {
 protected:
  void limit_ana(const UserLimits& limits) {
    users.at(0).limits = limits;
    core->set_users(users);
    settle();
  }

  void finish_with_output(Node& node, std::uint64_t bytes) {
    const AttemptResult result{.state = AttemptState::succeeded, .out = {.size = bytes}};
    report(node,
           {{.launch = start(node).id, .phase = Phase::ended, .elapsed = 1s, .result = result}});
  }

  UserUsage usage_of_ana() const { return core->total_usage().at(0); }
};

TEST_F(Limits, CpusAreCappedAcrossJobsAndTheRestGoesToOthers) {
  limit_ana({.max_cpus = 3});
  Node& node = join("n1", {.cpus = 8});
  submit_job(array_of(2));
  const JobId second = submit_job(array_of(5));
  ASSERT_THAT(node.launches, SizeIs(3));
  EXPECT_THAT(why(second), HasSubstr("ana's tasks hold 3, and the user's --max-cpus is 3"));
  EXPECT_THAT(core->backlog(), IsEmpty());
  run(node);
  EXPECT_THAT(node.launches, SizeIs(3));
  submitted(array_of(3), ben);
  EXPECT_THAT(node.launches, SizeIs(6));
  limit_ana({});
  EXPECT_THAT(node.launches, SizeIs(8));
}

TEST_F(Limits, HoldAfterARestart) {
  limit_ana({.max_cpus = 1});
  Node& node = join("n1", {.cpus = 4});
  submit_job(array_of(3));
  const Launch first = start(node);
  restart();
  register_again(node, {first.id});
  EXPECT_THAT(node.launches, IsEmpty());
  finish(node, first);
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Limits, SparesCount) {
  limit_ana({.max_cpus = 3});
  Node& node = join("n1", {.cpus = 2});
  submit_job(array_of(1000));
  for (int ended = 0; ended < 10; ++ended) finish(node, start(node), AttemptState::succeeded, 1ms);
  EXPECT_THAT(node.launches, SizeIs(3));
}

TEST_F(Limits, RivalsCount) {
  limit_ana({.max_cpus = 1});
  Node& first = join("n1");
  submit_job(array_of(2, {.speculate = true}));
  run(first);
  start(first);
  Node& second = join("n2");
  pass(5s);
  EXPECT_THAT(second.launches, IsEmpty());
  limit_ana({.max_cpus = 2});
  EXPECT_THAT(second.launches, SizeIs(1));
}

TEST_F(Limits, AllCpusGoesOnlyWhereThatIsWithinTheLimit) {
  limit_ana({.max_cpus = 4});
  Node& large = join("large", {.cpus = 8});
  const SubmittedJob job = submitted(array_of(2, {.all_cpus = true}), ana);
  EXPECT_THAT(job.warning, HasSubstr("(at least 8), and ana's --max-cpus is 4"));
  Node& small = join("small", {.cpus = 4});
  run(small);
  EXPECT_THAT(small.launches, SizeIs(1));
  EXPECT_THAT(large.launches, IsEmpty());
}

TEST_F(Limits, ATaskAboveTheLimitIsExplainedAndHoldsUpNoOther) {
  limit_ana({.max_cpus = 2});
  Node& node = join("n1", {.cpus = 8});
  const SubmittedJob wide = submitted(array_of(1, {.resources = {.cpus = 4}}), ana);
  EXPECT_THAT(wide.warning, HasSubstr("it asks for 4 CPUs, and ana's --max-cpus is 2"));
  EXPECT_EQ(why(wide.id), wide.warning);
  submit_job(array_of(2));
  EXPECT_THAT(node.launches, SizeIs(2));
}

TEST_F(Limits, NarrowTasksDoNotStarveAWideOne) {
  limit_ana({.max_cpus = 2});
  Node& node = join("n1", {.cpus = 8});
  submit_job(array_of(100));
  const JobId wide = submit_job(array_of(1, {.resources = {.cpus = 2}}));
  run(node);
  run(node);
  ASSERT_THAT(node.launches, SizeIs(1));
  EXPECT_EQ(node.launches.front().job, wide);
}

TEST_F(Limits, GpusAreCappedAndTasksWithoutOneGoOn) {
  limit_ana({.max_gpus = 1});
  Node& node = join("n1", {.cpus = 8, .named = {{"gpu", 4}}});
  const JobId job = submit_job(array_of(3, {.resources = {.named = {{"gpu", 1}}}}));
  EXPECT_THAT(why(job), HasSubstr("--max-gpus is 1"));
  submit_job(array_of(2));
  EXPECT_THAT(node.launches, SizeIs(3));
}

TEST_F(Limits, PastTheStoredBytesTasksWaitAndSubmitsAreRefusedUntilAForget) {
  limit_ana({.max_stored = 100});
  Node& node = join("n1");
  const JobId first = submitted(array_of(1), ana, "key").id;
  const JobId second = submit_job(array_of(1));
  finish_with_output(node, 101);
  EXPECT_EQ(stored(first).stored_bytes, 101);
  restart();
  register_again(node);
  EXPECT_THAT(node.launches, IsEmpty());
  EXPECT_THAT(why(second), HasSubstr("store 101B, and the user's --max-stored is 100B"));
  EXPECT_THAT([&] { submit_job(array_of(1)); }, IsRefusedWith("--max-stored is 100B"));
  EXPECT_EQ(submitted(array_of(1), ana, "key").id, first);
  forget(first);
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Limits, ItemsCountAndAFileOfSeveralItemsCountsOnce) {
  limit_ana({.max_stored = 100});
  const Item item{.text = "ab", .files = {{"in", std::string(64, 'a'), 90}}};
  const auto upload = [&](ItemListId list, std::uint64_t first, std::size_t count) {
    return ask<UploadItemsReply>(&Core::upload_items, ana,
                                 UploadItemsRequest{list, first, std::vector(count, item)})
        .list;
  };
  EXPECT_THAT([&] { upload({}, 0, 6); }, IsRefusedWith("this needs 102B more"));
  NewJob job{.spec = {.program = {.command = {"work"}}, .array = {.items = 4}}};
  job.item_list = upload(upload({}, 0, 2), 2, 2);
  ask<SubmitWorkflowReply>(&Core::submit, ana, SubmitWorkflowRequest{{job}});
  EXPECT_EQ(usage_of_ana().stored_bytes, 98);
}

TEST_F(Limits, UsageCountsRunningTasksAndOutlastsForgetAndRestart) {
  Node& node = join("n1", {.cpus = 4, .named = {{"gpu", 1}}});
  const JobId job = submit_job(array_of(1, {.resources = {.cpus = 4, .named = {{"gpu", 1}}}}));
  const Launch launch = start(node);
  pass(9s);
  EXPECT_DOUBLE_EQ(usage_of_ana().cpu_hours, 0.01);
  finish(node, launch, AttemptState::failed, 30min);
  forget(job);
  restart();
  EXPECT_DOUBLE_EQ(usage_of_ana().cpu_hours, 2);
  EXPECT_DOUBLE_EQ(usage_of_ana().gpu_hours, 0.5);
}

TEST_F(Limits, EachHourOfUseIsMarkedOnceAlsoIfTheJobtrackerWasDown) {
  const Timestamp midnight = now.wall;
  core->set_time(now = {now.instant, midnight + 1h - 5s});
  Node& node = join("n1");
  submit_job(array_of(1));
  const Launch launch = start(node);
  pass(8s);
  finish(node, launch, AttemptState::succeeded, 8s);
  for (int start = 0; start < 2; ++start) {
    now.wall += 24h;
    restart();
    pass(1s);
  }
  const auto& marks = store.usage_marks();
  ASSERT_THAT(marks, SizeIs(2));
  EXPECT_EQ(marks[0].time, midnight + 1h);
  EXPECT_DOUBLE_EQ(marks[0].total.cpu_seconds, 5);
  EXPECT_EQ(marks[1].time, midnight + 2h);
  EXPECT_DOUBLE_EQ(marks[1].total.cpu_seconds, 8);
}

TEST_F(Limits, FairShareOutlastsARestart) {
  Node& node = join("n1");
  submit_job(array_of(5));
  const JobId of_ben = submitted(array_of(5), ben).id;
  const Launch long_one = start(node);
  pass(20s);
  restart();
  register_again(node, {long_one.id});
  finish(node, long_one, AttemptState::succeeded, 20s);
  for (int turn = 0; turn < 3; ++turn) {
    const Launch launch = start(node);
    EXPECT_EQ(launch.job, of_ben);
    pass(1s);
    finish(node, launch);
  }
}

TEST_F(Limits, OldFinishedJobsAreForgottenOnlyIfThatWasAskedFor) {
  Node& node = join("n1");
  const JobId followed = submit_job(array_of(1));
  run(node);
  JobSpec follower = depending(DependencyKind::after_each, followed);
  follower.options.hold = true;
  const JobId open = submit_job(follower);
  for (int job = 0; job < 250; ++job) kill(submit_job(array_of(1, {.hold = true})));
  const JobId recent = submit_job(array_of(1, {.hold = true}));
  core->set_time(now = {now.instant, now.wall + 48h});
  kill(recent);
  pass(61s);
  EXPECT_THAT(store.jobs(), SizeIs(253));

  settings.keep_finished = 24h;
  restart();
  pass(61s);
  using testing::Key;
  EXPECT_THAT(store.jobs(), testing::ElementsAre(Key(followed), Key(open), Key(recent)));
}

}  // namespace

}  // namespace muster::jobtracker
