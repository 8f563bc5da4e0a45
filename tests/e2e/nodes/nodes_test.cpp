/// `--nodes`, `--each-node` and `task exec`, with three tasktrackers on one machine.
#include <csignal>

#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class SeveralNodes : public TaskTest {
 protected:
  void SetUp() override {
    start_jobtracker();
    for (const char* name : {"n1", "n2", "n3"}) trackers[name] = &start_tasktracker(name);
  }

  Result on_first(const std::string& script) const {
    return jobclient({"run", "--nodes", "3", "--shell", script});
  }
  static Words on_each(const std::string& script) {
    return {"--nodes", "3", "--each-node", "--shell", script};
  }

  std::map<std::string, Process*> trackers;
};

TEST_F(SeveralNodes, TheCommandRunsOnceAndReachesEachNode) {
  const Result result = on_first(R"sh(
      test "$(paste -sd, "$MUSTER_NODE_FILE")" = "$MUSTER_NODES" || exit
      while read -r node; do
        jobclient task exec "$node" -- printenv MUSTER_TRACKER
      done <"$MUSTER_NODE_FILE")sh");
  EXPECT_THAT(result, Exits(0));
  EXPECT_THAT(lines_of(result.out), UnorderedElementsAre("n1", "n2", "n3"));
}

TEST_F(SeveralNodes, ExecPassesStreamsVariablesFolderAndExitCode) {
  const Result result = on_first(R"sh(
      mkdir below; cd below; export ADDED='a b'
      echo in | jobclient task exec 1 -- sh -c 'cat; echo "$ADDED ${PWD##*/}" >&2; exit 7'
      echo $?
      head -c 5000000 /dev/urandom >bytes
      jobclient task exec 2 -- cat <bytes | cmp - bytes)sh");
  EXPECT_THAT(result, Prints("in\n7\n"));
  EXPECT_EQ(result.err, "a b below\n");
}

TEST_F(SeveralNodes, ExecSaysWhatIsWrong) {
  EXPECT_THAT(jobclient({"task", "exec", "1", "--", "true"}), Refuses(2, "a job with --nodes"));
  const Result result = on_first(
      "jobclient task exec 3 -- true; echo $?; jobclient task exec 1 -- ./missing; echo $?");
  EXPECT_THAT(result, Prints("2\n127\n"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("is not a node"), HasSubstr("./missing")));
}

TEST_F(SeveralNodes, EachNodeHasItsRankAndAllHaveOnePlaceToMeet) {
  const Result result =
      jobclient(Words{"run"} + on_each("echo $MUSTER_HEAD_ADDR:$MUSTER_HEAD_PORT >>places; "
                                       "echo $MUSTER_NODE_RANK/$MUSTER_NODE_COUNT"));
  EXPECT_THAT(lines_of(result.out), UnorderedElementsAre("0/3", "1/3", "2/3"));
  const Words places = lines_of(scratch.read("places"));
  EXPECT_THAT(places, Each(AllOf(places.at(0), testing::MatchesRegex("[0-9.]+:[1-9][0-9]+"))));
}

TEST_F(SeveralNodes, ARankThatFailsEndsTheAttemptEverywhereAndCountsOnce) {
  const std::string job = submit(on_each(
      "echo $$ >>pids; test $MUSTER_NODE_RANK = 2 || exec sleep 100; " + until_go + "exit 9"));
  const std::vector<pid_t> ranks = await_pids("pids", 3);
  scratch.write("go", "");
  const auto attempts = attempts_of(job);
  ASSERT_EQ(attempts.size(), 1U);
  EXPECT_EQ(attempts[0]["exit_code"], 9);
  EXPECT_THAT(attempts[0]["stderr_tail"].get<std::string>(), HasSubstr("rank 2 failed"));
  EXPECT_THAT(ranks, Each(IsGone()));
}

