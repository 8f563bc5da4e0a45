// The tasktracker's link, and an attempt's way from its launch to its acknowledgement.
#include "tests/tasktracker/core_fixture.h"

namespace muster::tasktracker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(TrackerCore, IdleItKeepsOneHeartbeatUnderWayAndSetsNoTimer) {
  join();
  for (std::uint64_t sequence = 1; sequence < 4; ++sequence) {
    ASSERT_EQ(effects.heartbeats.size(), 1U);
    EXPECT_EQ(newest.sequence, sequence);
    EXPECT_FALSE(effects.deadline);
    answer();
  }
  pass(10s);
  EXPECT_THAT(effects.heartbeats, IsEmpty());
}

TEST_F(TrackerCore, MapOutputIsListedAndKeepsItFromIdlingUntilItIsReleased) {
  constexpr JobId job{9};
  CoreOptions options = defaults();
  options.idle_timeout = 1min;
  join(options);
  answer({{.number = ++last_actions,
           .programs = {{.job = job, .array = {.items = 1, .reducers = 1}}},
           .launches = {{.id = LaunchId{1}, .job = job, .task = 1}}}});
  EXPECT_TRUE(core->keeps_from(attempts.at(1)));
  end(1);
  order({.acknowledge = {LaunchId{1}}});
  pass(2min);
  EXPECT_FALSE(core->stop_reason());

  fail_call();
  redial();
  EXPECT_THAT(registration.kept, ElementsAre(job));
  accept_registration();
  order({.release = {job, small_job}});
  EXPECT_THAT(effects.release, ElementsAre(job));
  pass(1min);
  EXPECT_EQ(core->stop_reason(), StopReason::idle);
}

TEST_F(TrackerCore, ASpareThatIsUpToDateEndsWithoutASlotButOneThatHasStartedRunsOn) {
  constexpr JobId job{9};
  CoreOptions options = defaults();
  options.info.capacity.cpus = 1;
  join(options);
  answer({{.number = ++last_actions,
           .programs = {{.job = job, .program = {.creates = {"{}"}}}},
           .launches = {{.id = LaunchId{1}, .job = job, .spare = true},
                        {.id = LaunchId{2}, .job = job, .spare = true}}}});
  ASSERT_EQ(effects.starts.size(), 1U);
  ASSERT_EQ(effects.checks.size(), 2U);
  for (const StartAttempt& check : effects.checks) {
    core->on_up_to_date(check.id, {.state = AttemptState::succeeded, .reused = true}, now);
  }
  pass(0s);
  EXPECT_THAT(effects.starts, IsEmpty());
  ASSERT_EQ(newest.reports.size(), 2U);
  EXPECT_EQ(newest.reports[0].phase, Phase::running);
  EXPECT_TRUE(newest.reports[1].result.value().reused);
}

TEST_F(TrackerCore, RedialsBackOffToAJitteredInterval) {
  boot();
  std::set<Duration> late_pauses;
  for (int round = 0; round < 20; ++round) {
    fail_call();
    const Duration pause = effects.deadline.value() - now;
    EXPECT_LE(pause, round == 0 ? 20ms : 1000ms);
    if (round >= 10) late_pauses.insert(pause);
    pass(pause);
    ASSERT_EQ(effects.registration.value().link, round + 2U);
  }
  EXPECT_GE(*late_pauses.begin(), 500ms);
  EXPECT_EQ(late_pauses.size(), 10U);
}

TEST_F(TrackerCore, ActionsApplyOnceAndInOrder) {
  join();
  const Actions first{.number = 1, .programs = {{.job = small_job}}, .launches = {task(1)}};
  const Actions second{.number = 2, .launches = {task(2)}};
  answer({second});
  EXPECT_THAT(started(), IsEmpty());
  answer({first});
  end(1);
  answer({first, second});
  EXPECT_EQ(started(), Ids{2});
  EXPECT_EQ(newest.applied, 2U);
}

TEST_F(TrackerCore, AnswersOnAnOlderLinkAreIgnored) {
  join();
  const Heartbeat old = newest;
  fail_call();
  redial();
  accept_registration();
  const Actions late{.number = 1, .programs = {{.job = small_job}}, .launches = {task(1)}};
  core->on_heartbeat_reply(old.link, old.sequence, {.actions = {late}}, now);
  core->on_call_failed(old.link, now);
  step();
  EXPECT_THAT(started(), IsEmpty());
  EXPECT_TRUE(core->connected());
}

