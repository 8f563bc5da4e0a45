#include <algorithm>
#include <array>

#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Scheduling : public CoreTest {
 protected:
  static std::ptrdiff_t launches_of(const Node& node, JobId job) {
    return std::ranges::count(node.launches, job, &Launch::job);
  }
};

TEST_F(Scheduling, AnArraySpreadsOverIdleTrackers) {
  Node& first = join("n1", {.cpus = 4});
  Node& second = join("n2", {.cpus = 4});
  submit_job(array_of(4));
  EXPECT_THAT(first.launches, SizeIs(2));
  EXPECT_THAT(second.launches, SizeIs(2));
}

TEST_F(Scheduling, ARoundLaunchesNoMoreThanItsLimitAndTheRestFollows) {
  settings.launches_per_round = 5;
  restart();
  submit_job(array_of(100));
  Node& node = join("n1", {.cpus = 1});
  finish(node, start(node), AttemptState::succeeded, 1ms);
  EXPECT_THAT(node.launches, SizeIs(81)) << "one task, and spares for 80 ms";
  EXPECT_EQ(most_launches_of_a_round, 5U);
}

TEST_F(Scheduling, AClusterBeyondOneRoundsReachIsDealtEvenSharesAtOnce) {
  settings.trackers_per_round = 2;
  restart();
  std::vector<Node*> nodes;
  for (const char* name : {"n1", "n2", "n3", "n4"}) nodes.push_back(&join(name, {.cpus = 8}));
  submit_job(array_of(16));
  for (const Node* node : nodes) EXPECT_THAT(node->launches, SizeIs(4));
  EXPECT_EQ(nodes[0]->launches.back().task, 4U);
  EXPECT_LT(most_launches_of_a_round, 16U);
}

TEST_F(Scheduling, SparesRideAlongWithALaunchThoughTheRoundReachesNoFurtherTracker) {
  settings.trackers_per_round = 1;
  restart();
  submit_job(array_of(100));
  Node& node = join("n1", {.cpus = 1});
  finish(node, start(node), AttemptState::succeeded, 1ms);
  EXPECT_THAT(node.launches, SizeIs(81));
  EXPECT_EQ(most_launches_of_a_round, 81U);
}

TEST_F(Scheduling, AJobtrackerThatLagsDropsNoLinkWhoseHeartbeatItHolds) {
  settings.trackers_per_round = 1;
  restart();
  std::array<const Node*, 40> nodes{};
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = &join(std::to_string(i));
  for (int step = 0; step < 50; ++step) {
    core->set_time(now = {now.instant + 200ms, now.wall + 200ms});
    core->on_deadline();
    settle();
  }
  for (const Node* node : nodes) EXPECT_FALSE(node->must_register) << node->info.name;
}

TEST_F(Scheduling, HigherPriorityGoesFirstAndEqualJobsTakeTurns) {
  const JobId a = submit_job(array_of(9));
  const JobId b = submit_job(array_of(9));
  const JobId urgent = submit_job(array_of(2, {.priority = 1}));
  Node& node = join("n1");
  std::vector<JobId> order(6);
  for (JobId& job : order) job = run(node).job;
  EXPECT_THAT(order, ElementsAre(urgent, urgent, a, b, a, b));
}

TEST_F(Scheduling, OnlyAnAdminsPriorityCrossesUsers) {
  const JobId loud = submitted(array_of(99, {.priority = 100}), ana).id;
  const JobId quiet = submitted(array_of(99), ben).id;
  const Node& shared = join("n1", {.cpus = 8});
  EXPECT_EQ(launches_of(shared, loud), 4);

  ask<Empty>(&Core::update_job, root, UpdateJobRequest{.job = quiet, .priority = 1});
  EXPECT_EQ(launches_of(join("n2", {.cpus = 8}), quiet), 8);
}

