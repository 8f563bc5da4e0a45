/// Tasks that have several machines.
#include <algorithm>

#include "tests/jobtracker/core/core_fixture.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Nodes : public CoreTest {
 protected:
  /// An attempt's nodes, by rank.
  struct Group {
    Launch launch;
    std::vector<Node*> nodes;
  };

  void join_machines(std::size_t count, std::uint32_t cpus = 1) {
    while (count-- > 0) {
      machines.push_back(&join_as({.name = "n" + std::to_string(machines.size() + 1),
                                   .capacity = {cpus},
                                   .sharing = {.confines = true, .network = true}}));
    }
  }

  std::size_t launches() const {
    std::size_t count = 0;
    for (const Node* machine : machines) count += machine->launches.size();
    return count;
  }

  /// Of the one attempt that has been launched.
  Group take_group() {
    Group group{.nodes = std::vector<Node*>(launches())};
    for (Node* machine : machines) {
      if (machine->launches.empty()) continue;
      group.launch = machine->launches.front();
      group.nodes.at(group.launch.rank.value()) = machine;
      machine->launches.pop_front();
    }
    return group;
  }

  void report_ready(Node& node, const Launch& launch) {
    report(node, {{.launch = launch.id,
                   .phase = Phase::running,
                   .contact = NodeContact{.host = node.info.name}}});
  }

  Group start_group() {
    Group group = take_group();
    for (Node* node : group.nodes) report_ready(*node, group.launch);
    return group;
  }

  void finish_group(const Group& group, AttemptState state = AttemptState::succeeded) {
    for (Node* node : group.nodes)
      finish(*node, group.launch, std::exchange(state, AttemptState::killed));
  }

  std::vector<Node*> machines;
};

TEST_F(Nodes, ASecondKillWithLessGraceReachesTheOtherNodes) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = start_group();
  ask<Empty>(&Core::kill_job, ana, KillJobRequest{.job = job, .grace = 2h});
  ask<Empty>(&Core::kill_job, ana, KillJobRequest{.job = job, .grace = 1h});
  EXPECT_THAT(group.nodes[1]->kills, SizeIs(0)) << "the first node may still need it";
  finish(*group.nodes[0], group.launch, AttemptState::killed);
  ASSERT_THAT(group.nodes[1]->kills, SizeIs(1));
  ask<Empty>(&Core::kill_job, ana, KillJobRequest{.job = job, .grace = 0s});
  EXPECT_THAT(group.nodes[1]->kills, SizeIs(2));
}

TEST_F(Nodes, AKillReachesTheOtherNodesIfTheFirstIsOutOfTouch) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = start_group();
  group.nodes[0]->silent = true;
  pass(5s);
  kill(job);
  EXPECT_THAT(group.nodes[1]->kills, ElementsAre(group.launch.id));
}

TEST_F(Nodes, AKillReachesTheOtherNodesOnceTheFirstFallsSilentOrItsLinkBreaks) {
  join_machines(4);
  const JobId one = submit_job(array_of(1, {.nodes = 2}));
  const Group silent = start_group();
  const JobId other = submit_job(array_of(1, {.nodes = 2}));
  const Group broken = start_group();
  kill(one);
  kill(other);
  Node& first = *broken.nodes[0];
  silent.nodes[0]->silent = first.silent = true;
  core->link_broke(first.key, first.session, first.link);
  settle();
  EXPECT_THAT(broken.nodes[1]->kills, SizeIs(1));
  EXPECT_THAT(silent.nodes[1]->kills, IsEmpty());
  pass(10s);
  EXPECT_THAT(broken.nodes[1]->kills, SizeIs(1));
  EXPECT_THAT(silent.nodes[1]->kills, SizeIs(1));
}

/// The command ends in that state because its other node is gone, and only then does its own
/// tasktracker hear of the order.
class DeafFirstNode : public Nodes, public testing::WithParamInterface<AttemptState> {
 protected:
  TaskRecord after_order(bool requeue) {
    join_machines(2);
    const JobId job = submit_job(array_of(1, {.nodes = 2}));
    const Group group = start_group();
    group.nodes[0]->silent = true;
    pass(5s);
    ask<Empty>(&Core::kill_job, ana, KillJobRequest{.job = job, .requeue = requeue});
    finish(*group.nodes[1], group.launch, AttemptState::killed);
    restart();
    group.nodes[0]->silent = false;
    register_again(*group.nodes[0], {group.launch.id});
    finish(*group.nodes[0], group.launch, GetParam());
    EXPECT_EQ(stored(job, 0).attempts.at(0).result.state, AttemptState::killed);
    return stored(job, 0);
  }
};

