// Which held heartbeat is answered, and with what.
#include "jobtracker/core/trackers/link.h"

#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace muster::jobtracker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;
using testing::SizeIs;

class HeldHeartbeats : public testing::Test {
 protected:
  void beat(std::uint64_t applied = 0, Presence presence = Presence::serving) {
    link.accept({.sequence = link.sequence + 1, .applied = applied, .presence = presence});
    link.held = [this, sequence = link.sequence](Outcome<HeartbeatReply> reply) {
      replies.emplace(sequence, std::get<HeartbeatReply>(std::move(reply)));
    };
    link.send_news();
  }

  void deliver(Actions actions) {
    link.enqueue(std::move(actions));
    link.send_news();
  }

  Link link;
  std::map<std::uint64_t, HeartbeatReply> replies;  ///< By the heartbeat's sequence.
};

TEST_F(HeldHeartbeats, ActionsAnswerTheOlderOfTwoSoThatTheNewerStaysHeld) {
  beat();
  beat();
  EXPECT_THAT(replies, IsEmpty());
  deliver({.acknowledge = {LaunchId{1}}});
  ASSERT_THAT(replies, ElementsAre(Key(1)));
  EXPECT_THAT(replies[1].actions, SizeIs(1));

  deliver({.acknowledge = {LaunchId{2}}});
  EXPECT_THAT(replies.at(2).actions, SizeIs(2)) << "the first is not yet known to be applied";
}

TEST_F(HeldHeartbeats, AThirdEndsTheHoldOnTheFirstAndTheIntervalOnAll) {
  for (int count = 0; count < 3; ++count) beat();
  EXPECT_THAT(replies, ElementsAre(Key(1)));
  link.answer();
  EXPECT_THAT(replies, SizeIs(3));
}

TEST_F(HeldHeartbeats, ActionsBeyondOneReplyDoNotWaitForTheInterval) {
  beat();
  beat();
  const Launch large{.item = {.text = std::string(3 << 20, 'x')}};
  deliver({.launches = {large, large}});
  EXPECT_THAT(replies.at(1).actions, SizeIs(1));
  EXPECT_THAT(replies.at(2).actions, IsEmpty());
  beat(/*applied=*/1);
  EXPECT_EQ(replies.at(3).actions.at(0).number, 2U);
}

TEST_F(HeldHeartbeats, BothAreToldToRegisterAgain) {
  beat();
  beat();
  link.tell_to_register_again();
  EXPECT_TRUE(replies.at(1).register_again);
  EXPECT_TRUE(replies.at(2).register_again);
}

TEST_F(HeldHeartbeats, OneThatLeavesHasNoEarlierHeartbeatLeftToBeToldThat) {
  beat();
  beat();
  beat(0, Presence::leaving);
  EXPECT_THAT(replies, ElementsAre(Key(1), Key(2)));
}

}  // namespace
}  // namespace muster::jobtracker
