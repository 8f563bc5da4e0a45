// What one key may do with the sessions, names and files of another key's tasktrackers.
#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

class TrackerKeys : public CoreTest {
 protected:
  static std::string hash(char digit) { return std::string(64, digit); }

  RegisterReply register_as(const User& key, const RegisterRequest& request) {
    return ask<RegisterReply>(&Core::register_tracker, key, request);
  }

  /// Both tasks have the file 'a'; the first also has '1', and the second '2'.
  JobId submit_with_files() {
    const JobSpec spec{.program = {.command = {"work"}, .files = {{"tool", hash('a')}}},
                       .array = {.items = 2}};
    const std::vector<Item> items{{"x", {}, {{"x", hash('1')}}}, {"y", {}, {{"y", hash('2')}}}};
    return ask<SubmitWorkflowReply>(&Core::submit, ana, SubmitWorkflowRequest{{{spec, items}}})
        .jobs.at(0)
        .id;
  }

  std::string files_of(const User& key) {
    std::string digits;
    for (const char digit : {'a', '1', '2'}) {
      const Answer<Empty> answer = send<Empty>(&Core::allow_get_file, key, hash(digit));
      settle();
      if (std::holds_alternative<Empty>(answer->value())) digits += digit;
    }
    return digits;
  }

  const User other_key{"rack2", Role::tasktracker};
};

TEST_F(TrackerKeys, NoOtherKeySpeaksForASessionOrEndsIt) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(1));
  const Launch launch = start(node);
  std::uint64_t session = 100;
  for (const User& key : {ana, other_key, User{tracker_key.name, Role::user}}) {
    const Heartbeat leave{node.session, node.link, node.sequence + 1, 0, Presence::leaving};
    EXPECT_TRUE(ask<HeartbeatReply>(&Core::heartbeat, key, leave).register_again);
    core->link_broke(key, node.session, node.link);
    EXPECT_THAT([&] { register_as(key, {.session = node.session, .link = 9, .info = node.info}); },
                IsRefusedWith("another key"));
    register_as(key, {.session = SessionId{++session},
                      .link = 1,
                      .previous_session = node.session,
                      .info = {.name = "n2"}});
  }
  finish(node, launch);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(TrackerKeys, APersonalOneNeitherBlocksNorInheritsAName) {
  const RegisterReply own =
      register_as(ana, {.session = SessionId{100}, .link = 1, .info = {.name = "n1"}});
  EXPECT_EQ(own.name, "ana:n1");
  EXPECT_EQ(own.personal_to, "ana");
  Node& node = join("n1");
  EXPECT_EQ(node.info.name, "n1");

  ask<Empty>(&Core::drain, DrainRequest{"n1"});
  report(node, {}, Presence::leaving);
  EXPECT_EQ(state_of(join_with_key(ben, {.name = "n1"})), TrackerState::active);
  EXPECT_EQ(join_with_key(ben, {.name = "ana:n2"}).info.name, "ben:ana:n2");
  EXPECT_EQ(state_of(join("n1")), TrackerState::draining);
}

TEST_F(TrackerKeys, AnotherOperatorGetsANameOnlyOnceItsHolderIsLost) {
  join("n1").silent = true;
  const RegisterRequest request{.session = SessionId{100}, .link = 1, .info = {.name = "n1"}};
  pass(settings.expiry / 2);
  EXPECT_THAT([&] { register_as(other_key, request); }, IsRefusedWith("already has the name"));
  pass(settings.expiry);
  EXPECT_EQ(register_as(other_key, request).name, "n1");
}

TEST_F(TrackerKeys, OneUserHasALimitedNumberOfWhichTheLostMakeWay) {
  const auto add = [this](const User& key, std::uint64_t number) {
    register_as(
        key, {.session = SessionId{number}, .link = 1, .info = {.name = std::to_string(number)}});
  };
  for (std::uint64_t number = 1; number <= 256; ++number) add(ana, number);
  EXPECT_THAT([&] { add(ana, 257); }, IsRefusedWith("the most for one user"));
  add(ben, 258);
  pass(2 * settings.expiry);
  add(ana, 257);
  EXPECT_EQ(store.trackers().size(), 257U);
}

TEST_F(TrackerKeys, ARecordWithNoKeyGoesToTheFirstOperatorWhoComesBack) {
  Node& node = join("n1");
  submit_with_files();
  const Launch launch = start(node);
  TrackerRecord old = store.trackers().at(node.session);
  old.registrant = {};
  store.carry_out({.changes = {.trackers = {old}}});
  restart();

  EXPECT_EQ(files_of(tracker_key), "a1");
  EXPECT_EQ(files_of(ana), "");
  const RegisterRequest theft{.session = node.session, .link = 9, .info = node.info};
  EXPECT_THROW(register_as(ana, theft), Refusal);
  register_again(node, {launch.id});
  EXPECT_THROW(register_as(other_key, theft), Refusal);
}

TEST_F(TrackerKeys, AKeyGetsOnlyTheFilesOfItsLiveAttempts) {
  Node& node = join("n1");
  submit_with_files();
  const Launch first = start(node);
  EXPECT_EQ(files_of(tracker_key), "a1");
  EXPECT_EQ(files_of(other_key), "");
  EXPECT_EQ(files_of(ana), "");

  restart();
  EXPECT_EQ(files_of(tracker_key), "a1");
  register_again(node, {first.id});
  finish(node, first);
  EXPECT_EQ(files_of(tracker_key), "a2");
  run(node);
  EXPECT_EQ(files_of(tracker_key), "");
}

TEST_F(TrackerKeys, AKeyStoresOnlyTheOutputOfItsLiveAttempts) {
  Node& node = join("n1");
  const JobId job = submit_job(array_of(2));
  const LaunchId launch = node.launches.at(0).id;
  restart();
  EXPECT_NO_THROW(core->allow_put_output(tracker_key, job, launch, false));
  EXPECT_THROW(core->allow_put_output(tracker_key, JobId{2}, launch, false), Refusal);
  EXPECT_THROW(core->allow_put_output(other_key, job, launch, false), Refusal);
  EXPECT_THROW(core->allow_put_output(ana, job, launch, false), Refusal);

  register_again(node, {launch});
  run(node, AttemptState::failed);
  EXPECT_THROW(core->allow_put_output(tracker_key, job, launch, false), Refusal);
  EXPECT_NO_THROW(core->allow_put_output(tracker_key, job, launch, /*discard=*/true));
  EXPECT_THROW(core->allow_put_output(other_key, job, launch, /*discard=*/true), Refusal);
  EXPECT_THROW(core->allow_put_output(tracker_key, job, run(node).id, /*discard=*/true), Refusal);
}

}  // namespace
}  // namespace muster::jobtracker