TEST_F(SeveralNodes, ASignalAndAKillReachEveryRank) {
  const std::string job = submit(on_each(
      "trap 'echo $$ >>warned' USR1; trap 'echo saved; exit' TERM; echo $$ >>pids; " + until_go));
  const std::vector<pid_t> ranks = await_pids("pids", 3);
  jobclient({"kill", job, "--signal", "USR1"});
  EXPECT_THAT(await_pids("warned", 3), testing::UnorderedElementsAreArray(ranks));
  jobclient({"kill", job, "--grace", "1m"});
  EXPECT_THAT(jobclient({"wait", job}), Exits(3));
  EXPECT_THAT(jobclient({"logs", job}), Prints("saved\nsaved\nsaved\n"));
  EXPECT_THAT(ranks, Each(IsGone()));
}

TEST_F(SeveralNodes, AJobThatItSubmitsLearnsNothingOfItsNodes) {
  const Result inner = on_first("jobclient submit --name inner -- env");
  ASSERT_THAT(inner, Exits(0));
  ASSERT_THAT(jobclient({"wait", "inner"}), Exits(0));
  const std::string variables = jobclient({"logs", "inner"}).out;
  EXPECT_THAT(variables, HasSubstr("MUSTER_JOB="));
  for (const char* name : {"HYDRA_", "hostfile", "MUSTER_NODE"})
    EXPECT_THAT(variables, testing::Not(HasSubstr(name)));
}

TEST_F(SeveralNodes, UnfinishedLinesOfTwoRanksDoNotMix) {
  EXPECT_THAT(lines_of(jobclient(Words{"run"} + on_each("printf r$RANK")).out),
              UnorderedElementsAre("r0", "r1", "r2"));
}

TEST_F(SeveralNodes, TheStandInForSshPassesOverItsOptions) {
  EXPECT_THAT(
      on_first("echo unread | muster-rsh -x -o BatchMode=yes -n 2 'cat; echo $MUSTER_NODE_RANK'"),
      Prints("2\n"));
}

TEST_F(SeveralNodes, MemoryIsLimitedOnEachNode) {
  const auto attempt =
      outcome_of({"--nodes", "2", "--memory", "100M", "--", "jobclient", "task", "exec", "1", "--",
                  "python3", "-c", "import time; kept = b'x' * 300_000_000; time.sleep(100)"});
  EXPECT_EQ(attempt["state"], "failed");
  EXPECT_EQ(attempt["past_memory_limit"], true);
}

TEST_F(SeveralNodes, ATasktrackerThatIsStoppedCostsTheTaskNothing) {
  const std::string job = submit(
      {"--nodes", "2", "--each-node", "--max-lost", "1", "--shell", "echo $$ >>pids; " + until_go});
  const std::vector<pid_t> ranks = await_pids("pids", 2);
  trackers.at(json({"tasks", job}).at(0)["attempts"][0]["other_nodes"][0])->stop(SIGTERM);
  ASSERT_EQ(await_pids("pids", 4).size(), 4U);
  EXPECT_THAT(ranks, Each(IsGone()));
  scratch.write("go", "");
  const auto attempts = attempts_of(job);
  EXPECT_EQ(attempts.at(0)["state"], "returned");
  EXPECT_EQ(attempts.at(1)["state"], "succeeded");
}

TEST_F(SeveralNodes, ShippedFilesAreOnEveryNode) {
  scratch.write("input", "text\n");
  EXPECT_THAT(jobclient(Words{"run", "--file", "input"} + on_each("cat input; rm input")),
              Prints("text\ntext\ntext\n"));
}

TEST_F(SeveralNodes, MoreNodesThanThereAreIsAWarningUntilSetAsksForFewer) {
  const Result result =
      jobclient({"submit", "--nodes", "4", "--", "printenv", "MUSTER_NODE_COUNT"});
  EXPECT_THAT(result.err, HasSubstr("it asks for 4 nodes, and only 3"));
  EXPECT_THAT(jobclient({"set", "last", "--nodes", "2"}), Exits(0));
  EXPECT_THAT(jobclient({"logs", "-f", "last"}), Prints("2\n"));
}

}  // namespace
}  // namespace muster::e2e
