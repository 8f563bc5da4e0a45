// Jobs that get their items while they run: add, close, run --lines - and --lines-from.
#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;

class OpenJobs : public TeamTest {
 protected:
  void SetUp() override { start_cluster(); }

  Result output_of(const std::string& job) const {
    return shell("jobclient wait " + job + " && jobclient logs " + job);
  }
};

TEST_F(OpenJobs, TakeItemsFromAnySourceUntilTheyAreClosed) {
  const std::string job = submit({"--open", "--", "echo"});
  EXPECT_THAT(jobclient({"add", job, ":::", "a", "b"}), Exits(0));
  EXPECT_THAT(shell("echo c | jobclient add last --lines -"), Exits(0));
  EXPECT_THAT(jobclient({"list"}).out, HasSubstr(",open"));
  EXPECT_THAT(jobclient({"add", job, ":::", "x", ":::", "y"}), Refuses(2, "single words or lines"));
  EXPECT_THAT(jobclient({"close", job}), Exits(0));
  EXPECT_THAT(jobclient({"add", job, ":::", "d"}), Refuses(2, "is closed"));
  EXPECT_THAT(output_of(job), Prints("a\nb\nc\n"));
}

TEST_F(OpenJobs, TheFirstAddFixesTheColumns) {
  const std::string job = submit({"--open", "--", "echo", "{name}", "{size}"});
  EXPECT_THAT(jobclient({"add", job, ":::", "a"}), Refuses(2, "--csv"));
  scratch.write("rows.csv", "size,name\n1,a\n");
  scratch.write("rows.json", R"([{"name": "b", "size": 2}])");
  EXPECT_THAT(jobclient({"add", job, "--csv", "rows.csv"}), Exits(0));
  EXPECT_THAT(jobclient({"add", job, "--items", "rows.json", "--close"}), Exits(0));
  EXPECT_THAT(output_of(job), Prints("a 1\nb 2\n"));
}

TEST_F(OpenJobs, ALargeAddLandsWholeAndOnceBetweenSmallOnes) {
  submit({"--open", "--hold", "--", "echo"});
  const std::string large = "seq -f %0500g 5000 | jobclient add last --add-key k --lines -";
  ASSERT_THAT(shell("jobclient add last ::: a && " + large + " && " + large +
                    " && jobclient add last ::: z"),
              Exits(0));
  EXPECT_THAT(shell("jobclient tasks last --json | grep -o '\"item\": *\"[^\"]*' | sed "
                    "'s/.*\"0*//' | cmp - <(echo a; seq 5000; echo z)"),
              Exits(0));
}

TEST_F(OpenJobs, ATaskAddsWithNoAccessFileAndNotAgainInItsRetry) {
  const std::string job = submit({"--open", "--retries", "1", "--retry-delay", "0s", "--env",
                                  "HOME=/nowhere", "--shell", R"(
      export MUSTER_DIR=/nowhere; echo {}
      [ {} = root ] || exit 0
      jobclient add $MUSTER_JOB ::: a b && jobclient close $MUSTER_JOB && [ $MUSTER_ATTEMPT = 2 ])",
                                  ":::", "root"});
  EXPECT_THAT(output_of(job), Prints("root\na\nb\n"));
}

TEST_F(OpenJobs, NeitherAUserNorAnAdminsTaskReachesAForeignJob) {
  add_user("ana");
  const std::string mine = submit({"--open", "--", "echo"});
  EXPECT_THAT(as("ana", {"add", mine, ":::", "a"}), Refuses(4, "belongs to"));
  EXPECT_THAT(as("ana", {"close", mine}), Refuses(4, "belongs to"));
  ASSERT_THAT(as("ana", {"submit", "--open", "--", "echo"}), Prints("2\n"));
  EXPECT_THAT(jobclient({"run", "--", "jobclient", "close", "2"}).err, HasSubstr("task's reach"));
}

