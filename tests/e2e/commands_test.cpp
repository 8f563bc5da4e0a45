#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class Usage : public ClusterTest {};

TEST_F(Usage, EveryCommandHasHelpWithAnExample) {
  std::size_t commands = 0;
  for (const std::string& line : lines_of(jobclient({"--help"}).out)) {
    if (line == "Global options:") break;
    if (!line.starts_with("  ") || line[2] == ' ') continue;
    const std::string name = line.substr(2, line.find("  ", 2) - 2);
    EXPECT_THAT(shell("jobclient " + name + " --help").out,
                HasSubstr("Examples:\n  jobclient " + name));
    ++commands;
  }
  EXPECT_GT(commands, 20);
  EXPECT_THAT(jobclient({"admin", "--help"}).out, HasSubstr("admin shutdown"));
  EXPECT_THAT(jobclient({"list", "--version"}), Prints(jobclient({"--version"}).out));
}

TEST_F(Usage, EachMistakeGetsOneMessageAndMakesNoJob) {
  start_jobtracker();
  scratch.write("empty", "");
  scratch.write("damaged.json", "{");
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "no command"},
      {{"lst"}, "'lst' is not a command; write `jobclient list`"},
      {{"admin", "reboot"}, "'reboot'"},
      {{"list", "--bogus"}, "--bogus"},
      {{"list", "extra"}, "'extra'"},
      {{"list", "--state", "sleepy"}, "'sleepy'"},
      {{"list", "--state"}, "--state needs a value"},
      {{"list", "--all=no"}, "--all takes no value"},
      {{"submit", "--array", "1-2", "--array", "3-4", "--", "true"}, "keep one"},
      {{"list", "--dir=", "--all"}, "--dir"},
      {{"list", "--address", "host:99999"}, "99999"},
      {{"list", "--access", "absent.json"}, "absent.json"},
      {{"list", "--access", "damaged.json"}, "damaged.json"},
      {{"list", "--connect-timeout", "soon"}, "'soon'"},
      {{"kill"}, "JOB"},
      {{"status", "41"}, "41"},
      {{"status", "last"}, "last"},
      {{"status", ""}, "''"},
      {{"logs", "nameless.3"}, "'nameless'"},
      {{"wait", "1", "--timeout", "-1s"}, "--timeout"},
      {{"set", "1"}, "nothing to set"},
      {{"forget"}, "--older-than"},
      {{"task", "progress", "1.5"}, "'1.5'"},
      {{"task", "status", "outside"}, "inside a task"},
      {{"alloc", "add", "slurm", "--resource", "gpu:many"}, "--resource: 'many'"},
      {{"alloc", "add", "slurm", "--label", "a=1", "--label", "a=2"}, "'a' is given twice"},
      {{"submit"}, "command"},
      {{"submit", "--file", "a.txt", "b.txt", "--", "true"}, "'b.txt' stands among"},
      {{"submit", "--time-limit", "5 parsecs", "--", "true"}, "--time-limit"},
      {{"submit", "--after", "41", "--", "true"}, "41"},
      {{"submit", "--array", "5-1", "--", "true"}, "5-1"},
      {{"submit", "--array", "1-9:0", "--", "true"}, "step"},
      {{"submit", "--array", "1-18446744073709551617", "--", "true"}, "18446744073709551617"},
      {{"submit", "--lines", "empty", "--", "true"}, "empty"},
  };
  for (const auto& [words, cause] : mistakes) EXPECT_THAT(jobclient(words), Refuses(2, cause));
  EXPECT_THAT(json({"list"}), SizeIs(0));
}

TEST_F(Usage, APasswordInTheWrongPlaceIsNotQuoted) {
  const std::string url = "postgresql://ana:swordfish@db/muster";
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"--store=" + url, "list"}, "'--store=...' is not a global option"},
      {{"list", "--store=" + url}, "no option '--store=...'"},
      {{url}, "'postgresql:...' is not a command"},
      {{"list", url}, "'postgresql:...' is no job"},
      {{"submit", "PASSWORD=swordfish", "--", "true"}, "'PASSWORD=...' stands among"},
      {{"--address", url, "list"}, "--address: it takes no URL"},
      {{"list", "--access", url}, "--access: it takes no URL"},
      {{"list", "--dir=" + url}, "--dir: it takes no URL"}};
  for (const auto& [words, cause] : mistakes) {
    const Result result = jobclient(words);
    EXPECT_THAT(result, Refuses(2, cause));
    EXPECT_THAT(result.err, testing::Not(HasSubstr("swordfish")));
  }
}