TEST_F(Scheduling, AWideTaskStartsAsSoonAsTheSmallOnesBeforeItHaveEnded) {
  Node& node = join("n1", {.cpus = 4});
  submit_job(array_of(1000));
  const JobId wide = submit_job(array_of(1, {.resources = {.cpus = 4}}));
  for (int small = 0; small < 3; ++small) run(node);
  EXPECT_THAT(node.launches, SizeIs(1));
  EXPECT_THAT(why(wide),
              HasSubstr("waits for 4 CPUs; the tasktracker with the most room, n1, has 3 of 4"));

  run(node);
  EXPECT_EQ(run(node).job, wide);
  EXPECT_THAT(node.launches, SizeIs(4));
}

TEST_F(Scheduling, CpusKeepWorkingWhileUrgentTasksWaitForTheGpu) {
  const JobId gpu = submit_job(array_of(99, {.resources = {.named = {{"gpu", 1}}}, .priority = 9}));
  const JobId cpu = submit_job(array_of(99));
  Node& node = join("n1", {.cpus = 8, .named = {{"gpu", 1}}});
  for (int turn = 0; turn < 20; ++turn) {
    EXPECT_EQ(launches_of(node, gpu), 1);
    EXPECT_EQ(launches_of(node, cpu), 7);
    run(node);
  }
}

TEST_F(Scheduling, MemoryIsNeverOversubscribed) {
  Node& node = join("n1", {.cpus = 8, .memory = 10 << 20});
  submit_job(array_of(9, {.resources = {.memory = 4 << 20}}));
  EXPECT_THAT(node.launches, SizeIs(2));
}

TEST_F(Scheduling, AJobThatFitsNowhereIsWarnedOfAndStartsWhenItFits) {
  join("small", {.cpus = 8, .named = {{"gpu", 1}}});
  const SubmittedJob huge = submitted(array_of(1, {.resources = {.cpus = 999}}), ana);
  EXPECT_EQ(huge.warning, "it asks for 999 CPUs; the largest tasktracker has 8");
  EXPECT_EQ(why(huge.id), huge.warning);
  EXPECT_THAT(submitted(array_of(1, {.resources = {.named = {{"gpus", 1}}}}), ana).warning,
              HasSubstr("'gpus', which no tasktracker offers (on offer: gpu)"));
  EXPECT_THAT(submitted(array_of(1, {.require = {{"rack", "b"}}}), ana).warning,
              HasSubstr("'rack=b'"));

  EXPECT_EQ(launches_of(join("large", {.cpus = 1000}), huge.id), 1);
}

TEST_F(Scheduling, ATrackerOfALowerFeatureLevelGetsNothing) {
  const Node& old = join_as({.name = "old", .feature_level = current_feature_level - 1});
  EXPECT_THAT(why(submit_job(array_of(1))), HasSubstr("old needs an upgrade"));
  EXPECT_THAT(old.launches, IsEmpty());
}

TEST_F(Scheduling, ShortTasksGetSparesWhichLeaveNoAttemptWhenGivenBack) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1000));
  finish(node, start(node), AttemptState::succeeded, 10ms);
  ASSERT_THAT(node.launches, SizeIs(1 + 8));
  EXPECT_TRUE(node.launches.back().spare);
  EXPECT_EQ(stored(job).counts.running, 0U);

  const Launch spare = node.launches.back();
  report(node, {{spare.id, Phase::given_back}});
  const Launch again = run(join("n2"));
  EXPECT_EQ(again.task, spare.task);
  EXPECT_EQ(again.attempt, 1U);
}

TEST_F(Scheduling, WithMaxFailuresSparesCountTowardTheCapAndAHoldRecallsThem) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1000, {.max_running = 3, .max_failures = 1}));
  finish(node, start(node), AttemptState::succeeded, 1ms);
  ASSERT_THAT(node.launches, SizeIs(3));
  start(node);
  ask<Empty>(&Core::update_job, ana, UpdateJobRequest{.job = job, .hold = true});
  EXPECT_THAT(node.recalled, ElementsAre(node.launches[0].id, node.launches[1].id));
}