TEST_F(TrackerCore, AStartIsReportedLazilyAndAnEndWithAnIdleSlotAtOnce) {
  join();
  order({.launches = {task(1)}});
  EXPECT_THAT(said(), IsEmpty());
  EXPECT_EQ(effects.deadline, now + report_delay);
  pass(report_delay);
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::running}));
  now += 400ms;
  end(1);
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::ended}));
  EXPECT_EQ(newest.reports.at(0).elapsed, 400ms + report_delay);
}

TEST_F(TrackerCore, EndsGatherUntilHalfOfTheSparesAreUsed) {
  join();
  order({.launches = spares(12)});
  for (std::uint64_t id = 1; id < 5; ++id) {
    if (id % 2 == 1) pass(5ms);  // Quicker ones would be queued at their runners.
    end(id);
    EXPECT_EQ(started(), Ids{id + 2});
    EXPECT_THAT(effects.heartbeats, IsEmpty());
  }
  end(5);
  EXPECT_EQ(effects.heartbeats.size(), 1U);
  EXPECT_EQ(said().size(), 7U);
}

TEST_F(TrackerCore, AHeartbeatStaysSmallHoweverManyResultsWait) {
  CoreOptions options = defaults();
  options.info.capacity.cpus = 1000;
  join(options);
  order({.launches = spares(1000)});
  AttemptEnd talkative = ending(AttemptState::succeeded);
  talkative.result.out = {4096, std::string(4096, 'x')};
  for (const auto& [launch, id] : attempts) core->on_attempt_ended(id, talkative, now);
  step();
  EXPECT_EQ(said().size(), 1000U);
  for (const Heartbeat& heartbeat : effects.heartbeats) EXPECT_LT(heartbeat.reports.size(), 300U);
}

TEST_F(TrackerCore, SparesWaitBehindAWideLaunch) {
  join();
  order({.launches = {task(1), task(2, wide_job), spare(3)}});
  EXPECT_EQ(started(), Ids{1});
  end(1);
  EXPECT_EQ(started(), Ids{2});
}

TEST_F(TrackerCore, NoSpareStartsWhileTheLinkIsDown) {
  join();
  order({.launches = spares(3)});
  fail_call();
  end(1);
  EXPECT_THAT(started(), IsEmpty());
  redial();
  accept_registration();
  EXPECT_EQ(started(), Ids{3});
}

TEST_F(TrackerCore, ALaunchThatFindsNoRoomGoesBack) {
  join();
  order({.launches = spares(3)});
  pass(report_delay);
  pass_until_deadline();
  EXPECT_EQ(now, Instant{1h} + launch_wait_timeout);
  EXPECT_THAT(said(), ElementsAre(Said{3, Phase::given_back}));
  end(1);
  EXPECT_THAT(started(), IsEmpty());
}

TEST_F(TrackerCore, OnlyWaitingLaunchesAreGivenBackOnRequest) {
  join();
  order({.launches = spares(4)});
  pass(report_delay);
  order({.give_back = {LaunchId{1}, LaunchId{3}, LaunchId{99}}, .kills = {{LaunchId{4}, 5s}}});
  EXPECT_THAT(said(), ElementsAre(Said{3, Phase::given_back}, Said{4, Phase::given_back}));
  EXPECT_THAT(effects.stops, IsEmpty());
}

TEST_F(TrackerCore, AUnitIsFreeOnlyOnceItsHolderIsGone) {
  join();
  order({.launches = {task(1, gpu_job), task(2, gpu_job)}});
  EXPECT_THAT(effects.starts.at(0).units.at("gpu"), ElementsAre("3"));
  EXPECT_THAT(effects.starts.at(1).units.at("gpu"), ElementsAre("5"));
  order({.launches = {task(3, gpu_job)}, .acknowledge = {LaunchId{2}}});
  EXPECT_EQ(effects.stops.at(0).id, attempts[2]);
  EXPECT_THAT(started(), IsEmpty());
  end(2, ending(AttemptState::killed));
  EXPECT_THAT(effects.starts.at(0).units.at("gpu"), ElementsAre("5"));
  pass(report_delay);
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::running}, Said{3, Phase::running}));
}

TEST_F(TrackerCore, AResultIsKeptAndRepeatedUntilItIsAcknowledged) {
  join();
  order({.launches = {task(1), task(2)}});
  end(1);
  fail_call();
  redial();
  EXPECT_THAT(registration.launches, ElementsAre(LaunchId{1}, LaunchId{2}));
  EXPECT_EQ(registration.store, first_store);
  accept_registration();
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::ended}, Said{2, Phase::running}));
  order({.acknowledge = {LaunchId{1}}});
  EXPECT_THAT(effects.forget, ElementsAre(attempts[1]));
  EXPECT_EQ(core->held(), 1U);
}