TEST_F(OpenJobs, ATaskReachesOnlyOpenJobsThatItsTasktrackerCouldRun) {
  const auto add_by_task = [this](const std::string& job) {
    return jobclient({"run", "--shell", "jobclient add " + job + " --close ::: a"});
  };
  const std::string plain = submit({"--hold", "--", "echo"});
  const std::string elsewhere = submit({"--open", "--require", "site=far", "--", "echo"});
  const std::string lines = submit({"--lines-from", plain, "--", "echo"});
  for (const std::string& job : {plain, elsewhere, lines, std::string{"99"}}) {
    EXPECT_THAT(add_by_task(job).err, HasSubstr("task's reach")) << job;
  }
  // With no items given, only the job's template is asked for.
  EXPECT_THAT(jobclient({"run", "--", "jobclient", "add", elsewhere}).err,
              HasSubstr("task's reach"));
  EXPECT_THAT(jobclient({"add", plain}), Refuses(2, "is not open"));
  EXPECT_THAT(jobclient({"add", lines}), Refuses(2, "alone"));

  const std::string near = submit({"--open", "--", "echo"});
  EXPECT_THAT(add_by_task(near), Exits(0));
  EXPECT_THAT(output_of(near), Prints("a\n"));
  EXPECT_THAT(jobclient({"run", "--", "jobclient", "close", near}), Exits(0));
}

TEST_F(OpenJobs, AnAddHasAsManyListsAsTheCommandTakes) {
  submit({"--open", "--", "printf", "[%s]"});
  EXPECT_THAT(shell("jobclient add last ::: a :::+ 1"), Refuses(2, "{1} {2}"));
  const std::string job = submit({"--open", "--", "printf", "[%s]", "{1}", "{2}"});
  EXPECT_THAT(shell("jobclient add last ::: z"), Refuses(2, "needs 2 lists"));
  EXPECT_THAT(shell("jobclient add last --close ::: a :::+ 1"), Exits(0));
  EXPECT_THAT(output_of(job), Prints("[a][1]"));
  EXPECT_THAT(shell("jobclient results last --csv | cut -d, -f1-3"), Prints("task,1,2\n1,a,1\n"));
}

TEST_F(OpenJobs, ResultsHaveTheColumnsOfAddedRows) {
  scratch.write("csv", "name,size\na,1\n");
  scratch.write("items", R"([{"name": "a", "size": 1}])");
  for (const std::string source : {"csv", "items"}) {
    const std::string job = submit({"--open", "--hold", "--", "echo", "{}"});
    EXPECT_THAT(jobclient({"add", job, "--" + source, source}), Exits(0));
    EXPECT_THAT(shell("jobclient results last --csv | cut -d, -f1-3"),
                Prints("task,name,size\n1,a,1\n"));
  }
}

TEST_F(OpenJobs, RunStartsALineWhileThePipeIsOpenAndStopsAtABadOne) {
  // The writer goes on only once the output of its last line has been printed.
  const Result result = shell(R"(
      after() { until grep -qx $1 out; do sleep 0.01; done; }
      : > out
      { echo a; after a; echo b; after b; printf 'c\nx\0\nd\n'; } |
        jobclient run --lines - -- echo > out)");
  EXPECT_THAT(result, Refuses(2, "stdin, line 4: there is a NUL"));
  EXPECT_THAT(shell("cat out"), Prints("a\nb\nc\n"));
  EXPECT_EQ(job_state("1"), "failed");
  EXPECT_THAT(jobclient({"why", "1"}).out, HasSubstr("line 4"));
}

TEST_F(OpenJobs, ALateBadLineDoesNotLoseTheFirstBatch) {
  // The blank lines overfill the pipe, so `run` is reading when the pause begins. The pause is
  // the input here: it must outlast the first window.
  const Result result = shell(R"(
      { echo a; yes '' | head -100000; sleep 0.5; printf 'b\0x\nc\n'; } |
        jobclient run --lines - --batch 2 -- echo > out)");
  EXPECT_THAT(result, Refuses(2, "there is a NUL"));
  EXPECT_THAT(shell("cat out"), Prints("a\n"));
  EXPECT_EQ(job_state("1"), "failed");
}

TEST_F(OpenJobs, APipesJobFailsIfRunCannotPrint) {
  EXPECT_THAT(shell("jobclient run --lines - -- echo > /dev/full < <(echo a; exec sleep 20 2>&-)"),
              Exits(2));
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(1));
}

