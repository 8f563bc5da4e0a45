#include <csignal>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;

class JobLog : public ClusterTest {
 protected:
  static Words resume(const Words& rest) {
    return Words{"jobclient", "run", "-k", "--joblog", "log", "--resume"} + rest;
  }
  Result resume_locally(const Words& rest) const { return run(resume(Words{"--local"} + rest)); }

  /// These columns of the rows, sorted.
  std::string columns(const std::string& numbers) const {
    return shell("tail -n +2 log | cut -f " + numbers + " | LC_ALL=C sort").out;
  }

  /// Task 1 ends at once, and task 2 when the file `go` appears.
  Process& start_and_leave_one_running(const Words& flags) {
    Process& client = start(resume(flags + slow_job));
    wait_until("one task is logged and one runs",
               [&] { return scratch.has("ran.2") && columns("1") == "1\n"; });
    return client;
  }

  const Words slow_job{"--array", "1-2", "--shell",
                       "echo >> ran.{}; until [ {} = 1 -o -e go ]; do sleep 0.01; done"};
};

TEST_F(JobLog, HasARowForEachTaskInTheColumnsOfParallel) {
  EXPECT_THAT(
      resume_locally({"--", "sh", "-c", "eval $0", "{}", ":::", "true", "exit 3", "kill -9 $$"}),
      Exits(1));
  EXPECT_THAT(scratch.read("log"), testing::StartsWith("Seq\tHost\tStarttime\tJobRuntime\tSend\t"
                                                       "Receive\tExitval\tSignal\tCommand\t"));
  EXPECT_EQ(columns("1,7,8,10,11"),
            "1\t0\t0\ttrue\tsucceeded\n2\t3\t0\texit 3\tfailed\n3\t-1\t9\tkill -9 $$\tfailed\n");
  EXPECT_THAT(columns("9"), HasSubstr("sh -c 'eval $0' 'exit 3'\n"));
}

TEST_F(JobLog, TheKeyOfATaskNeverChanges) {
  ASSERT_THAT(resume_locally({"--shell", "test {} != b", ":::", "a"}), Exits(0));
  EXPECT_EQ(columns("14"), "kd253a8bdf8232e29\n");
}

TEST_F(JobLog, AnyItemStaysInItsCellAndIsRecognised) {
  const Words job{"--", "true", ":::", "a\tb", "c\nd", "\xff", "=1+1", "say \"x"};
  ASSERT_THAT(resume_locally(job), Exits(0));
  const std::string log = scratch.read("log");
  EXPECT_EQ(columns("10"), "\"say \"\"x\"\n'=1+1\n\\xff\na\\tb\nc\\nd\n");
  EXPECT_THAT(resume_locally(job), Prints(""));
  EXPECT_EQ(scratch.read("log"), log);
}

TEST_F(JobLog, ResumeRunsWhatIsLeftUnderItsOwnNumber) {
  start_cluster();
  const Words job{"--shell", "test -e ok -o {} = a -o {} = c && echo {#} $MUSTER_TASK $MUSTER_ITEM",
                  ":::",     "a",
                  "b",       "c",
                  "d",       "e"};
  ASSERT_THAT(run(resume(job)), Exits(1));
  scratch.write("ok", "");
  EXPECT_THAT(lines_of(run(resume(Words{"--dry-run"} + job)).out),
              testing::ElementsAre(HasSubstr("echo 2"), HasSubstr("echo 4"), HasSubstr("echo 5")));
  EXPECT_THAT(run(resume(job)), Prints("2 2 b\n4 4 d\n5 5 e\n"));
  EXPECT_THAT(run(resume(job)), Prints(""));
  EXPECT_FALSE(scratch.has("log.running"));
}

TEST_F(JobLog, ResumeKnowsItemsByContentAndCommand) {
  start_cluster();
  ASSERT_THAT(run(resume({"--", "echo", ":::", "a", "b"})), Prints("a\nb\n"));
  EXPECT_THAT(run(resume({"--", "echo", ":::", "new", "b", "a", "a"})), Prints("new\na\n"));
  EXPECT_THAT(run(resume({"--", "echo", "-n", ":::", "a"})), Prints("a"));
  EXPECT_THAT(run(resume({"--env", "A=1", "--", "echo", ":::", "a"})), Prints("a\n"));
  ASSERT_THAT(run(resume({"--", "echo", "{1}", ":::", "a b", ":::", "c"})), Prints("a b\n"));
  EXPECT_THAT(run(resume({"--", "echo", "{1}", ":::", "a", ":::", "b c"})), Prints("a\n"));
}

TEST_F(JobLog, AnItemThatMovesRunsAgainIfItsNumberNamesItsFile) {
  start_cluster();
  const Words job{"--stdout", "out.{#}", "--", "echo", "{}", ":::"};
  ASSERT_THAT(run(resume(job + Words{"a"})), Exits(0));
  ASSERT_THAT(run(resume(job + Words{"new", "a"})), Exits(0));
  EXPECT_EQ(scratch.read("out.1") + scratch.read("out.2"), "new\na\n");
}

