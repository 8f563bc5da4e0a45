// Finding jobs and tasks, and changing many at once.
#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::vector<int> numbers_in(const nlohmann::json& array, const char* key) {
  std::vector<int> numbers;
  for (const auto& element : array) numbers.push_back(element[key]);
  return numbers;
}

/// No tasktracker runs. Jobs 2 and 5 are ana's, and job 3 has been killed.
class Selecting : public TeamTest {
 protected:
  void SetUp() override {
    start_jobtracker();
    add_user("ana");
    submit({"--name", "align-1", "true"});
    as("ana", {"submit", "--name", "align-2", "true"});
    submit({"--name", "align-3", "true"});
    submit({"--name", "Align-4", "true"});
    as("ana", {"submit", "--name", "report", "true"});
    ASSERT_THAT(jobclient({"kill", "3"}), Exits(0));
  }

  std::vector<int> listed(Words selection) {
    selection.insert(selection.begin(), "list");
    return numbers_in(json(selection), "id");
  }
};

TEST_F(Selecting, EachOptionNarrowsTheList) {
  EXPECT_THAT(listed({"--name", "align-*"}), ElementsAre(3, 2, 1));
  EXPECT_THAT(listed({"--name", "[A-Z]*"}), ElementsAre(4));
  EXPECT_THAT(listed({"--name", "align"}), IsEmpty());
  EXPECT_THAT(listed({"--user", "ana"}), ElementsAre(5, 2));
  EXPECT_THAT(listed({"--mine", "--name", "?lign-*", "--state", "killed,Pending"}),
              ElementsAre(4, 3, 1));
  EXPECT_THAT(listed({"--since", "1h", "--state", "killed"}), ElementsAre(3));
  EXPECT_THAT(listed({"--since", "0"}), IsEmpty());
  EXPECT_THAT(listed({"1-2", "4-99", "2", "0-1"}), ElementsAre(5, 4, 2, 1));
  EXPECT_THAT(jobclient({"list", "9-3"}), Refuses(2, "write 3-9"));
}

TEST_F(Selecting, AChangeTakesOnlyTheCallersOwnUnlessToldOtherwise) {
  const Result own = jobclient({"kill", "--name", "align-*"});
  EXPECT_THAT(own.err, HasSubstr("killing job 1\n"));
  EXPECT_THAT(own.err, HasSubstr("left 1 job of other users"));
  EXPECT_THAT(listed({"--state", "pending"}), ElementsAre(5, 4, 2));
  EXPECT_THAT(as("ana", {"kill", "1-9", "--all-users"}), Refuses(4, "for admins"));
  EXPECT_THAT(jobclient({"kill", "--all-users"}), Refuses(2, "needs JOB"));
  EXPECT_EQ(json({"kill", "--user", "ana", "--name", "r*"})["jobs"].dump(), "[5]");
  EXPECT_EQ(json({"kill", "1-9", "--all-users"})["jobs"].dump(), "[4,2]");
  EXPECT_EQ(json({"forget", "1-4"})["jobs"].dump(), "[4,3,1]");
  EXPECT_THAT(listed({"--name", "*"}), ElementsAre(5, 2));
}

TEST_F(Selecting, ADryRunNamesTheJobsAndChangesNone) {
  const nlohmann::json before = json({"list"});
  for (const char* command : {"kill", "hold"}) {
    EXPECT_THAT(as("ana", {command, "--mine", "--dry-run"}),
                Prints("5\treport\tana\tpending\n2\talign-2\tana\tpending\n"));
  }
  EXPECT_EQ(json({"forget", "--mine", "--dry-run"})["jobs"].dump(), "[3]");
  EXPECT_EQ(json({"list"}), before);
}

TEST_F(Selecting, HoldAndReleaseReportWhatTheyChanged) {
  EXPECT_EQ(json({"hold", "3-5"})["jobs"].dump(), "[4]");
  EXPECT_EQ(json({"status", "4"})["options"]["hold"], true);
  EXPECT_EQ(json({"release", "--mine"})["jobs"].dump(), "[4]");
  EXPECT_EQ(json({"status", "4"})["options"]["hold"], false);

  ASSERT_THAT(shell("jobclient kill 1-5 --all-users; for n in 6 7 8; do jobclient submit --hold "
                    "sleep 600; done"),
              Exits(0));
  start_tasktracker("n1", {"--cpus", "1"});
  ASSERT_THAT(jobclient({"release", "--mine"}), Exits(0));
  wait_until("one runs", [&] { return !listed({"--state", "running"}).empty(); });
  EXPECT_THAT(listed({"--state", "running"}), ElementsAre(6));
}

TEST_F(Selecting, AJobThatIsNamedLikeARangeWins) {
  submit({"--name", "1-4", "true"});
  EXPECT_EQ(json({"kill", "1-4"})["jobs"].dump(), "[6]");
  EXPECT_THAT(jobclient({"forget", "01-05"}), Refuses(2, "no job named '01-05'"));
}

TEST_F(Selecting, ANamedJobThatIsLeftAloneIsMentioned) {
  EXPECT_THAT(jobclient({"kill", "3"}).err, HasSubstr("job 3 has already ended as killed"));
  EXPECT_THAT(jobclient({"forget", "1", "3-3"}).err, HasSubstr("left job 1:"));
}

