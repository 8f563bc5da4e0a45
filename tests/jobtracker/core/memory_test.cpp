// Claims of memory that grow, are learnt, or are estimated.
#include <algorithm>

#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::uint64_t mib = 1 << 20;
constexpr std::uint64_t gib = 1 << 30;

JobSpec ranged(std::uint64_t tasks, std::uint64_t start, std::uint64_t top) {
  return array_of(tasks, {.resources = {.memory = start}, .max_memory = top});
}

JobSpec automatic(std::uint64_t tasks, const std::string& name = "align") {
  JobSpec spec = array_of(tasks, {.auto_memory = true});
  spec.name = name;
  return spec;
}

class Memory : public CoreTest {
 protected:
  /// Ends the node's next launch as a task that needs so much would. Returns its claim.
  std::uint64_t run_needing(Node& node, std::uint64_t bytes) {
    const Launch launch = node.launches.at(0);
    node.launches.pop_front();
    const bool fails = !launch.memory_is_estimate && bytes > launch.memory;
    const AttemptResult result{.state = fails ? AttemptState::failed : AttemptState::succeeded,
                               .used_memory = fails ? launch.memory + 1 : bytes,
                               .past_memory_limit = fails};
    report(node, {{.launch = launch.id,
                   .phase = Phase::ended,
                   .elapsed = std::chrono::seconds{1},
                   .result = result}});
    return launch.memory;
  }

  std::vector<std::uint64_t> claims_until_idle(Node& node, std::uint64_t bytes) {
    std::vector<std::uint64_t> claims;
    while (!node.launches.empty()) claims.push_back(run_needing(node, bytes));
    return claims;
  }

  std::string last_error(JobId job) const { return stored(job, 0).attempts.back().result.error; }
};

TEST_F(Memory, RangeDoublesAtNoCostInRetries) {
  Node& node = join("n1", {.memory = 64 * gib});
  const JobId job = submit_job(ranged(1, 2 * gib, 32 * gib));
  EXPECT_EQ(claims_until_idle(node, 7 * gib), (std::vector{2 * gib, 4 * gib, 8 * gib}));
  EXPECT_EQ(stored(job).state, State::succeeded);
  EXPECT_EQ(stored(job, 0).failures, 0U);
  EXPECT_EQ(stored(job).memory.reruns, 2U);
}

TEST_F(Memory, PastTheTopATaskFailsUntilARetryRaisesIt) {
  Node& node = join("n1", {.memory = 64 * gib});
  const JobId job = submit_job(ranged(1, 2 * gib, 5 * gib));
  EXPECT_EQ(claims_until_idle(node, 7 * gib), (std::vector{2 * gib, 4 * gib, 5 * gib}));
  EXPECT_EQ(stored(job).state, State::failed);
  EXPECT_THAT(last_error(job), HasSubstr("the top of its range"));

  ask<RetryJobReply>(&Core::retry_job, ana,
                     RetryJobRequest{.job = job, .memory = 2 * gib, .max_memory = 32 * gib});
  EXPECT_EQ(claims_until_idle(node, 7 * gib), std::vector{8 * gib});
}

TEST_F(Memory, ATaskThatFitsOnlyATasktrackerThatIsAvoidedGoesThere) {
  Node& small = join("small", {.memory = 2 * gib});
  const JobId job = submit_job(ranged(30, 2 * gib, 4 * gib));
  run_needing(small, gib);
  Node& large = join("large", {.memory = 4 * gib});
  for (int turn = 0; turn < 100; ++turn) {
    claims_until_idle(small, 3 * gib);
    while (!large.launches.empty()) run(large, AttemptState::failed);
    pass(std::chrono::seconds{1});
  }
  EXPECT_EQ(stored(job).counts.failed, 29U);
}

TEST_F(Memory, ATaskTriesAllOfTheLargestTasktrackerBeforeItFails) {
  Node& small = join("small", {.cpus = 8, .memory = 5 * gib});
  Node& large = join("large", {.memory = 6 * gib});
  const JobId job = submit_job(ranged(1, 4 * gib, 32 * gib));
  EXPECT_EQ(claims_until_idle(small, 7 * gib), std::vector{4 * gib});
  EXPECT_EQ(claims_until_idle(large, 7 * gib), std::vector{6 * gib});
  EXPECT_EQ(stored(job).state, State::failed);
  EXPECT_THAT(last_error(job), HasSubstr("no tasktracker that suits it offers more"));
}

TEST_F(Memory, AGrownTaskWaitsForALargerTasktrackerThatIsExpected) {
  settings.supply = [](const Shape&) { return Supply{.expected = true}; };
  restart();
  Node& node = join("n1", {.memory = 2 * gib});
  const JobId job = submit_job(ranged(3, 2 * gib, 8 * gib));
  run_needing(node, 3 * gib);
  EXPECT_THAT(why(job, 1), HasSubstr("needs more memory than the 2GiB of the largest"));
  const Backlog backlog = core->backlog();
  ASSERT_THAT(backlog, SizeIs(2));
  EXPECT_THAT(backlog, Each(Field(&WaitingTasks::count, 1)));
  EXPECT_EQ(backlog[0].shape.memory_wanted, 4 * gib);
}