TEST_F(JobLog, ResumesArraysTablesAndLoneTasks) {
  start_cluster();
  ASSERT_THAT(run(resume({"--array", "02-04:2", "--", "echo", "{}"})), Prints("02\n04\n"));
  EXPECT_THAT(run(resume({"--array", "01-06", "--", "echo", "{}"})), Prints("01\n03\n05\n06\n"));
  scratch.write("t.csv", "name,n\na,1\nb,2\n");
  ASSERT_THAT(run(resume({"--csv", "t.csv", "--", "echo", "{n}"})), Prints("1\n2\n"));
  scratch.write("t.csv", "name,n\nb,2\na,3\n");
  EXPECT_THAT(run(resume({"--csv", "t.csv", "--", "echo", "{n}"})), Prints("3\n"));
  ASSERT_THAT(run(resume({"--", "echo", "once"})), Prints("once\n"));
  EXPECT_THAT(run(resume({"--", "echo", "once"})), Prints(""));
}

TEST_F(JobLog, ResumesEachJobOfAWorkflow) {
  scratch.write("w.json", R"({"jobs": [
      {"name": "first", "command": ["echo", "first"]},
      {"name": "make", "after": "first", "array": "1-2", "shell": "test -e ok -o {} = 1 && echo make {}"},
      {"name": "use", "after-each": "make", "array": "1-2", "shell": "test -e ok && echo use {}"}]})");
  ASSERT_THAT(resume_locally({"--workflow", "w.json"}), Exits(1));
  scratch.write("ok", "");
  EXPECT_THAT(resume_locally({"--workflow", "w.json"}), Prints("make 2\nuse 1\nuse 2\n"));
  EXPECT_THAT(resume_locally({"--workflow", "w.json"}), Prints(""));
}

TEST_F(JobLog, AfterASigkillResumeWaitsForTheJobThatIsStillRunning) {
  start_cluster();
  start_and_leave_one_running({}).stop(SIGKILL);
  EXPECT_THAT(resume_locally(slow_job), Refuses(2, "may still be running"));
  Process& second = start(resume(slow_job));
  wait_until("it waits",
             [&] { return second.err().find("waiting for job 1") != std::string::npos; });
  scratch.write("go", "");
  EXPECT_THAT(second.wait(), Exits(0));
  EXPECT_EQ(scratch.read("ran.1") + scratch.read("ran.2"), "\n\n");
  EXPECT_EQ(columns("1,11"), "1\tsucceeded\n2\tsucceeded\n");
  EXPECT_FALSE(scratch.has("log.running"));
}

TEST_F(JobLog, AfterASigkillALocalResumeRunsWhatWasCutOff) {
  Process& first = start_and_leave_one_running({"--local"});
  EXPECT_THAT(resume_locally(slow_job), Refuses(2, "another run is writing it"));
  first.stop(SIGKILL);
  scratch.write("go", "");
  EXPECT_THAT(resume_locally(slow_job), Exits(0));
  EXPECT_EQ(scratch.read("ran.1"), "\n");
  EXPECT_EQ(scratch.read("ran.2"), "\n\n");
}

TEST_F(JobLog, CtrlCLogsTheKilledTask) {
  EXPECT_THAT(start_and_leave_one_running({"--local"}).stop(SIGINT), Exits(130));
  EXPECT_EQ(columns("1,11"), "1\tsucceeded\n2\tkilled\n");
}

TEST_F(JobLog, ATornRowIsDroppedAndAResavedLogIsRead) {
  start_cluster();
  const Words job{"--", "echo", ":::", "a"};
  ASSERT_THAT(run(resume(job)), Prints("a\n"));
  ASSERT_THAT(shell("truncate -s -3 log"), Exits(0));
  EXPECT_THAT(run(resume(job)), Prints("a\n"));
  EXPECT_EQ(columns("1,11"), "1\tsucceeded\n");
  ASSERT_THAT(
      shell(R"(sed -i -E 's/[^\t]+/"&"/g; s/$/\r/; 1s/^/\xef\xbb\xbf/' log; truncate -s -2 log)"),
      Exits(0));
  EXPECT_THAT(run(resume(job + Words{"b"})), Prints("b\n"));
  EXPECT_THAT(run(resume(job + Words{"b"})), Prints(""));
}

TEST_F(JobLog, AFileOfAnotherKindIsRefusedAndStaysAsItIs) {
  const std::string parallel =
      "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand";
  const std::vector<std::pair<std::string, std::string>> files{
      {parallel + "\n1\t:\t1.0\t0.1\t0\t2\t0\t0\techo a\n", "GNU parallel"},
      {"sample,reads\na,1", "not a job log"},
      {"Seq,Host,Starttime,JobRuntime\n", "commas"},
      {"\xff\xfeS", "UTF-16"},
      {parallel + "\tState\tItem\tJob\tName\tKey\n", "column 10"},
      {parallel + "\tItem\tState\tJob\tName\tKey\ntotal\t3\n7", "line 2"}};
  for (const auto& [bytes, cause] : files) {
    scratch.write("log", bytes);
    EXPECT_THAT(jobclient({"run", "--local", "--joblog", "log", "--", "touch", "ran"}),
                Refuses(2, cause));
    EXPECT_EQ(scratch.read("log"), bytes);
  }
  EXPECT_THAT(jobclient({"run", "--resume", "--", "touch", "ran"}), Refuses(2, "--joblog"));
  EXPECT_FALSE(scratch.has("ran"));
}

}  // namespace
}  // namespace muster::e2e