TEST_F(Usage, OnlyTheFirstDoubleDashIsOurs) {
  EXPECT_THAT(jobclient({"submit", "--dry-run", "--", "rm", "--json", "--", ":::", "-h", "a b"}),
              Prints("rm --json -- -h\nrm --json -- 'a b'\n"));
}

TEST_F(Usage, GlobalOptionsStandBeforeOrAfterTheCommand) {
  start_jobtracker();
  EXPECT_THAT(shell("MUSTER_DIR=other jobclient --dir cluster list --json"), Prints("[]\n"));
  EXPECT_THAT(shell("MUSTER_DIR=other jobclient --json list --dir cluster"), Prints("[]\n"));
}

TEST_F(Usage, ClosedPipeEndsACommandQuietly) {
  const Result result =
      shell("jobclient submit --dry-run --array 1-100000000 -- echo {} | head -1");
  EXPECT_THAT(result, Prints("echo 1\n"));
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(shell("jobclient --help > /dev/full"), Refuses(2, "No space left"));
}

class Commands : public ClusterTest {};

TEST_F(Commands, RangesOfAnySizeAreAccepted) {
  start_jobtracker();
  EXPECT_EQ(json({"tasks", submit({"--array", "1001-2000", "--", "true"})}).at(0).at("task"), 1001);
  EXPECT_EQ(task_count(submit({"--array", "1-100000000", "--", "true"}), "pending"), 100'000'000);
  EXPECT_THAT(shell("jobclient tasks last | head -2 | cut -c1-4"), Prints("TASK\n   1\n"));
  EXPECT_THAT(jobclient({"logs", "last"}), Prints(""));
}

