#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using enum DependencyKind;

class Dependencies : public CoreTest {
 protected:
  Node& node = join("n1", {.cpus = 4});
};

TEST_F(Dependencies, AJobWaitsForItsParentAcrossARestart) {
  const JobId parent = submit_job(array_of(1));
  const JobId child = submit_job(depending(after, parent));
  const Launch launch = start(node);
  restart();
  register_again(node, {launch.id});
  EXPECT_EQ(why(child), "it waits for job 1 (work) to succeed");
  finish(node, launch);
  EXPECT_EQ(run(node).job, child);
}

TEST_F(Dependencies, AJobAfterAFailureRunsOnlyThen) {
  const JobId bad = submit_job(array_of(1));
  const JobId rescue = submit_job(depending(DependencyKind::after_failure, bad));
  const Launch launch = start(node);
  restart();
  register_again(node, {launch.id});
  finish(node, launch, AttemptState::failed);
  EXPECT_EQ(run(node).job, rescue);
  EXPECT_EQ(stored(submit_job(depending(DependencyKind::after_failure, rescue))).state,
            State::skipped);
}

TEST_F(Dependencies, AForgottenSuccessIsStillNoFailure) {
  const JobId good = submit_job(array_of(1));
  const JobId rescue = submit_job(depending(DependencyKind::after_failure, good));
  run(node);
  ASSERT_TRUE(forget(good).kept.empty());
  EXPECT_THAT([&] { retry(rescue); }, IsRefusedWith("did not fail and was forgotten"));
}

TEST_F(Dependencies, ARequeueIsNoEndForThoseThatWait) {
  const JobId parent = submit_job(array_of(1));
  const JobId child = submit_job(depending(DependencyKind::after_any, parent));
  const Launch launch = start(node);
  ask<Empty>(&Core::kill_job, ana, KillJobRequest{.job = parent, .requeue = true});
  EXPECT_EQ(node.kills, std::vector{launch.id});
  finish(node, launch, AttemptState::killed);
  EXPECT_EQ(run(node).job, parent);
  EXPECT_EQ(run(node).job, child);
}

TEST_F(Dependencies, ARetryUndoesAKillThatCameTooLateForEveryTask) {
  const JobId parent = submit_job(array_of(1));
  const JobId child = submit_job(depending(after, parent));
  const Launch launch = start(node);
  kill(parent);
  finish(node, launch);
  ASSERT_EQ(stored(child).state, State::skipped);

  retry(parent);
  EXPECT_EQ(stored(parent).state, State::succeeded);
  EXPECT_EQ(run(node).job, child);
}

TEST_F(Dependencies, ARetryRevivesAJobThatWasSubmittedAsItBegan) {
  const JobId parent = submit_job(array_of(1));
  run(node, AttemptState::failed);
  const auto submitted_child = send<SubmitWorkflowReply>(
      &Core::submit, ana, SubmitWorkflowRequest{.jobs = {{depending(after, parent)}}});
  retry(parent);

  run(node);
  EXPECT_EQ(run(node).job, std::get<SubmitWorkflowReply>(submitted_child->value()).jobs[0].id);
}

TEST_F(Dependencies, OnAJobThatHasEndedAreDecidedAtOnce) {
  const JobId good = submit_job(array_of(1));
  run(node);
  const JobId bad = submit_job(array_of(1));
  run(node, AttemptState::failed);

  const JobId skipped = submit_job(depending(after, bad));
  EXPECT_EQ(stored(skipped).state, State::skipped);
  EXPECT_EQ(stored(skipped).reason, "it depends on job 2 (work), which failed");
  submit_job(depending(after_any, bad));
  submit_job(depending(after, good));
  EXPECT_THAT(node.launches, SizeIs(2));

  forget(good);
  EXPECT_THAT([&] { submit_job(depending(after_any, good)); }, IsRefusedWith("has been forgotten"));
  EXPECT_THAT([&] { submit_job(depending(after_any, JobId{99})); }, IsRefusedWith("no such job"));
}

TEST_F(Dependencies, ASkippedJobsReasonLeadsToTheJobThatFailed) {
  JobId last = submit_job(array_of(1));
  for (int link = 0; link < 3; ++link) last = submit_job(depending(after, last));
  run(node, AttemptState::failed);
  EXPECT_EQ(stored(last).reason,
            "it depends on job 3 (work), which was skipped; the first to be skipped says: it "
            "depends on job 1 (work), which failed");
}

TEST_F(Dependencies, TaskByTaskAStragglerHoldsUpOnlyItsOwnFollower) {
  const JobId parent = submit_job(array_of(3));
  const JobId child = submit_job(depending(after_each, parent, 3));
  start(node);
  run(node, AttemptState::failed);
  run(node);

  const Launch launch = run(node);
  EXPECT_EQ(std::pair(launch.job, launch.task), std::pair(child, TaskNumber{3}));
  EXPECT_EQ(stored(child).counts,
            (TaskCounts{.total = 3, .pending = 1, .succeeded = 1, .skipped = 1}));
  EXPECT_EQ(why(child, 1), "it waits for task 1 of job 1 (work) to succeed");
  EXPECT_THAT([&] { submit_job(depending(after_each, parent, 4)); },
              IsRefusedWith("same task numbers"));
}

