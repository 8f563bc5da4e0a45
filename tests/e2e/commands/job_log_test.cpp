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

TEST_F(JobLog, ALoggedTaskHasItsFilesFetched) {
  const Words job{"--collect", "r",
                  "--fetch",   "out",
                  "--array",   "1-2",
                  "--shell",   "echo {} > r; until [ {} = 1 -o -e \"$GO\" ]; do sleep 0.01; done"};
  const Words with_go{"sh", "-c", "GO=$PWD/go exec \"$@\"", "sh"};
  const auto cut_off_and_resume = [&](const Words& command) {
    Process& first = start(with_go + command);
    wait_until("task 1 is logged", [&] { return columns("1") == "1\n"; });
    first.stop(SIGKILL);
    scratch.write("go", "");
    EXPECT_THAT(run(with_go + command), Exits(0));
    EXPECT_THAT(shell("cat out/1/r out/2/r && rm -r out go log"), Prints("1\n2\n"));
  };
  cut_off_and_resume(resume(Words{"--local"} + job));
  start_cluster();
  cut_off_and_resume(resume(job));
}

TEST_F(JobLog, OtherStdinOrShippedBytesAreOtherWork) {
  start_cluster();
  for (const Words& job :
       {Words{"--stdin", "x", "--", "cat"}, Words{"--file", "x#in", "--", "cat", "in"},
        Words{"--file", "{}", "--", "cat", ":::", "x"}}) {
    for (const std::string text : {"one", "two"}) {
      scratch.write("x", text);
      EXPECT_THAT(run(resume(job)), Prints(text));
    }
    EXPECT_THAT(run(resume(Words{"--dry-run"} + job)), Prints(""));
  }
}

TEST_F(JobLog, TheFolderCountsFromTheLog) {
  start_cluster();
  const std::string job = " && jobclient run --joblog ../log --resume -- echo ran";
  EXPECT_THAT(shell("mkdir -p p/d1 p/d2 && cd p/d1" + job), Prints("ran\n"));
  EXPECT_THAT(shell("cd p/d2" + job), Prints("ran\n"));
  EXPECT_THAT(shell("mv p q && cd q/d2" + job), Prints(""));
}

TEST_F(JobLog, ARedefinedFunctionIsOtherWork) {
  start_cluster();
  const auto with = [&](const std::string& functions) {
    return run(
        Words{"bash", "-c", "f() { g; }; " + functions + "; export -f f g h; \"$@\"", "bash"} +
        resume({"--", "f"}));
  };
  EXPECT_THAT(with("g() { echo 1; }; h() { :; }"), Prints("1\n"));
  EXPECT_THAT(with("g() { echo 2; }; h() { :; }"), Prints("2\n"));
  EXPECT_THAT(with("g() { echo 2; }; h() { true; }"), Prints(""));
}

TEST_F(JobLog, AJobStillWaitsForWhatItsFinishedParentWaitedFor) {
  scratch.write("w.json", R"({"jobs": [
      {"name": "c", "after": "b", "lines": "samples", "shell": "echo c {}"},
      {"name": "b", "after": "a", "command": ["true"]},
      {"name": "a", "lines": "samples", "shell": "test {} = old"}]})");
  scratch.write("samples", "old\n");
  ASSERT_THAT(resume_locally({"--workflow", "w.json"}), Prints("c old\n"));
  scratch.write("samples", "old\nnew\n");
  const Result result = resume_locally({"--workflow", "w.json"});
  EXPECT_THAT(result, Exits(1));
  EXPECT_EQ(result.out, "");
}

TEST_F(JobLog, CreatesAndLinesFromOverruleTheLog) {
  scratch.write("w.json", R"({"jobs": [
      {"name": "list", "command": ["echo", "a"]},
      {"name": "make", "lines-from": "list", "creates": "{}.o", "shell": "touch {}.o"},
      {"name": "lone", "creates": "b.o", "shell": "touch b.o"}]})");
  for (int round = 0; round < 2; ++round) {
    ASSERT_THAT(resume_locally({"--workflow", "w.json"}), Exits(0));
    EXPECT_THAT(shell("rm a.o b.o"), Exits(0));
  }
}

TEST_F(JobLog, AnItemWhoseLastRowIsAFailureRunsAgain) {
  start_cluster();
  const Words job{"--shell", "test ! -e bad.{} && echo {}", ":::", "a", "b"};
  ASSERT_THAT(run(resume(job)), Prints("a\nb\n"));
  scratch.write("bad.b", "");
  ASSERT_THAT(jobclient({"run", "--joblog", "log", job[0], job[1], ":::", "b"}), Exits(1));
  ASSERT_THAT(shell("rm bad.b"), Exits(0));
  const Result result = run(resume(job));
  EXPECT_THAT(result, Prints("b\n"));
  EXPECT_THAT(result.err, HasSubstr("leaving out 1 task"));
}

TEST_F(JobLog, TheJobOfADeadPipeIsClosed) {
  start_cluster();
  const std::string from_pipe =
      "exec <> pipe; echo a > pipe; exec jobclient run --joblog log --lines - ";
  ASSERT_THAT(shell("mkfifo pipe"), Exits(0));
  Process& first = start({"sh", "-c", from_pipe + "-- echo"});
  wait_until("a is logged", [&] { return columns("1") == "1\n"; });
  first.stop(SIGKILL);
  EXPECT_THAT(run(resume({"--", "echo", ":::", "a", "b"})), Prints("b\n"));

  Process& waiting = start({"sh", "-c", from_pipe + "--resume -- echo"});
  wait_until("it says why nothing runs",
             [&] { return waiting.err().find("until stdin ends") != std::string::npos; });
  waiting.stop(SIGKILL);
}

TEST_F(JobLog, RefusesASubmitKeyAndParallelsPlus) {
  EXPECT_THAT(resume_locally({"--submit-key", "k", "--", "true"}), Refuses(2, "--submit-key"));
  EXPECT_THAT(jobclient({"run", "--local", "--joblog", "+log", "--", "true"}),
              Refuses(2, "always appends"));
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