TEST_F(Memory, AGrownTaskNeitherStarvesNorBlocksTheSmallOnes) {
  Node& large = join("large", {.cpus = 2, .memory = 2 * gib});
  Node& small = join("small", {.memory = gib});
  const JobId job = submit_job(ranged(100, gib, 2 * gib));
  const TaskNumber hungry = large.launches.front().task;
  run_needing(large, 2 * gib);
  EXPECT_THAT(large.launches, SizeIs(1));
  EXPECT_THAT(why(job, hungry), HasSubstr("waits for 2GiB of memory"));
  EXPECT_THAT(why(job, hungry), HasSubstr("passed a memory limit of 1GiB"));
  for (int turn = 0; turn < 5; ++turn) EXPECT_EQ(run_needing(small, mib), gib);

  run_needing(large, mib);
  EXPECT_EQ(large.launches.at(0).task, hungry);
}

TEST_F(Memory, PassingLimitsCountsAgainstNoMachine) {
  Node& node = join("n1", {.memory = 1024 * gib});
  join("idle", {.memory = gib / 2});
  const JobId job = submit_job(ranged(20, gib, 1024 * gib));
  while (!node.launches.empty()) {
    run_needing(node, 1000 * gib);
    ASSERT_THAT(stored(job).trackers, IsEmpty());
  }
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Memory, GrownClaimsOutlastARestart) {
  Node& node = join("n1", {.cpus = 8, .memory = 3 * gib});
  const JobId job = submit_job(ranged(1, gib, 8 * gib));
  run_needing(node, 3 * gib);
  const Launch grown = start(node);
  restart();
  register_again(node, {grown.id});
  EXPECT_EQ(core->list_trackers(root, {}).trackers.at(0).in_use.memory, 2 * gib);

  register_again(node);  // It has dropped the attempt.
  EXPECT_EQ(claims_until_idle(node, 3 * gib), (std::vector{2 * gib, 3 * gib}));
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Memory, AutoStartsWithTheShareOfItsCpusAndThenFollowsThePeaks) {
  Node& node = join("n1", {.cpus = 2, .memory = 8 * gib});
  submit_job(automatic(3));
  EXPECT_EQ(claims_until_idle(node, 900 * mib), (std::vector{4 * gib, 4 * gib, gib}));
}

TEST_F(Memory, AutoLearnsFromTheUsersEarlierJobsOfThatNameUntilTheyAreForgotten) {
  Node& node = join("n1", {.memory = 8 * gib});
  const JobId first = submit_job(automatic(1));
  run_needing(node, 900 * mib);
  restart();
  register_again(node);

  const auto first_claim = [&](const JobSpec& spec, const User& user) {
    const JobId job = submitted(spec, user).id;
    return std::pair(job, run_needing(node, 0));  // As a task that is up to date.
  };
  const auto [second, claim] = first_claim(automatic(1), ana);
  EXPECT_EQ(claim, gib);
  EXPECT_EQ(first_claim(automatic(1, "sort"), ana).second, 8 * gib);
  EXPECT_EQ(first_claim(automatic(1), ben).second, 8 * gib);
  forget(first);
  forget(second);
  EXPECT_EQ(first_claim(automatic(1), ana).second, 8 * gib);
}

TEST_F(Memory, JobsThatWaitLearnFromTheFirstOfTheirNameThatSucceeds) {
  Node& node = join("n1", {.memory = 8 * gib});
  for (int job = 0; job < 3; ++job) submit_job(automatic(1));
  EXPECT_EQ(claims_until_idle(node, 900 * mib), (std::vector{8 * gib, gib, gib}));
}

TEST_F(Memory, WithNoOptionTasksArePlacedByPeaksAndGetNoLimit) {
  Node& node = join("n1", {.cpus = 4, .memory = 2 * gib});
  const JobId job = submit_job(array_of(100));
  for (int task = 0; task < 4; ++task) run_needing(node, 900 * mib);
  EXPECT_THAT(node.launches, SizeIs(2));
  EXPECT_EQ(node.launches.at(0).memory_limit(node.programs.at(0)), 0U);
  EXPECT_THAT(why(job), HasSubstr("by the peaks so far, a task claims 1GiB"));

  for (int task = 0; task < 30; ++task) run_needing(node, mib);
  EXPECT_THAT(node.launches, SizeIs(4));
}

TEST_F(Memory, WhatRunningTasksUseKeepsOthersOff) {
  Node& node = join("n1", {.cpus = 3, .memory = 2 * gib});
  submit_job(array_of(10));
  const std::vector wave{start(node), start(node), start(node)};
  report(node, {{.launch = wave[0].id, .used_memory = 900 * mib},
                {.launch = wave[1].id, .used_memory = 900 * mib}});
  finish(node, wave[2]);
  EXPECT_THAT(node.launches, IsEmpty());
  finish(node, wave[0]);
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Memory, AnEstimatePrefersALargeTasktrackerAndMakesDoWithASmallOne) {
  Node& large = join("large", {.memory = 8 * gib});
  submit_job(array_of(10));
  run_needing(large, 4 * gib);
  Node& small = join("small", {.cpus = 4, .memory = 2 * gib});
  EXPECT_THAT(small.launches, IsEmpty());

  report(large, {}, Presence::leaving);
  EXPECT_THAT(small.launches, testing::ElementsAre(Field(&Launch::memory, 2 * gib)));
}

TEST_F(Memory, SmallTasksClaimNothing) {
  Node& node = join("n1", {.cpus = 4, .memory = 16 * mib});
  submit_job(array_of(10));
  EXPECT_THAT(claims_until_idle(node, 20 * mib), Each(0U));
}

TEST_F(Memory, ARangeThatRunsBackwardsIsRefused) {
  EXPECT_THAT([&] { submit_job(ranged(1, 2 * gib, gib)); }, IsRefusedWith("memory's range"));
}

}  // namespace
}  // namespace muster::jobtracker