TEST_F(TrackerCore, AnEndWaitsForItsUploadButItsSlotDoesNot) {
  join();
  order({.launches = spares(3)});
  pass(report_delay);
  end(1, {.result = {.state = AttemptState::succeeded, .out = {9000}}, .uploading = true});
  EXPECT_EQ(started(), Ids{3});
  pass(1s);
  EXPECT_THAT(said(), ElementsAre(Said{3, Phase::running}));
  core->on_uploaded(attempts[1], "", now);
  step();
  EXPECT_EQ(result().state, AttemptState::succeeded);
  EXPECT_EQ(result().out.size, 9000U);
}

TEST_F(TrackerCore, ATaskWhoseOutputIsGoneHasNotSucceeded) {
  join();
  order({.launches = {task(1)}});
  end(1, {.result = {.state = AttemptState::succeeded, .out = {9000}}, .uploading = true});
  core->on_uploaded(attempts[1], "cannot read the spool", now);
  step();
  EXPECT_EQ(result().state, AttemptState::lost);
  EXPECT_EQ(result().out.size, 0U);
}

TEST_F(TrackerCore, StagedFilesAreCommittedOnceAndAFailedRenameFailsTheTask) {
  join();
  order({.launches = {task(1)}});
  end(1, {.result = {.state = AttemptState::succeeded}, .staged = true});
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::awaiting_commit}));
  order({.commit = {LaunchId{1}, LaunchId{1}}});
  EXPECT_THAT(effects.commits, ElementsAre(attempts[1]));
  core->on_committed(attempts[1], "cannot write /out", now);
  step();
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::ended}));
  EXPECT_EQ(result().state, AttemptState::failed);
  EXPECT_EQ(result().error, "cannot write /out");
}

TEST_F(TrackerCore, ProgressGoesOutAtMostOnceASecond) {
  join();
  order({.launches = {task(1)}});
  std::vector<std::string> heard;
  for (int tick = 0; tick <= 20; ++tick, now += 100ms) {
    core->on_progress(attempts[1], {.status = std::to_string(tick)});
    step();
    if (!said().empty()) heard.push_back(newest.reports.at(0).progress.value().status);
  }
  EXPECT_THAT(heard, ElementsAre("0", "10", "20"));
  core->on_progress(attempts[1], {.status = "last"});
  end(1);
  pass(result_hold);
  EXPECT_EQ(newest.reports.at(0).progress.value().status, "last");
}

TEST_F(TrackerCore, AnotherStoreMeansANewSessionWhoseIdsMayRepeatTheOld) {
  join();
  order({.launches = {task(1)}});
  const SessionId old_session = core->session();
  const AttemptId old_attempt = attempts[1];
  fail_call();
  redial();
  accept_registration(StoreId{8});
  EXPECT_EQ(effects.stops.at(0).id, old_attempt);
  EXPECT_NE(registration.session, old_session);
  EXPECT_EQ(registration.previous_session, old_session);
  EXPECT_THAT(registration.launches, IsEmpty());

  accept_registration(StoreId{8});
  order({.launches = {task(1)}});
  EXPECT_EQ(effects.starts.at(0).store, StoreId{8});
  core->on_attempt_ended(old_attempt, ending(AttemptState::killed), now);
  pass(report_delay);
  EXPECT_THAT(said(), ElementsAre(Said{1, Phase::running}));
}

TEST_F(TrackerCore, ANameThatStaysTakenEndsIt) {
  boot();
  const Instant began = now;
  while (true) {
    core->on_name_taken(registration.link, now);
    step();
    if (effects.exit) break;
    ASSERT_LT(now - began, name_taken_timeout + 2s);
    if (!effects.registration) redial();
  }
  EXPECT_GE(now - began, name_taken_timeout);
  EXPECT_EQ(core->stop_reason(), StopReason::name_taken);
}

TEST_F(TrackerCore, SparesGoBackWhenTheirJobKeepsFailing) {
  join();
  order({.launches = spares(100)});
  for (std::uint64_t id = 1; attempts.contains(id); ++id) end(id, ending(AttemptState::failed));
  EXPECT_EQ(attempts.size(), 7U);
  EXPECT_EQ(core->held(), 7U);
}

}  // namespace
}  // namespace muster::tasktracker
