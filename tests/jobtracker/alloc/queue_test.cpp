#include <gmock/gmock.h>

#include "common/text/usage_error.h"
#include "jobtracker/alloc/queue_spec.h"
#include "jobtracker/alloc/slurm.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using Arguments = std::vector<std::string>;

Grant grant_of(const Arguments& arguments) {
  const Programs programs("unused", 1024);
  return Slurm(programs).read_arguments(arguments);
}

TEST(SbatchArguments, AreReadInEachOfTheirForms) {
  for (const Arguments& arguments : std::vector<Arguments>{{"-c8"},
                                                           {"-vc8"},
                                                           {"-Hvc", "8"},
                                                           {"--exclude", "n1", "-kc", "-c8"},
                                                           {"-c", "8"},
                                                           {"-p", "x", "--cpus-per-task=8"},
                                                           {"--cpus-per-t", "8"}}) {
    EXPECT_EQ(grant_of(arguments).cpus, 8);
  }
  EXPECT_EQ(grant_of({"-c8", "-n2"}).cpus, std::nullopt);
  EXPECT_EQ(grant_of({"--mem=100"}).memory, 100 << 20);
  EXPECT_EQ(grant_of({"--mem-per-cpu=1G"}).memory, std::nullopt);
  EXPECT_EQ(grant_of({"-N", "1"}).gpus, 0);
  EXPECT_EQ(grant_of({"--tres-per-task=cpu=4"}).gpus, 0);
  for (const char* word : {"--gres=gpu:a100:2", "-G1", "--tres-per-task=cpu=4,gres/gpu=1",
                           "--tres-per-t=gres:gpu:1", "--exclusive"}) {
    EXPECT_EQ(grant_of({word}).gpus, std::nullopt) << word;
  }
  EXPECT_EQ(grant_of({"-c8", "-G2", "--ntasks-per-gpu=1"}).cpus, std::nullopt);
  for (const auto& [text, time] : std::map<std::string, Duration>{
           {"5", 5min}, {"5:30", 330s}, {"2:00:00", 2h}, {"1-2", 26h}, {"1-0:30", 24h + 30min}}) {
    EXPECT_EQ(grant_of({"-t", text}).time_limit, time) << text;
  }
}

TEST(SbatchArguments, ThatWouldLoseOrMultiplyAllocationsAreRefused) {
  for (const char* word : {"-Jmine", "--job=mine", "--array=1-5", "-N2", "--wrap=true", "--wait",
                           "-Mother", "job.sh", ":", "--", "--time=1:2:3:4", "-vJmine", "-Ha1-5",
                           "--uid=7", "--requeue", "-t0", "--time=UNLIMITED"}) {
    EXPECT_THROW(grant_of({word}), UsageError) << word;
  }
  for (const char* option : {"--exclusive", "--hold", "-v", "-k", "-pbatch"}) {
    EXPECT_THROW(grant_of({option, "job.sh"}), UsageError) << option;
  }
  EXPECT_NO_THROW(grant_of({"--wait-all-nodes=1", "--comment", "a b"}));
}

TEST(QueueSpecs, TimeLimitComesFromEitherSideButNotFromBoth) {
  EXPECT_EQ(checked_queue({}, {}).time_limit, 1h);
  EXPECT_EQ(checked_queue({}, {.time_limit = 5min}).time_limit, 5min);
  EXPECT_THROW(checked_queue({.time_limit = 1h}, {.time_limit = 5min}), UsageError);
  EXPECT_THROW(checked_queue({.max = 0}, {}), UsageError);
}

TEST(ExpectedTrackers, AreNotAskedForUsersWhomTheLastOneDidNotServe) {
  const QueueRecord queue{.id = 1, .spec = {.time_limit = 1h}};
  const Shape of_user{.owner = {"ana", false}};
  EXPECT_EQ(ExpectedTracker(queue, {}).slots(of_user), 1U);
  const ExpectedTracker unable(queue, {}, {}, Sharing{.obstacle = "it is old"});
  EXPECT_THAT(unable.objection(of_user), testing::HasSubstr("tasks of ana, since it is old"));
  EXPECT_EQ(unable.slots({}), 1U);
}

TEST(ExpectedTrackers, CountOnlyTasksThatCouldRunThere) {
  QueueRecord queue{.id = 1, .spec = {.time_limit = 1h, .labels = {{"os", "a"}}}};
  const ExpectedTracker expected_tracker(queue, {.cpus = 8, .gpus = 0});
  for (const Shape& unfit : {Shape{.need = {.cpus = 9}}, Shape{.need = {.named = {{"gpu", 1}}}},
                             Shape{.labels = {{"os", "b"}}}, Shape{.time_limit = 1h}}) {
    EXPECT_EQ(expected_tracker.allocations_for({{unfit, 100}}), 0);
    EXPECT_NE(expected_tracker.objection(unfit), "");
  }
  Backlog backlog{{{.need = {.cpus = 3}}, 3}, {{.labels = {{"os", "a"}}, .time_limit = 59min}, 12}};
  EXPECT_EQ(expected_tracker.allocations_for(backlog), 3);
  expected_tracker.serve(backlog, 2);
  EXPECT_EQ(backlog[0].count, 0);
  EXPECT_EQ(backlog[1].count, 8);
}

TEST(ExpectedTrackers, AreHopefulUntilATasktrackerHasJoined) {
  QueueRecord queue{.id = 1, .spec = {.time_limit = 1h}};
  const Backlog wide{{{.need = {.cpus = 64}}, 1}};
  EXPECT_EQ(ExpectedTracker(queue, {}).allocations_for(wide), 1);
  queue.offer = {.cpus = 16};
  EXPECT_EQ(ExpectedTracker(queue, {}).allocations_for(wide), 0);
}

}  // namespace
}  // namespace muster::jobtracker