TEST_F(Commands, LongItemListArrivesWholeAndInOrder) {
  start_jobtracker();
  ASSERT_THAT(shell("seq -f 'item-%g' 120000 | jobclient submit --lines - -- true"), Prints("1\n"));
  EXPECT_EQ(task_count("1", "total"), 120'000);
  for (const std::string task : {"1", "60000", "120000"}) {
    EXPECT_EQ(json({"tasks", "1." + task}).at(0).at("item"), "item-" + task);
  }
}

TEST_F(Commands, ArgumentRunsUpToTheLimitOfLinux) {
  start_cluster();
  const std::string long_word(100'000, 'x');
  EXPECT_THAT(jobclient({"run", "--", "printf", long_word}), Prints(long_word));
  scratch.write("line", long_word + long_word);
  EXPECT_THAT(jobclient({"run", "--lines", "line", "--", "printf"}), Refuses(2, "long"));
  const Result doubled = jobclient({"run", "--", "printf", "{}{}", ":::", long_word});
  EXPECT_NE(doubled.status, 0);
  EXPECT_THAT(doubled.err, HasSubstr("Linux"));
}

TEST_F(Commands, WaitingSubmitShowsWhyTheJobFailed) {
  start_cluster();
  const Result result =
      shell("jobclient submit --wait -- sh -c 'echo boom >&2; exit 3' && echo BAD");
  EXPECT_THAT(result, Exits(1));
  EXPECT_EQ(result.out, "1\n");
  EXPECT_THAT(result.err, AllOf(HasSubstr("exit code 3 on n1"), HasSubstr("| boom\n")));
  EXPECT_THAT(jobclient({"status", "1"}).out, HasSubstr("| boom\n"));
  EXPECT_THAT(jobclient({"why", "1"}).out, AllOf(HasSubstr("n1"), HasSubstr("| boom\n")));
}

TEST_F(Commands, FailureOutweighsAKillAndTimeoutLeavesTheJob) {
  start_cluster();
  const std::string held = submit({"--hold", "--", "true"});
  const std::string fails = submit({"--", "false"});
  EXPECT_THAT(jobclient({"wait", held, "--timeout", "50ms"}), Refuses(5, "keeps running"));
  EXPECT_THAT(jobclient({"wait", held, "99"}), Refuses(2, "99"));
  EXPECT_THAT(jobclient({"kill", held, "99"}), Refuses(2, "99"));
  EXPECT_EQ(job_state(held), "pending");

  EXPECT_THAT(jobclient({"kill", held}), Prints(""));
  EXPECT_THAT(jobclient({"wait", held}), Exits(3));
  EXPECT_THAT(jobclient({"wait", held, fails}), Exits(1));
  EXPECT_THAT(jobclient({"wait", fails, held, "--timeout", "0"}), Exits(1));
}

TEST_F(Commands, RunThatCannotPrintNamesTheJobThatItLeaves) {
  start_cluster();
  EXPECT_THAT(shell("jobclient run --shell 'echo up; sleep 600' > /dev/full"),
              Refuses(2, "No space left on device; job 1 is not killed"));
  EXPECT_EQ(job_state("1"), "running");
}

TEST_F(Commands, CtrlCKillsARunButNotAWait) {
  start_cluster();
  Process& runner = start({"jobclient", "run", "--", "sh", "-c", "echo up; sleep 600"});
  wait_until("the task runs", [&] { return runner.out() == "up\n"; });
  Process& waiter = start({"jobclient", "wait", "1", "--rpc-trace"});
  wait_until("it waits", [&] { return waiter.err().find("wait_for_job") != std::string::npos; });

  EXPECT_THAT(waiter.stop(SIGINT), Exits(130));
  EXPECT_THAT(waiter.err(), HasSubstr("job 1 keeps running"));
  EXPECT_EQ(job_state("1"), "running");
  EXPECT_THAT(runner.stop(SIGINT), Exits(130));
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(3));
}

TEST_F(Commands, WholeNameIsTriedBeforeItIsCutAtADot) {
  start_cluster();
  submit({"--wait", "--name", "v1", "--", "echo", ":::", "one", "two", "three"});
  submit({"--wait", "--name", "v1.2", "--", "echo", "whole"});
  EXPECT_THAT(jobclient({"logs", "v1.2"}), Prints("whole\n"));
  EXPECT_THAT(jobclient({"logs", "v1.3"}), Prints("three\n"));
  EXPECT_THAT(jobclient({"logs", "last.1"}), Prints("whole\n"));
  EXPECT_THAT(jobclient({"logs", "v1.4"}), Refuses(2, "no task 4"));
  EXPECT_THAT(jobclient({"wait", "v1.3"}), Refuses(2, "whole job"));
}

TEST_F(Commands, TablesKeepUsersTextAsText) {
  start_cluster();
  const std::string item = "a\nb\x1b[2J\xff";
  jobclient({"submit", "--wait", "--", "sh", "-c", "echo {} >&2; exit 1", ":::", item});
  EXPECT_THAT(lines_of(jobclient({"tasks", "1"}).out),
              ElementsAre(HasSubstr("ITEM"), HasSubstr("a\\nb\\x1b[2J\\xff")));
  for (const std::string command : {"status", "why", "wait"}) {
    const Result result = jobclient({command, "1"});
    EXPECT_THAT(result.out + result.err, AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1b"))));
  }
  EXPECT_EQ(json({"tasks", "1"}).at(0).at("item_base64"), "YQpiG1sySv8=");
}

TEST_F(Commands, ListShowsTheNewestFiftyUnlessAskedForAll) {
  start_jobtracker();
  nlohmann::json jobs;
  for (int job = 1; job <= 1100; ++job) {
    jobs.push_back({{"name", "j" + std::to_string(job)}, {"command", {"true"}}});
  }
  scratch.write("jobs.json", nlohmann::json{{"jobs", jobs}}.dump());
  EXPECT_THAT(jobclient({"submit", "--workflow", "jobs.json"}).out, HasSubstr("\n1100\tj1100\n"));
  jobclient({"kill", "j7"});
  EXPECT_THAT(json({"list"}), SizeIs(50));
  EXPECT_THAT(json({"list", "--all"}), SizeIs(1100));
  EXPECT_THAT(lines_of(jobclient({"list", "--state", "killed"}).out),
              ElementsAre(HasSubstr("NAME"), HasSubstr(" j7 ")));
}

TEST_F(Commands, SubmitKeyGivesTheSameJobOrAnError) {
  start_jobtracker();
  EXPECT_EQ(submit({"--submit-key", "k", "--", "true"}), "1");
  EXPECT_EQ(submit({"--submit-key", "k", "--", "true"}), "1");
  EXPECT_THAT(jobclient({"submit", "--submit-key", "k", "--", "false"}), Refuses(2, "key"));
}

TEST_F(Commands, SteeringReachesTheJob) {
  start_cluster();
  submit({"--hold", "--array", "1-3", "--", "echo", "{}"});
  EXPECT_THAT(jobclient({"set", "1", "--priority", "-5", "--max-running", "1"}), Prints(""));
  EXPECT_EQ(json({"status", "1"}).at("options").at("priority"), -5);
  EXPECT_THAT(jobclient({"kill", "1.2"}), Prints(""));
  EXPECT_THAT(jobclient({"release", "1"}), Prints(""));
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(3));
  EXPECT_THAT(jobclient({"logs", "1"}), Prints("1\n3\n"));
  EXPECT_THAT(jobclient({"retry", "1", "--wait"}), Prints(""));
  EXPECT_THAT(jobclient({"logs", "1"}), Prints("1\n2\n3\n"));
  EXPECT_THAT(jobclient({"retry", "1"}).err, HasSubstr("nothing to retry"));
}

TEST_F(Commands, RetryOfASkippedFollowerPointsToWhatItFollows) {
  start_cluster();
  submit({"--array", "1-2", "--", "test", "{}", "=", "1"});
  submit({"--array", "1-2", "--after-each", "1", "--", "true"});
  EXPECT_THAT(jobclient({"wait", "2"}), Exits(3));
  EXPECT_THAT(jobclient({"retry", "2"}), Refuses(2, "job 2 cannot run: what it follows"));
  EXPECT_THAT(jobclient({"retry", "2.2"}), Refuses(2, "task 2.2 cannot run"));
  EXPECT_THAT(jobclient({"retry", "2.1"}).err, HasSubstr("nothing to retry"));
  EXPECT_THAT(jobclient({"retry", "1", "--memory", "4096"}), Refuses(2, "give a unit"));
}

TEST_F(Commands, CommandLineInOneWordPointsToTheShellOption) {
  start_cluster();
  for (const auto* line : {"date | wc", "wc logs/a > n"}) {
    EXPECT_THAT(jobclient({"run", "--", line}).err, HasSubstr("use --shell"));
  }
}

TEST_F(Commands, ForgetTakesOnlyJobsThatHaveEnded) {
  start_cluster();
  for (int job = 0; job < 3; ++job) submit({"--wait", "--", "true"});
  submit({"--hold", "--", "true"});
  EXPECT_THAT(jobclient({"forget", "1"}), Prints(""));
  EXPECT_THAT(jobclient({"forget", "1"}), Refuses(2, "1"));
  EXPECT_THAT(jobclient({"forget", "4"}), Refuses(2, "kept job 4"));
  EXPECT_EQ(json({"forget", "--older-than", "1d"}).at("forgotten"), 0);
  EXPECT_EQ(json({"forget", "--older-than", "0"}).at("forgotten"), 2);
  EXPECT_THAT(json({"list"}), SizeIs(1));
}

TEST_F(Commands, DrainedTrackerGetsTasksOnlyAfterUndrain) {
  start_cluster();
  EXPECT_THAT(jobclient({"drain", "n1"}), Prints(""));
  EXPECT_THAT(jobclient({"trackers"}).out, HasSubstr("n1    draining"));
  EXPECT_THAT(jobclient({"why", submit({"--", "true"})}).out, HasSubstr("drain"));
  EXPECT_THAT(jobclient({"undrain", "n1"}), Prints(""));
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(0));
  EXPECT_THAT(jobclient({"drain", "n2"}), Refuses(2, "n2"));
}

