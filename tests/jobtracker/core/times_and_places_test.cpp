/// When and where a job says that it may run, and how `set` changes that.
#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Times : public CoreTest {};
class Places : public CoreTest {};

TEST_F(Times, NothingStartsBeforeTheBeginAlsoAfterARestart) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1, {.begin = now.wall + 2min}));
  EXPECT_THAT(why(job), HasSubstr("waits for its --begin, which is in 2m"));
  pass(1min);
  restart();
  register_again(node);
  pass(59s);
  EXPECT_THAT(node.launches, IsEmpty());
  pass(1s);
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Times, SetBringsTheBeginForward) {
  const Node& node = join("n1");
  update({.job = submit_job(array_of(1, {.begin = now.wall + 2h})), .begin = now.wall});
  EXPECT_THAT(node.launches, SizeIs(1));
}

TEST_F(Times, ANewTimeLimitReachesARunningTaskWhoseTasktrackerWasOutOfTouch) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1, {.time_limit = 1h}));
  const Launch launch = start(node);
  restart();
  update({.job = job, .time_limit = 3h});
  register_again(node, {launch.id});
  ASSERT_THAT(node.adjustments, SizeIs(1));
  EXPECT_EQ(node.adjustments[0].time_limit, 3h);
}

TEST_F(Times, ANewTimeLimitIsRefusedWhileAnOlderReleaseRunsATask) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1, {.time_limit = 1h}));
  start(node);
  Changes as_of_older_release{.trackers = {store.trackers().at(node.session)}};
  as_of_older_release.trackers[0].info.feature_level = 1;
  store.commit(as_of_older_release);
  restart();
  EXPECT_THAT([&] { update({.job = job, .time_limit = 3h}); }, IsRefusedWith("runs on n1"));
}

TEST_F(Times, ASignalGoesOnlyToTheTasksThatRunAndEndsNone) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(2));
  start(node);
  const auto reply =
      ask<SignalJobReply>(&Core::signal_job, ana, SignalJobRequest{.job = job, .signal = "usr1"});
  EXPECT_EQ(reply.sent, 1U);
  EXPECT_EQ(node.adjustments.at(0).signal, "SIGUSR1");
  EXPECT_THAT(node.kills, IsEmpty());
}

TEST_F(Times, ATaskThatAsksToRunAgainDoesSoAtNoCostButNotForEver) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1));
  std::uint32_t attempts = 0;
  for (; !node.launches.empty() && attempts <= 2 * limits::retries; ++attempts) {
    report(node, {{.launch = start(node).id,
                   .phase = Phase::ended,
                   .elapsed = 1s,
                   .result = AttemptResult{.state = AttemptState::failed, .requeued = true}}});
  }
  EXPECT_EQ(attempts, limits::retries + 1);
  EXPECT_EQ(stored(job).state, State::failed);
}

TEST_F(Places, SetChangesTheNeedsOfWaitingTasksWhileRunningOnesKeepTheirs) {
  Node& node = join("n1", {.cpus = 4});
  const JobId job = submit_job(array_of(9, {.resources = {.cpus = 3}}));
  const Launch wide = start(node);
  update({.job = job, .needs = NeedsUpdate{.cpus = 1}});
  const Launch narrow = start(node);
  EXPECT_THAT(node.launches, IsEmpty());
  restart();
  register_again(node, {wide.id, narrow.id});
  EXPECT_THAT(node.launches, IsEmpty());
  finish(node, wide);
  EXPECT_THAT(node.launches, SizeIs(3));
}

TEST_F(Places, AJobNamesTasktrackersByTheirOwnNamesOrTheirHosts) {
  const Node& first = join_as({.name = "n1", .capacity = {9}, .host = "alpha"});
  const Node& second = join_as({.name = "n2", .capacity = {9}, .host = "beta"});
  submit_job(array_of(2, {.on = {"n1"}}));
  submit_job(array_of(3, {.not_on = {"alpha"}}));
  EXPECT_THAT(first.launches, SizeIs(2));
  EXPECT_THAT(second.launches, SizeIs(3));
  EXPECT_THAT(why(submit_job(array_of(1, {.not_on = {"n1", "n2"}}))),
              HasSubstr("--not-on rules out every tasktracker"));
}

TEST_F(Places, ANameThatNoTasktrackerHasIsPointedOut) {
  join("n1");
  EXPECT_THAT(submitted(array_of(1, {.on = {"m1"}}), ana).warning, HasSubstr("--on names"));
  EXPECT_THAT(submitted(array_of(1, {.not_on = {"m1"}}), ana).warning, HasSubstr("--not-on names"));
}

TEST_F(Places, AReservedTasktrackerTakesOnlyJobsThatAskForItsLabel) {
  Node& node = join_as({.name = "n1", .capacity = {2}, .labels = {{"a", "b"}}, .reserved = true});
  EXPECT_THAT(why(submit_job(array_of(1))), HasSubstr("--require a=b"));
  const JobId asking = submit_job(array_of(1, {.require = {{"a", "b"}}}));
  EXPECT_EQ(start(node).job, asking);
  EXPECT_THAT(node.launches, IsEmpty());
}

TEST_F(Places, APinnedTaskWaitsForATasktrackerThatHasItsCpus) {
  join("n1");
  EXPECT_THAT(why(submit_job(array_of(1, {.pin = true}))), HasSubstr("cannot pin"));
  EXPECT_THAT(join_as({.name = "n2", .can_pin = true}).launches, SizeIs(1));
}

}  // namespace
}  // namespace muster::jobtracker