TEST_P(DeafFirstNode, AKillEndsTheTaskAsKilled) {
  EXPECT_EQ(after_order(false).state, State::killed);
}

TEST_P(DeafFirstNode, ARequeueRunsTheTaskAgain) {
  EXPECT_EQ(after_order(true).state, State::pending);
}

INSTANTIATE_TEST_SUITE_P(Ends, DeafFirstNode,
                         testing::Values(AttemptState::succeeded, AttemptState::failed));

TEST_F(Nodes, AKillAfterTheCommandsEndComesTooLate) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = start_group();
  finish(*group.nodes[0], group.launch);
  ask<Empty>(&Core::kill_job, ana, KillJobRequest{.job = job, .grace = 0s});
  finish(*group.nodes[1], group.launch, AttemptState::killed);
  EXPECT_EQ(stored(job, 0).state, State::succeeded);
}

class TimedNodes : public Nodes {
 protected:
  /// The second node is stopped when the task has run for 40 s.
  TaskRecord with_lifetimes(Duration first, Duration second) {
    const Sharing sharing{.confines = true, .network = true};
    machines = {&join_as({.name = "n1", .sharing = sharing}, first),
                &join_as({.name = "n2", .sharing = sharing}, second)};
    const JobId job = submit_job(array_of(1, {.nodes = 2}));
    const Group group = start_group();
    EXPECT_EQ(group.nodes, machines);
    finish(*group.nodes[1], group.launch, AttemptState::returned, 40s);
    finish(*group.nodes[0], group.launch, AttemptState::killed, 40s);
    EXPECT_EQ(stored(job, 0).attempts.at(0).result.state, AttemptState::returned);
    return stored(job, 0);
  }
};

TEST_F(TimedNodes, AStopIsALossIfTheTaskHadMostOfTheStoppedNodesTime) {
  const TaskRecord task = with_lifetimes(60s, 61s);
  EXPECT_EQ(task.losses, 1U);
  EXPECT_THAT(task.attempts.at(0).result.error, HasSubstr("on n2, it had run for 40s when"));
}

TEST_F(TimedNodes, TheTimeOfANodeThatWasNotStoppedDoesNotCount) {
  EXPECT_EQ(with_lifetimes(1min, 10h).losses, 0U);
}

TEST_F(Nodes, ATaskGetsAllItsMachinesAtOnceOrNone) {
  join_machines(2);
  const SubmittedJob job = submitted(array_of(1, {.nodes = 3}), ana);
  EXPECT_THAT(job.warning, HasSubstr("it asks for 3 nodes, and only 2 tasktrackers suit it"));
  EXPECT_EQ(launches(), 0U);
  join_machines(1);
  EXPECT_THAT(take_group().nodes, SizeIs(3));
}

TEST_F(Nodes, TheCommandStartsOnlyWhenEveryNodeIsReady) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = take_group();
  report_ready(*group.nodes[0], group.launch);
  EXPECT_THAT(group.nodes[0]->meetings, IsEmpty());
  EXPECT_THAT(why(job, 1), HasSubstr("waits for " + group.nodes[1]->info.name + " to get ready"));

  report_ready(*group.nodes[1], group.launch);
  for (const Node* node : group.nodes) {
    ASSERT_THAT(node->meetings, SizeIs(1));
    EXPECT_EQ(node->meetings[0].nodes.at(1).host, group.nodes[1]->info.name);
  }
}

TEST_F(Nodes, TheEndOfTheFirstStopsTheOthersAndTheTaskEndsWithTheLast) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = start_group();
  finish(*group.nodes[0], group.launch);
  EXPECT_THAT(group.nodes[1]->kills, ElementsAre(group.launch.id));
  EXPECT_EQ(stored(job).state, State::running);
  finish(*group.nodes[1], group.launch, AttemptState::killed);
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Nodes, ACommandThatFailsSinceAMachineIsLostCountsAsOneLoss) {
  join_machines(4);
  const JobId job = submit_job(array_of(1, {.nodes = 3}));
  const Group group = start_group();
  group.nodes[2]->silent = true;
  finish(*group.nodes[0], group.launch, AttemptState::failed);
  finish(*group.nodes[1], group.launch, AttemptState::killed);
  pass(settings.expiry + 5s);

  EXPECT_EQ(stored(job, 0).losses, 1U);
  EXPECT_EQ(stored(job, 0).failures, 0U);
  finish_group(start_group());
  EXPECT_EQ(stored(job).state, State::succeeded);
}

