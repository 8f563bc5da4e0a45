#include <csignal>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

class RunWorkflow : public ClusterTest {
 protected:
  Words run_of(const std::string& jobs) const {
    return {"jobclient", "run", "--workflow",
            scratch.write("w.json", "{\"jobs\": [" + jobs + "]}")};
  }
};

TEST_F(RunWorkflow, PrintsEachJobAfterThoseThatItWaitsFor) {
  const Result result = run(run_of(R"(
      {"name": "sum", "after": "parts", "shell": "cat 1 2"},
      {"name": "parts", "array": "1-2", "shell": "echo part {} > {}; echo made"})") +
                            Words{"--local"});
  EXPECT_THAT(result, Prints("made\nmade\npart 1\npart 2\n"));
  EXPECT_EQ(result.err, "");
}

TEST_F(RunWorkflow, ExitsAsItsWorstJobAndWaitsForTheOthers) {
  const Result result = run(run_of(R"(
      {"name": "bad", "command": ["false"]},
      {"name": "next", "after": "bad", "command": ["true"]},
      {"name": "tidy", "after-any": "next", "command": ["echo", "tidied"]})") +
                            Words{"--local"});
  EXPECT_THAT(result, Exits(1));
  EXPECT_EQ(result.out, "tidied\n");
  EXPECT_THAT(result.err, testing::ContainsRegex("\\(bad\\) failed.*\\(next\\) was skipped"));
}

TEST_F(RunWorkflow, FetchesEachJobsFilesIntoItsOwnFolder) {
  EXPECT_THAT(run(run_of(R"({"name": "a", "collect": "f", "shell": "echo a > f"},
                            {"name": "b", "collect": "f", "shell": "echo b > f"})") +
                  Words{"--local", "--fetch", "got"}),
              Exits(0));
  EXPECT_THAT(shell("cat $(find got/a got/b -name f)"), Prints("a\nb\n"));
}

TEST_F(RunWorkflow, LocalRefusesAJobThatWouldWaitForEver) {
  const auto with = [this](const std::string& key) {
    return run(run_of(R"({"name": "a", "command": ["touch", "ran"]},
                         {"name": "b", "command": ["true"], )" +
                      key + "}") +
               Words{"--local", "--cpus-total", "2"});
  };
  EXPECT_THAT(with(R"("hold": true)"), Refuses(2, "job 'b': \"hold\""));
  EXPECT_THAT(with(R"("require": "os=bsd")"), Refuses(2, "job 'b': \"require\""));
  EXPECT_THAT(with(R"("after": 7)"), Refuses(2, "no job of the file"));
  EXPECT_THAT(with(R"("cpus": 3)"), Refuses(2, "job 'b': a task asks for 3 CPUs"));
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(RunWorkflow, CtrlCKillsAllItsJobs) {
  start_cluster();
  Process& client = start(run_of(R"(
      {"name": "tidy", "after-any": "long", "command": ["touch", "ran"]},
      {"name": "long", "shell": "echo started; sleep 600"})"));
  wait_until("the task runs", [&] { return client.out() == "started\n"; });
  EXPECT_THAT(client.stop(SIGINT), Exits(130));
  EXPECT_EQ(job_state("long"), "killed");
  EXPECT_EQ(job_state("tidy"), "killed");
  EXPECT_FALSE(scratch.has("ran"));
}

}  // namespace
}  // namespace muster::e2e
