// Spares that wait for their job's width, and quick attempts that are queued at their runner.
#include <deque>
#include <random>

#include "tasktracker/core/core.h"
#include "tests/tasktracker/core_fixture.h"

namespace muster::tasktracker {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr JobId calls_job{9};

class RunnerQueues : public TrackerCore {
 protected:
  void SetUp() override {
    CoreOptions options = defaults();
    options.info.capacity.cpus = 1;
    join(options);
    answer(
        {{.number = ++last_actions, .programs = {{.job = calls_job, .array = {.calls = true}}}}});
  }

  void send_calls(std::uint64_t count) {
    Actions actions;
    while (count-- > 0)
      actions.launches.push_back({.id = LaunchId{++last_launch}, .job = calls_job, .spare = true});
    order(actions);
  }

  /// Call 1 has been quick, so 2 runs, with the others queued behind it.
  void start_queue(std::uint64_t calls) {
    send_calls(calls);
    end(1);
    for (const QueueAttempt& each : effects.queued)
      attempts[raw(each.start.launch.id)] = each.start.id;
  }

  static AttemptEnd with_next() {
    return {.result = {.state = AttemptState::succeeded}, .next_starts = true};
  }

  std::uint64_t last_launch = 0;
};

TEST_F(TrackerCore, ASpareWithAWidthWaitsForItsJobThoughThereIsRoom) {
  join();
  Launch narrow = spare(2);
  narrow.width = 1;
  order({.launches = {task(1), narrow}});
  EXPECT_THAT(started(), ElementsAre(1));
  end(1);
  EXPECT_THAT(started(), ElementsAre(2));
}

TEST_F(TrackerCore, ASpareWithAWidthDoesNotTakeThePlaceOfOneThatIsQueued) {
  join();
  order({.launches = {task(1), task(2), spare(3), spare(4)}});
  end(1);
  ASSERT_THAT(effects.queued, SizeIs(1)) << "4 waits behind 3";
  end(2);
  Launch narrow = spare(5);
  narrow.width = 2;
  order({.launches = {narrow}});
  EXPECT_THAT(started(), IsEmpty());
}

TEST_F(RunnerQueues, SlowCallsAreNotQueued) {
  send_calls(3);
  pass(5ms);
  end(1);
  EXPECT_THAT(started(), ElementsAre(2));
  EXPECT_THAT(effects.queued, IsEmpty());
}

TEST_F(RunnerQueues, AQueueIsClosedWhenItsJobKeepsFailing) {
  start_queue(20);
  for (std::uint64_t launch = 2; launch <= 6; ++launch) {
    EXPECT_THAT(effects.closed_queues, IsEmpty());
    end(launch, {.result = {.state = AttemptState::failed}, .next_starts = true});
  }
  EXPECT_THAT(effects.closed_queues, ElementsAre(attempts.at(7)));
}

TEST_F(RunnerQueues, ACallThatIsKilledWhileQueuedIsStoppedIfItStartsAndElseGivenBack) {
  start_queue(4);
  ASSERT_THAT(effects.queued, SizeIs(2));
  order({.kills = {{LaunchId{3}}, {LaunchId{4}}}});
  EXPECT_THAT(said(), testing::Not(Contains(Said{3, Phase::given_back})));
  end(2, with_next());
  ASSERT_THAT(effects.stops, SizeIs(1));
  EXPECT_EQ(effects.stops[0].id, attempts.at(3));
  end(3, ending(AttemptState::killed));
  EXPECT_THAT(said(), Contains(Said{4, Phase::given_back}));
  EXPECT_EQ(core->available().cpus, 1U);
}

TEST_F(RunnerQueues, AQueuedAttemptThatIsAskedBackGoesBackOnceItsRunnerHasDroppedIt) {
  start_queue(4);
  order({.give_back = {LaunchId{3}}});
  EXPECT_THAT(effects.closed_queues, ElementsAre(attempts.at(2)));
  EXPECT_THAT(said(), testing::Not(Contains(Said{3, Phase::given_back})));
  core->on_queue_dropped(attempts.at(2), now);
  step();
  EXPECT_THAT(said(), Contains(Said{3, Phase::given_back}));
  end(2);
  EXPECT_THAT(started(), ElementsAre(4));
}

TEST_F(RunnerQueues, QuickCommandsAreQueuedToo) {
  order({.launches = {spare(1), spare(2), spare(3)}});
  end(1);
  ASSERT_THAT(effects.queued, SizeIs(1));
  EXPECT_EQ(effects.queued[0].start.launch.id, LaunchId{3});
}

TEST_F(RunnerQueues, TheStartOfASlowTaskIsReportedAtOnce) {
  order({.launches = {task(1)}});
  EXPECT_THAT(said(), IsEmpty());
  pass(shortest_held_attempt);
  end(1);
  order({.launches = {task(2)}});
  EXPECT_THAT(effects.heartbeats, SizeIs(1));
  EXPECT_THAT(said(), Contains(Said{2, Phase::running}));
}

TEST_F(RunnerQueues, ATaskOfAnotherJobClosesTheQueueAndGetsTheRoom) {
  start_queue(3);
  order({.launches = {task(50)}});
  EXPECT_THAT(effects.closed_queues, ElementsAre(attempts.at(2)));
  send_calls(1);
  end(2, with_next());
  EXPECT_THAT(effects.queued, IsEmpty());
  end(3);
  EXPECT_THAT(started(), ElementsAre(50));
}

/// The test plays the runner, which may drop its queue at any time, and a jobtracker that meddles.
TEST_F(RunnerQueues, NoCallRunsTwiceOrAfterItWasGivenBackAndNothingIsLeft) {
  std::mt19937 random{1};
  std::optional<StartAttempt> running;
  std::deque<StartAttempt> queue;
  std::set<LaunchId> settled;
  std::uint64_t from_queue = 0;
  const auto begin = [&](const StartAttempt& call) {
    EXPECT_TRUE(settled.insert(call.launch.id).second) << raw(call.launch.id);
    running = call;
  };
  const auto take_effects = [&] {
    for (const StartAttempt& call : effects.starts) {
      EXPECT_FALSE(running);
      begin(call);
    }
    for (const QueueAttempt& each : effects.queued) queue.push_back(each.start);
    for (const auto& [launch, phase] : said()) {
      EXPECT_TRUE(phase != Phase::given_back || settled.insert(LaunchId{launch}).second) << launch;
    }
  };
  const auto end_call = [&](bool next_starts) {
    const auto state = random() % 4 == 0 ? AttemptState::failed : AttemptState::succeeded;
    core->on_attempt_ended(std::exchange(running, {}).value().id,
                           {.result = {.state = state}, .next_starts = next_starts}, now);
    if (!next_starts) return queue.clear();
    begin(queue.front());
    queue.pop_front();
    ++from_queue;
  };

  for (int turn = 0; turn < 20'000; ++turn) {
    const LaunchId recent{last_launch - random() % 8};
    const auto choice = random() % 100;
    if (choice < 6) {
      send_calls(random() % 20);
    } else if (choice < 9) {
      order({.kills = {{recent}}});
    } else if (choice < 12) {
      order({.give_back = {recent}});
    } else if (choice < 15) {
      order({.acknowledge = {recent}});
    } else if (choice < 17 && running) {
      core->on_queue_dropped(running->id, now);
      queue.clear();
      pass(choice == 15 ? 300ms : 10ms);
    } else {
      if (running) end_call(!queue.empty() && choice > 20);
      step();
    }
    take_effects();
  }
  for (; running; take_effects()) {
    end_call(false);
    step();
  }
  EXPECT_GT(from_queue, 1000U);
  EXPECT_EQ(core->available().cpus, 1U);
  Actions all;
  for (std::uint64_t id = 1; id <= last_launch; ++id) all.acknowledge.push_back(LaunchId{id});
  order(all);
  EXPECT_EQ(core->held(), 0U);
}

}  // namespace
}  // namespace muster::tasktracker