TEST_F(Selecting, ASearchReachesThroughManyBlocksAndSeesLaterChanges) {
  nlohmann::json jobs;
  for (int i = 6; i <= 5000; ++i) {
    jobs.push_back({{"name", "s" + std::to_string(i)}, {"command", {"true"}}});
  }
  scratch.write("many.json", nlohmann::json{{"jobs", jobs}}.dump());
  ASSERT_THAT(jobclient({"submit", "--workflow", "many.json"}), Exits(0));
  EXPECT_THAT(listed({"--name", "s102[345]"}), ElementsAre(1025, 1024, 1023));
  EXPECT_THAT(listed({"--name", "s*", "--state", "pending"}), testing::SizeIs(4995));
  ASSERT_THAT(shell("jobclient kill s1024 && jobclient forget s1024"), Exits(0));
  submit({"--name", "s1023", "true"});
  EXPECT_THAT(listed({"--name", "s102[345]"}), ElementsAre(5001, 1025, 1023));
  EXPECT_THAT(listed({"--user", "ana"}), ElementsAre(5, 2));
}

class FindingTasks : public TeamTest {};

TEST_F(FindingTasks, StatusGroupsFailuresByCauseAndEachLeadsToItsTasks) {
  start_cluster();
  add_user("ana");
  submit(
      {"--array", "1-6", "--shell",
       R"(echo out {}; case {} in 1|3|5) echo "KeyError: 'k{}'" >&2;; 2|4) echo "ValueError: {}" >&2;; *) exit;; esac; exit 1)"});
  ASSERT_THAT(jobclient({"wait"}), Exits(1));
  const std::string status = jobclient({"status"}).out;
  EXPECT_THAT(status, ContainsRegex("3 tasks, such as task 1: exit code 1[^\n]*\n    . KeyError"));
  EXPECT_THAT(status,
              ContainsRegex("2 tasks, such as task 2: exit code 1[^\n]*\n    . ValueError"));
  const std::string cause = status.substr(status.rfind("--cause ") + 8, 8);
  EXPECT_THAT(numbers_in(json({"tasks", "--cause", cause}), "task"), ElementsAre(2, 4));
  EXPECT_THAT(jobclient({"logs", "--state", "failed"}),
              Prints("out 1\nout 2\nout 3\nout 4\nout 5\n"));
  EXPECT_THAT(jobclient({"list"}).out, ContainsRegex("failed +1/6 +5 "));

  EXPECT_THAT(as("ana", {"status", "1"}).out, Not(HasSubstr("Error")));
  EXPECT_THAT(as("ana", {"tasks", "1", "--cause", cause}), Exits(4));
}

TEST_F(FindingTasks, AnItemIsFoundAmongManyByItsOwnerAlone) {
  start_jobtracker();
  add_user("ana");
  ASSERT_THAT(shell("seq -f 'Sample-%g.bam' 200000 | jobclient submit --lines - echo"), Exits(0));
  EXPECT_THAT(numbers_in(json({"tasks", "--item", "sample-199999."}), "task"), ElementsAre(199999));
  EXPECT_THAT(json({"tasks", "--item", "99."}), testing::SizeIs(2000));
  EXPECT_THAT(json({"tasks", "--item", "99.", "--state", "failed"}), IsEmpty());
  EXPECT_THAT(as("ana", {"tasks", "1", "--item", "7"}), Exits(4));
}

TEST_F(FindingTasks, ATasksCommandHasItsValuesAndNoVariable) {
  start_jobtracker();
  add_user("ana");
  submit({"--env", "KEY=secret-{}", "echo", "{}.txt", ":::", "a b"});
  EXPECT_EQ(json({"tasks", "1.1"})[0]["command"], "echo 'a b.txt'");
  EXPECT_THAT(as("ana", {"tasks", "1.1", "--json"}).out, Not(HasSubstr("echo")));
}

TEST_F(FindingTasks, ATasktrackersTasksAreListedAndDrainWaitsForThem) {
  start_cluster();
  start_tasktracker("n2");
  const std::string script = "until [ -e go ]; do sleep 0.02; done";
  submit({"--on", "n2", "--shell", script});
  submit({"--on", "n1", "--array", "7-8", "--shell", script});
  wait_until("all run",
             [&] { return task_count("2", "running") == 2 && job_state("1") == "running"; });
  EXPECT_THAT(numbers_in(json({"tasks", "--tracker", "n1"}), "job"), ElementsAre(2, 2));
  EXPECT_THAT(json({"tasks", "2", "--tracker", "n2"}), IsEmpty());
  EXPECT_THAT(jobclient({"tasks", "--tracker", "n3"}), Refuses(2, "no tasktracker 'n3'"));

  EXPECT_THAT(jobclient({"drain", "n1", "--wait", "--timeout", "0"}),
              Refuses(5, "still has 2 tasks"));
  Process& drain = start({"jobclient", "drain", "n1", "--wait"});
  scratch.write("go", "");
  EXPECT_THAT(drain.wait(), Exits(0));
  EXPECT_THAT(numbers_in(json({"tasks", "2", "--tracker", "n1", "--state", "succeeded"}), "task"),
              ElementsAre(7, 8));
}

TEST_F(FindingTasks, AKilledTasktrackerIsOutOfTouchAtOnce) {
  start_jobtracker({"--tracker-expiry", "1h"});
  start_tasktracker("n1").signal(SIGKILL);
  wait_until("it shows", [&] { return json({"trackers"})[0]["out_of_touch"] == true; });
  EXPECT_THAT(jobclient({"trackers"}).out, HasSubstr("n1: out of touch, last heard at 2"));
}

}  // namespace
}  // namespace muster::e2e