TEST_F(Scheduling, AtItsCapAJobGetsSparesThatHoldNoRoomAndWidenNothing) {
  Node& node = join("n1", {.cpus = 4});
  submit_job(array_of(1000, {.max_running = 2}));
  finish(node, start(node), AttemptState::succeeded, 10ms);
  ASSERT_THAT(node.launches, SizeIs(2 + 2 * 8));
  EXPECT_EQ(node.launches.back().width, 2U);
  finish(node, start(node), AttemptState::succeeded, 10ms);
  EXPECT_THAT(join("n2").launches, IsEmpty());
  const JobId wide = submit_job(array_of(1, {.resources = {.cpus = 3}}));
  EXPECT_EQ(node.launches.back().job, wide);
}

TEST_F(Scheduling, AJobThatRunsOneAtATimeGetsNoSpares) {
  Node& node = join("n1");
  submit_job(array_of(1000, {.max_running = 1}));
  finish(node, start(node), AttemptState::succeeded, 1ms);
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Scheduling, AJobThatMayRunOnlyOnceGetsNoSpares) {
  Node& node = join("n1");
  submit_job(array_of(1000, {.max_lost = 0}));
  finish(node, start(node), AttemptState::succeeded, 1ms);
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Scheduling, OnAFullDiskNothingIsCommittedUnasked) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1));
  const AttemptResult in_trouble{.command_started = false, .fault = FaultOf::machine};
  report(node, {{.launch = node.launches.at(0).id, .phase = Phase::ended, .result = in_trouble}});
  node.silent = true;
  core->set_disk_full(true);
  pass(6s);
  ASSERT_EQ(state_of(node), TrackerState::active);
  EXPECT_TRUE(store.trackers().begin()->second.suspended_until);

  kill(job);
  EXPECT_EQ(stored(job).state, State::killed);
}

TEST_F(Scheduling, RetriesBackOffDoublingAndOutlastARestart) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1, {.retries = 2, .retry_delay = 4s}));
  run(node, AttemptState::failed);
  pass(4s);
  run(node, AttemptState::failed);
  pass(3s);
  restart();
  register_again(node);
  EXPECT_THAT(why(job), HasSubstr("retry 2 of 2 starts in 5s"));
  pass(4s);
  EXPECT_THAT(node.launches, IsEmpty());
  pass(1s);
  run(node, AttemptState::failed);
  EXPECT_EQ(stored(job).state, State::failed);
}

TEST_F(Scheduling, RetriesGoElsewhereAndATrackerThatFailsEveryJobIsSuspendedForAWhile) {
  Node& bad = join("bad");
  Node& good = join("good");
  for (int jobs = 0; jobs < 3; ++jobs) {
    const JobId job = submit_job(array_of(1, {.retries = 1, .retry_delay = 0s}));
    run(bad, AttemptState::failed);
    run(good);
    EXPECT_EQ(stored(job).state, State::succeeded);
  }

  restart();
  for (Node* node : {&bad, &good}) register_again(*node);
  EXPECT_EQ(state_of(bad), TrackerState::suspended);
  pass(6s);
  EXPECT_EQ(state_of(bad), TrackerState::active);
}

TEST_F(Scheduling, AJobThatFailsEverywhereSuspendsNobody) {
  const std::vector nodes{&join("n1"), &join("n2"), &join("n3")};
  const JobId job = submit_job(array_of(300));
  for (int turn = 0; turn < 110; ++turn) {
    for (Node* node : nodes) {
      if (!node->launches.empty()) run(*node, AttemptState::failed);
    }
  }
  EXPECT_EQ(stored(job).counts.failed, 300U);
  for (const Node* node : nodes) EXPECT_EQ(state_of(*node), TrackerState::active);
}

TEST_F(Scheduling, TooManyFailuresSkipTheRest) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(100, {.max_failures = 2}));
  run(node, AttemptState::failed);
  run(node, AttemptState::failed);
  EXPECT_EQ(stored(job).state, State::failed);
  EXPECT_EQ(stored(job).counts, (TaskCounts{.total = 100, .failed = 2, .skipped = 98}));
}