TEST_F(Dependencies, AJobThatIsFollowedTaskByTaskCannotBeForgottenYet) {
  const JobId parent = submit_job(array_of(1));
  submit_job(depending(after_each, parent));
  run(node);
  EXPECT_THAT(forget(parent).kept.at(0).reason, HasSubstr("still needed"));
  run(node);
  EXPECT_THAT(forget(parent).kept, IsEmpty());
}

TEST_F(Dependencies, RetryRevivesAllThatWasSkippedBecauseOfTheJob) {
  const JobId first = submit_job(array_of(2));
  const JobId second = submit_job(depending(after_each, first, 2));
  const JobId third = submit_job(depending(after, second));
  run(node, AttemptState::failed);
  run(node);
  run(node);
  ASSERT_EQ(stored(third).state, State::skipped);
  EXPECT_THAT([&] { retry(third); }, IsRefusedWith("depends on job 2"));

  const RetryJobReply reply = retry(first);
  EXPECT_EQ(reply.tasks, 1U);
  EXPECT_THAT(reply.dependents, ElementsAre(second, third));
  for (const JobId job : {first, second, third}) {
    ASSERT_THAT(node.launches, SizeIs(1));
    EXPECT_EQ(run(node).job, job);
    EXPECT_EQ(stored(job).state, State::succeeded);
  }
  EXPECT_THAT(core->modules().jobs.all(), IsEmpty());
}

TEST_F(Dependencies, RetryGoesThroughMoreFailuresThanOneSliceHolds) {
  Node& large = join("large", {.cpus = 10'000});
  const JobId job = submit_job(array_of(4500));
  std::vector<AttemptReport> failures;
  for (const Launch& launch : std::exchange(large.launches, {})) {
    failures.push_back({.launch = launch.id, .phase = Phase::ended, .result = AttemptResult{}});
  }
  report(large, failures);
  ASSERT_EQ(stored(job).counts.failed, 4500U);
  EXPECT_EQ(retry(job, 7).tasks, 1U);
  EXPECT_EQ(retry(job).tasks, 4499U);
  EXPECT_THAT(large.launches, SizeIs(4500));
}

TEST_F(Dependencies, ARetryRightAfterAKillRunsTheDyingTaskAgain) {
  const JobId job = submit_job(array_of(1));
  const Launch dying = start(node);
  kill(job);
  EXPECT_EQ(retry(job).tasks, 1U);
  finish(node, dying, AttemptState::killed);
  EXPECT_EQ(run(node).attempt, 2U);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Dependencies, AFailureRunsDownAVeryLongChainWithoutRecursion) {
  SubmitWorkflowRequest chain{{{{.name = "j0", .program = {.command = {"x"}}}}}};
  for (int link = 1; link < 20'000; ++link) {
    chain.jobs.push_back({{.name = "j" + std::to_string(link),
                           .program = {.command = {"x"}},
                           .dependencies = {{.kind = link % 2 == 0 ? after_each : after,
                                             .name = chain.jobs.back().spec.name}}}});
  }
  const JobId last = ask<SubmitWorkflowReply>(&Core::submit, ana, chain).jobs.back().id;
  run(node, AttemptState::failed);
  EXPECT_EQ(stored(last).state, State::skipped);
  EXPECT_THAT(stored(last).reason, HasSubstr("job 19999 (j19998), which was skipped"));
  EXPECT_THAT(core->modules().jobs.all(), IsEmpty());
}

TEST_F(Dependencies, ScatteredFailuresKeepTheFollowersRecordSmallAndAreAllSkipped) {
  constexpr std::uint64_t tasks = 2400;
  const JobId parent = submit_job(array_of(tasks));
  const JobId child = submit_job(depending(after_each, parent, tasks));
  update({.job = child, .hold = true});
  while (!node.launches.empty()) {
    const Launch launch = start(node);
    finish(node, launch, launch.task % 2 == 0 ? AttemptState::failed : AttemptState::succeeded);
  }
  ASSERT_EQ(stored(parent).counts.failed, tasks / 2);
  EXPECT_LE(stored(child).unstarted.interval_count(), 1024U);

  restart();
  register_again(node);
  update({.job = child, .hold = false});
  while (!node.launches.empty()) EXPECT_EQ(run(node).task % 2, 1U);
  EXPECT_EQ(stored(child).counts,
            (TaskCounts{.total = tasks, .succeeded = tasks / 2, .skipped = tasks / 2}));
}

}  // namespace
}  // namespace muster::jobtracker