TEST_F(Nodes, AFailureOnOneStopsAllAndCostsOneRetry) {
  join_machines(3);
  const JobId job = submit_job(array_of(1, {.retries = 5, .nodes = 3}));
  const Group group = start_group();
  finish(*group.nodes[1], group.launch, AttemptState::failed);
  EXPECT_THAT(group.nodes[0]->kills, ElementsAre(group.launch.id));
  EXPECT_THAT(group.nodes[2]->kills, ElementsAre(group.launch.id));
  finish(*group.nodes[0], group.launch, AttemptState::killed);
  finish(*group.nodes[2], group.launch, AttemptState::killed);
  EXPECT_EQ(stored(job, 0).failures, 1U);
}

TEST_F(Nodes, ARestartKeepsTheRoomOnEveryNode) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = start_group();
  submit_job(array_of(2));
  restart();
  for (Node* node : group.nodes) register_again(*node, {group.launch.id});
  EXPECT_EQ(launches(), 0U);
  finish_group(group);
  EXPECT_EQ(stored(job).state, State::succeeded);
  EXPECT_EQ(launches(), 2U);
}

TEST_F(Nodes, ItDoesNotStarveBehindSmallTasksAndKeepsNoMoreMachinesThanItNeeds) {
  join_machines(4);
  submit_job(array_of(100));
  std::vector<Launch> small;
  small.reserve(machines.size());
  for (Node* machine : machines) small.push_back(start(*machine));
  pass(10s);
  const JobId wide = submitted(array_of(1, {.nodes = 2}), ben).id;
  EXPECT_THAT(why(wide), HasSubstr("it waits for room on 2 tasktrackers at once"));

  for (std::size_t place = 0; place < 4; ++place) finish(*machines[place], small[place]);
  std::vector<JobId> jobs;
  jobs.reserve(machines.size());
  for (const Node* machine : machines) jobs.push_back(machine->launches.at(0).job);
  EXPECT_EQ(std::ranges::count(jobs, wide), 2);
}

TEST_F(Nodes, TwoThatCannotRunTogetherRunOneAfterTheOther) {
  join_machines(4);
  submit_job(array_of(4));
  const JobId hers = submit_job(array_of(1, {.nodes = 3}));
  const JobId his = submitted(array_of(1, {.nodes = 3}), ben).id;
  std::vector<Launch> small;
  small.reserve(machines.size());
  for (Node* machine : machines) small.push_back(start(*machine));
  for (std::size_t place = 0; place < 4; ++place) finish(*machines[place], small[place]);

  finish_group(start_group());
  finish_group(start_group());
  EXPECT_EQ(stored(hers).state, State::succeeded);
  EXPECT_EQ(stored(his).state, State::succeeded);
}

TEST_F(Nodes, ATasktrackerThatConfinesWithNoNetworkDoesNotTakeIt) {
  join_machines(1);
  const Node& node = join("closed");
  EXPECT_THAT(why(submit_job(array_of(1, {.nodes = 2}))), HasSubstr("--share-network"));
  EXPECT_THAT(node.launches, IsEmpty());
}

TEST_F(Nodes, TheFirstIsTheOneWhoseOwnTimeEndsFirstSoThatItWarnsInTime) {
  join_machines(1);
  for (const Duration left : {5h, 2h}) {
    machines.push_back(&join_as({.name = "for" + std::to_string(left.count()),
                                 .capacity = {1},
                                 .sharing = {.confines = true, .network = true}},
                                left));
  }
  submit_job(array_of(1, {.nodes = 3}));
  EXPECT_EQ(take_group().nodes.at(0), machines.at(2));
}

TEST_F(Nodes, APauseGoesToEveryNodeAndAnyOtherSignalToTheFirst) {
  join_machines(2);
  const JobId job = submit_job(array_of(1, {.nodes = 2}));
  const Group group = start_group();
  for (const char* signal : {"USR1", "STOP", "CONT"})
    ask<SignalJobReply>(&Core::signal_job, ana, SignalJobRequest{.job = job, .signal = signal});
  EXPECT_THAT(group.nodes[0]->adjustments, SizeIs(3));
  ASSERT_THAT(group.nodes[1]->adjustments, SizeIs(2));
  EXPECT_EQ(group.nodes[1]->adjustments[0].signal, "SIGSTOP");
}

TEST_F(Nodes, ItCannotBeUpToDate) {
  JobSpec spec = array_of(1, {.nodes = 2});
  spec.program.creates = {"out"};
  EXPECT_THAT([&] { submit_job(spec); }, IsRefusedWith("--creates cannot go with --nodes"));
}

}  // namespace
}  // namespace muster::jobtracker
