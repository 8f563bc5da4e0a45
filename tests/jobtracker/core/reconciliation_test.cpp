#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Reconciliation : public CoreTest {
 protected:
  Node& node = join("n1");
  JobId job = submit_job(array_of(1));
};

TEST_F(Reconciliation, ARunningAttemptOutlivesARestart) {
  const Launch launch = start(node);
  restart();
  register_again(node, {launch.id});
  EXPECT_THAT(node.launches, IsEmpty());

  finish(node, launch);
  EXPECT_THAT(node.acknowledged, ElementsAre(launch.id));
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Reconciliation, AResultThatIsReportedTwiceCountsOnce) {
  const Launch launch = run(node);
  restart();
  register_again(node, {launch.id});
  finish(node, launch, AttemptState::failed);
  EXPECT_EQ(stored(job).counts, (TaskCounts{.total = 1, .succeeded = 1}));
}

TEST_F(Reconciliation, ALaunchThatNeverArrivedCostsNothing) {
  node.launches.clear();
  register_again(node);
  EXPECT_EQ(run(node).attempt, 1U);
  EXPECT_THAT(stored(job, 0).attempts, SizeIs(1));
}

TEST_F(Reconciliation, ANewLifeLosesTheOldOnesAttemptsAtOnce) {
  start(node);
  node.silent = true;
  ask<RegisterReply>(&Core::register_tracker, node.key,
                     RegisterRequest{.session = SessionId{99},
                                     .link = 1,
                                     .previous_session = node.session,
                                     .info = node.info});
  EXPECT_EQ(stored(job, 0).attempts.at(0).result.state, AttemptState::lost);
  EXPECT_EQ(stored(job, 0).attempts.at(1).session, SessionId{99});
}

TEST_F(Reconciliation, AKillThatWasMissedIsSentAgain) {
  const Launch launch = start(node);
  node.silent = true;
  kill(job);
  restart();
  register_again(node, {launch.id});
  EXPECT_THAT(node.kills, ElementsAre(launch.id));
  EXPECT_EQ(stored(job).state, State::running);

  finish(node, launch, AttemptState::killed);
  EXPECT_EQ(stored(job).state, State::killed);
}

TEST_F(Reconciliation, ASilentTrackersTaskRunsElsewhereAndItsLateResultIsDiscarded) {
  const Launch cut_off = start(node);
  Node& other = join("n2");
  node.silent = true;
  pass(29s);
  EXPECT_THAT(other.launches, IsEmpty());
  pass(2s);
  EXPECT_EQ(state_of(node), TrackerState::lost);
  const Launch rerun = start(other);

  register_again(node, {cut_off.id});
  EXPECT_THAT(node.acknowledged, ElementsAre(cut_off.id));
  finish(node, cut_off, AttemptState::failed);
  finish(other, rerun);
  EXPECT_EQ(stored(job).state, State::succeeded);
  EXPECT_EQ(stored(job, 0).accepted, 2U);
}

TEST_F(Reconciliation, TimeInWhichTheJobtrackerStoodStillExpiresNobody) {
  core->set_time(now = {now.instant + 1h, now.wall + 1h});
  core->on_deadline();
  EXPECT_EQ(state_of(node), TrackerState::active);
}

TEST_F(Reconciliation, ARepeatedHeartbeatChangesNothingAndAGapAsksForARegistration) {
  const AttemptReport ended{
      .launch = node.launches.at(0).id, .phase = Phase::ended, .result = AttemptResult{}};
  Heartbeat beat{node.session, node.link, node.sequence, node.applied, Presence::serving, {ended}};
  EXPECT_FALSE(ask<HeartbeatReply>(&Core::heartbeat, node.key, beat).register_again);
  beat.sequence += 2;
  EXPECT_TRUE(ask<HeartbeatReply>(&Core::heartbeat, node.key, beat).register_again);
  EXPECT_EQ(stored(job).state, State::pending);
}

TEST_F(Reconciliation, APoliteStopChargesNothingUnlessTheJobMayRunOnlyOnce) {
  for (int stops = 0; stops < 5; ++stops) run(node, AttemptState::returned);
  run(node);
  EXPECT_EQ(stored(job).state, State::succeeded);

  const JobId once = submit_job(array_of(1, {.max_lost = 0}));
  run(node, AttemptState::returned);
  EXPECT_EQ(stored(once).state, State::failed);
}

TEST_F(Reconciliation, ATaskFailsAfterItsLastAllowedLoss) {
  for (int losses = 0; losses < 3; ++losses) run(node, AttemptState::lost);
  EXPECT_EQ(stored(job).counts.pending, 1U);
  run(node, AttemptState::lost);
  EXPECT_EQ(stored(job).state, State::failed);
}

TEST_F(Reconciliation, OnlyTheAttemptThatCountsGetsToCommitItsFiles) {
  run(node);
  const JobId flaky = submit_job(array_of(1, {.retries = 1, .retry_delay = 0s}));
  const auto stage = [&](const Launch& launch, AttemptState state) {
    report(
        node,
        {{.launch = launch.id, .phase = Phase::awaiting_commit, .result = AttemptResult{state}}});
  };
  stage(start(node), AttemptState::failed);
  const Launch second = start(node);
  stage(second, AttemptState::succeeded);
  EXPECT_THAT(node.commits, ElementsAre(second.id));
  EXPECT_EQ(stored(flaky).state, State::running);

  finish(node, second);
  EXPECT_EQ(stored(flaky).state, State::succeeded);
}

TEST_F(Reconciliation, ATakenNameIsRefusedOrNumbered) {
  EXPECT_THAT([&] { join("n1"); }, IsRefusedWith("already has the name"));
  EXPECT_EQ(join_as({.name = "n1", .rename_if_taken = true}).info.name, "n1-2");
}

class ShortLivedTracker : public CoreTest {
 protected:
  void hand_back_after(Duration elapsed) {
    finish(node, start(node), AttemptState::returned, elapsed);
  }

  Node& node = join_as({.name = "slurm-1"}, 1h);
};

TEST_F(ShortLivedTracker, ChargesALossToATaskThatHadMostOfItsTime) {
  const JobId job = submit_job(array_of(1, {.max_lost = 1}));
  for (int stops = 0; stops < 3; ++stops) hand_back_after(30min);
  hand_back_after(31min);
  EXPECT_EQ(stored(job).counts.pending, 1U);
  hand_back_after(59min);
  EXPECT_EQ(stored(job).state, State::failed);
  const AttemptResult& last = stored(job, 0).attempts.back().result;
  EXPECT_EQ(last.state, AttemptState::returned);
  EXPECT_EQ(last.error, "it had run for 59m when its tasktracker, which had 1h in all, stopped");
}

TEST_F(ShortLivedTracker, ChargesNothingToATaskWhoseOwnTimeLimitFitted) {
  const JobId job = submit_job(array_of(1, {.time_limit = 50min, .max_lost = 1}));
  for (int stops = 0; stops < 3; ++stops) hand_back_after(45min);
  EXPECT_EQ(stored(job, 0).losses, 0U);
}

TEST_F(ShortLivedTracker, IsJudgedByAllItsTimeAlsoAfterARestart) {
  restart();
  node.time_left = 10min;
  register_again(node);
  const JobId job = submit_job(array_of(1));
  hand_back_after(10min);
  EXPECT_EQ(stored(job, 0).losses, 0U);
  hand_back_after(40min);
  EXPECT_EQ(stored(job, 0).losses, 1U);
}

}  // namespace
}  // namespace muster::jobtracker