TEST_F(Commands, TaskReportsShowInStatusAndTasks) {
  start_cluster();
  submit({"--shell",
          "jobclient task progress 40% && jobclient task counter rows 7 && jobclient task counter "
          "rows -2 && jobclient task status 'on chr7' && until [ -e go ]; do sleep 0.01; done"});
  wait_until("the reports show", [&] {
    return jobclient({"status", "1"}).out.find("40% on chr7; rows=5") != std::string::npos;
  });
  EXPECT_THAT(jobclient({"tasks", "1"}).out, HasSubstr("40% on chr7; rows=5"));
  scratch.write("go", "");
  EXPECT_THAT(jobclient({"wait", "1"}), Exits(0));
  EXPECT_THAT(jobclient({"status", "1"}).out, HasSubstr("rows = 5"));
}

TEST_F(Commands, AnyServedMethodCanBeCalledByHand) {
  start_jobtracker();
  submit({"--name", "first", "--", "true"});
  EXPECT_THAT(jobclient({"rpc", "list"}).out,
              AllOf(HasSubstr("JobSubmissionProtocol, version 1\n"), HasSubstr("  get_all_jobs")));
  const std::string get_status = "JobSubmissionProtocol.get_job_status";
  EXPECT_EQ(json({"rpc", "call", get_status, R"({"job": 1})"}).at("name"), "first");
  EXPECT_THAT(json({"rpc", "call", "JobSubmissionProtocol.get_all_jobs"}).at("jobs"), SizeIs(1));
  EXPECT_THAT(jobclient({"rpc", "call", get_status, R"({"job": "x"})"}), Refuses(2, "job"));
  EXPECT_THAT(jobclient({"rpc", "call", "JobSubmissionProtocol.dance"}), Refuses(2, "dance"));
  EXPECT_THAT(jobclient({"rpc", "call", "JobSubmissionProtocol.v1.get_all_jobs"}), Exits(0));
  EXPECT_THAT(jobclient({"rpc", "call", "JobSubmissionProtocol.v2.get_all_jobs"}),
              Refuses(2, "version 2"));
}

}  // namespace
}  // namespace muster::e2e