TEST_F(OpenJobs, BatchesFillAcrossPausesOfAPipeAndWithinOneAdd) {
  EXPECT_THAT(shell(R"(: > out
      { seq 3; until [ -s out ]; do sleep 0.01; done; seq 4 5; } |
        jobclient run -k --lines - --batch 2 -- echo > out && cat out)"),
              Prints("1 2\n3 4\n5\n"));
  const std::string job = submit({"--open", "--batch", "2", "--", "echo"});
  EXPECT_THAT(jobclient({"add", job, "--close", ":::", "a", "b", "c"}), Exits(0));
  EXPECT_THAT(output_of(job), Prints("a b\nc\n"));
}

TEST_F(OpenJobs, RunRefusesALaterLineThatWritesAnEarlierOnesFile) {
  EXPECT_THAT(shell("{ echo a; until [ -e a.out ]; do sleep 0.01; done; echo a; } | jobclient run "
                    "--lines - --stdout {}.out -- echo"),
              Refuses(2, "line 2: tasks 1 and 2 would write to the same file"));
}

TEST_F(OpenJobs, RunEndsWithItsJobThoughThePipeDoesNot) {
  EXPECT_THAT(shell("yes | jobclient run --lines - --max-failures 1 -- false"), Exits(1));
  Process& client =
      start({"bash", "-c", "exec jobclient run --lines - -- echo < <(echo a; exec sleep 600)"});
  wait_until("the line is printed", [&] { return client.out() == "a\n"; });
  client.signal_group(SIGINT);
  wait_until("the job is killed", [&] { return job_state("2") == "killed"; });
}

TEST_F(OpenJobs, AWorkflowScattersOverItsParentsLines) {
  scratch.write("flow.json", R"({"jobs": [
      {"name": "list", "shell": "echo a; yes '' | head -100000; echo b"},
      {"name": "each", "lines-from": "list", "shell": "touch {}.done"},
      {"name": "none", "lines-from": "each", "command": ["false"]},
      {"name": "merge", "after": "none", "shell": "ls *.done"}]})");
  EXPECT_THAT(jobclient({"run", "--workflow", "flow.json", "--dry-run"}).out,
              HasSubstr("\n# for each line of job 'each': false"));
  ASSERT_THAT(jobclient({"submit", "--workflow", "flow.json"}), Exits(0));
  EXPECT_THAT(output_of("merge"), Prints("a.done\nb.done\n"));
  EXPECT_THAT(jobclient({"status", "none"}).out, HasSubstr("lines from job 2"));
  EXPECT_THAT(jobclient({"run", "-k", "--lines-from", "list", "--", "echo"}), Prints("a\nb\n"));
}

TEST_F(OpenJobs, OnlyItsOwnerSeesTheLineThatFailedAJob) {
  add_user("vic", "viewer");
  submit({"--", "echo", "secret'); print('"});
  const Result result =
      jobclient({"run", "--lines-from", "1", "--", "python3", "-c", "print('{}')"});
  EXPECT_THAT(result, Refuses(1, "task 1, line 1: the value"));
  EXPECT_THAT(jobclient({"why", "2"}).out, HasSubstr("secret"));
  for (const char* command : {"why", "status"}) {
    EXPECT_THAT(as("vic", {command, "2"}).out, HasSubstr("only the job's owner"));
  }
}

TEST_F(OpenJobs, ATaskFailsRatherThanReplaceTheStdoutOfAnother) {
  const std::string list = submit({"--", "printf", "a/x\\nb/x\\n"});
  for (int run = 0; run < 2; ++run) {
    const std::string job =
        submit({"--lines-from", list, "-j", "1", "--stdout", "out/{/}", "--", "echo", "{}"});
    const Result result = jobclient({"wait", job});
    EXPECT_THAT(result, Exits(1));
    EXPECT_THAT(result.err, HasSubstr("task 1 of this job writes"));
    EXPECT_EQ(scratch.read("out/x"), "a/x\n");
  }
}

}  // namespace
}  // namespace muster::e2e