TEST_F(Scheduling, AStragglerGetsARivalElsewhereAndOnlyTheWinnersCountersCount) {
  Node& slow = join("slow");
  Node& fast = join("fast");
  const JobId job = submit_job(array_of(2, {.speculate = true}));
  const Launch straggler = start(slow);
  report(slow, {{.launch = straggler.id, .progress = TaskProgress{.counters = {{"rows", 5}}}}});
  run(fast);
  pass(1500ms);
  EXPECT_THAT(fast.launches, IsEmpty());
  pass(1s);

  const Launch rival = start(fast);
  report(fast, {{.launch = rival.id, .progress = TaskProgress{.counters = {{"rows", 7}}}}});
  finish(fast, rival);
  EXPECT_THAT(slow.acknowledged, ElementsAre(straggler.id));
  EXPECT_EQ(stored(job).state, State::succeeded);
  EXPECT_EQ(stored(job).counters.at("rows"), 7);
}

TEST_F(Scheduling, AStragglerThatAlwaysFailsGetsOneRivalAndEnds) {
  Node& first = join("n1");
  Node& second = join("n2");
  const JobId job = submit_job(array_of(2, {.speculate = true}));
  const Launch straggler = start(first);
  run(second);
  pass(3s);
  const Launch rival = start(second);
  finish(first, straggler, AttemptState::failed);
  pass(10s);
  EXPECT_THAT(first.launches, IsEmpty());
  finish(second, rival, AttemptState::failed);
  EXPECT_EQ(stored(job).state, State::failed);
}

TEST_F(Scheduling, RoomThatWasKeptForAWideTaskIsFreeOnceThatIsKilled) {
  Node& node = join("n1", {.cpus = 2});
  submit_job(array_of(1));
  start(node);
  const JobId wide = submit_job(array_of(1, {.resources = {.cpus = 2}}));
  const JobId narrow = submit_job(array_of(1));
  EXPECT_THAT(node.launches, IsEmpty());
  kill(wide);
  EXPECT_EQ(launches_of(node, narrow), 1);
}

TEST_F(Scheduling, RoomAndThePlaceUnderTheCapAreFreeBeforeAHeldResultComes) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(2, {.max_running = 1}));
  const Launch first = start(node);
  report(node, {{.launch = first.id, .room_is_free = true}});
  const Launch second = start(node);
  restart();
  register_again(node, {first.id, second.id});
  finish(node, first);
  finish(node, second);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Scheduling, ARerunIsToldOfTheLostAttemptThatMayStillRenameItsFile) {
  Node& frozen = join("frozen");
  submit_job(array_of(1));
  const Launch stale = start(frozen);
  frozen.silent = true;
  report(frozen, {{.launch = stale.id,
                   .phase = Phase::awaiting_commit,
                   .result = AttemptResult{.state = AttemptState::succeeded}}});
  Node& other = join("other");
  pass(31s);
  EXPECT_THAT(start(other).superseded, ElementsAre(stale.id));
}

TEST_F(Scheduling, ADrainOutlastsALossALeaveAndAnyTime) {
  Node& crashed = join("n1");
  ask<Empty>(&Core::drain, DrainRequest{"n1"});
  crashed.silent = true;
  pass(2h);
  Node& stopped = join("n1");
  EXPECT_EQ(state_of(stopped), TrackerState::draining);

  stopped.silent = true;
  report(stopped, {}, Presence::leaving);
  restart();
  pass(2h);
  const Node& third = join("n1");
  EXPECT_EQ(state_of(third), TrackerState::draining);
  ask<Empty>(&Core::drain, DrainRequest{"n1", false});
  EXPECT_EQ(state_of(third), TrackerState::active);
}

TEST_F(Scheduling, ADrainingTrackerGetsNothingNew) {
  Node& node = join("n1");
  ask<Empty>(&Core::drain, DrainRequest{"n1"});
  EXPECT_THAT(why(submit_job(array_of(1))), HasSubstr("n1 is draining"));
  EXPECT_THAT(node.launches, IsEmpty());
  ask<Empty>(&Core::drain, DrainRequest{"n1", false});
  EXPECT_THAT(node.launches, SizeIs(1));
}

}  // namespace
}  // namespace muster::jobtracker
