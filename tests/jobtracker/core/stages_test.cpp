#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Stages : public CoreTest {
 protected:
  JobId submit_map_reduce(JobOptions options = {}) {
    const JobSpec spec{.program = {.command = {"streaming"}, .map_reduce = MapReduce{"cat"}},
                       .array = {.items = 2, .reducers = 2},
                       .options = std::move(options)};
    return ask<SubmitWorkflowReply>(&Core::submit, ana,
                                    SubmitWorkflowRequest{{{spec, {{"a"}, {"b"}}}}})
        .jobs.at(0)
        .id;
  }

  Launch end_next(AttemptResult result) {
    Launch launch = start(node);
    report(node, {{.launch = launch.id,
                   .phase = Phase::ended,
                   .elapsed = std::chrono::seconds{1},
                   .result = result}});
    return launch;
  }
  Launch map() { return end_next({.state = AttemptState::succeeded, .served_at = {"n1:9"}}); }
  void miss(const Launch& map) {
    end_next({.state = AttemptState::returned,
              .error = "no way to n1:9",
              .missing = {{map.task, map.id}}});
  }

  Node& node = join("n1", {.cpus = 4});
};

TEST_F(Stages, ReducesWaitForEveryMapAndLearnWhereItsOutputIs) {
  const JobId job = submit_map_reduce();
  const Launch first = map();
  EXPECT_THAT(node.launches, SizeIs(1));
  EXPECT_EQ(why(job, 3), "it is a reduce, and 1 of the 2 maps have succeeded");
  map();

  const Launch reduce = run(node);
  ASSERT_THAT(reduce.sources, SizeIs(1));
  EXPECT_THAT(reduce.sources[0].addresses, ElementsAre("n1:9"));
  EXPECT_EQ(reduce.sources[0].outputs.at(0).launch, first.id);
  EXPECT_THAT(node.released, IsEmpty());
  run(node);
  EXPECT_EQ(stored(job).state, State::succeeded);
  EXPECT_THAT(node.released, ElementsAre(job));
}

TEST_F(Stages, AMapThatTwoReducesMissRunsAgainOnce) {
  const JobId job = submit_map_reduce();
  map();
  const Launch lost = map();
  miss(lost);
  miss(lost);
  ASSERT_THAT(node.launches, SizeIs(1));
  const Launch again = map();
  EXPECT_EQ(std::pair(again.task, again.attempt), std::pair(lost.task, 2U));

  EXPECT_EQ(run(node).sources.at(0).outputs.at(1).launch, again.id);
  run(node);
  EXPECT_EQ(stored(job).counts, (TaskCounts{.total = 4, .succeeded = 4}));
}

TEST_F(Stages, OutputThatCanNeverBeFetchedFailsTheJobWithTheCause) {
  const JobId job = submit_map_reduce({.max_running = 1, .max_lost = 1});
  map();
  miss(map());
  miss(map());
  EXPECT_EQ(stored(job).counts,
            (TaskCounts{.total = 4, .succeeded = 1, .failed = 1, .skipped = 2}));
  EXPECT_THAT(stored(job, 1).attempts.back().result.error, HasSubstr("no way to n1:9"));
}

TEST_F(Stages, RetryingAMapRevivesTheReducesThatWereSkippedForIt) {
  const JobId job = submit_map_reduce();
  map();
  const Launch failed = run(node, AttemptState::failed);
  EXPECT_EQ(retry(job, failed.task).tasks, 3U);
  map();
  run(node);
  run(node);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Stages, OutputThatWentWithTheJobsEndIsNotChargedAsALoss) {
  const JobId job = submit_map_reduce({.max_lost = 0});
  const Launch released = map();
  map();
  run(node);
  run(node, AttemptState::failed);
  retry(job);
  miss(released);
  ASSERT_THAT(node.launches, SizeIs(1));
  EXPECT_EQ(map().task, released.task);
  run(node);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Stages, ATasktrackerIsToldOnceWhereTheMapsAre) {
  submit_map_reduce();
  map();
  map();
  EXPECT_THAT(run(node).sources, SizeIs(1));
  EXPECT_THAT(run(node).sources, IsEmpty());
}

}  // namespace
}  // namespace muster::jobtracker
