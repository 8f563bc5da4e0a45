/// A task that is warned, given more time, or run again at its own wish.
#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::HasSubstr;

class Signals : public TaskTest {
 protected:
  /// Starts a job whose first process prints "warned" and exits at SIGUSR1, as its child would.
  std::string start_job(const Words& options, const std::string& then = "") const {
    const std::string job =
        submit(options + Words{"--linger", "0", "--shell",
                               "test $MUSTER_ATTEMPT = 1 || exit 0; trap 'echo warned; " + then +
                                   "exit' USR1; (trap 'echo child' USR1; echo $$ >>pids; " +
                                   until_go + ") & " + until_go});
    EXPECT_EQ(await_pids("pids", 1).size(), 1U);
    return job;
  }
};

TEST_F(Signals, KillWithASignalReachesOnlyTheFirstProcessAndEndsNothing) {
  start_cluster();
  const std::string job = start_job({});
  EXPECT_THAT(jobclient({"kill", job, "--signal", "NOSUCH"}), Refuses(2, "NOSUCH"));
  EXPECT_THAT(jobclient({"kill", job, "--signal", "USR1"}), Exits(0));
  EXPECT_THAT(jobclient({"wait", job}), Exits(0));
  EXPECT_THAT(jobclient({"logs", job}), Prints("warned\n"));
}

TEST_F(Signals, TheWarningComesBeforeTheLimitThatSetGivesARunningTask) {
  start_cluster();
  const std::string job = start_job({"--time-limit", "9h", "--signal", "USR1@1h"});
  EXPECT_THAT(jobclient({"set", job, "--time-limit", "3601s"}), Exits(0));
  EXPECT_THAT(jobclient({"logs", "-f", job}), Prints("warned\n"));
  EXPECT_EQ(job_state(job), "succeeded");
}

TEST_F(Signals, TheWarningComesBeforeTheTasktrackersOwnLimit) {
  start_jobtracker();
  submit({"--signal", "USR1@5s", "--", "sleep", "100"});
  start_tasktracker("n1", {"--time-limit", "14s"});
  EXPECT_THAT(error_of(attempts_of("1").at(0)), HasSubstr("the SIGUSR1 of its --signal"));
}

TEST_F(Signals, SetCanShortenTheTimeOfARunningTask) {
  start_cluster();
  const std::string job = start_job({});
  jobclient({"set", job, "--time-limit", "1ms"});
  EXPECT_EQ(attempts_of(job).at(0)["past_time_limit"], true);
}

TEST_F(Signals, ATaskThatAsksForItRunsAgainWithNoRetry) {
  start_cluster();
  const std::string job = start_job({}, "jobclient task requeue; ");
  jobclient({"kill", job, "--signal", "USR1"});
  const auto attempts = attempts_of(job);
  ASSERT_EQ(attempts.size(), 2U);
  EXPECT_EQ(attempts[0]["requeued"], true);
  EXPECT_EQ(attempts[1]["state"], "succeeded");
}

TEST_F(Signals, ATaskCannotRunAgainWithoutWhatItHasSavedInItsSandbox) {
  start_cluster();
  scratch.write("input", "");
  const auto attempts_after = [this](const std::string& work) {
    return attempts_of(
        submit({"--file", "input", "--retries", "1", "--shell",
                "test $MUSTER_ATTEMPT = 1 || exit 0; " + work + "; jobclient task requeue"}));
  };
  EXPECT_EQ(attempts_after("touch junk; rm junk").size(), 2U);
  // The times of files advance in ticks of some milliseconds.
  const char* const overwrite =
      "for tick in 1 2; do touch mark; until echo state >input; [ input -nt mark ]; do :; done; "
      "done; rm mark";
  for (const auto& [work, file] :
       {std::pair{"mkdir run; touch run/state", "'run/state'"}, std::pair{overwrite, "'input'"}}) {
    const auto attempts = attempts_after(work);
    ASSERT_EQ(attempts.size(), 1U);
    EXPECT_THAT(error_of(attempts[0]), HasSubstr(file));
  }
}

TEST_F(Signals, RunPrintsTheLastWordsOfAnAttemptThatRunsAgain) {
  start_cluster();
  Process& run = start({"jobclient", "run", "--shell",
                        "test $MUSTER_ATTEMPT = 1 || exit 0; echo first; " + until_go +
                            "jobclient task requeue; echo last"});
  wait_until("it has begun", [&] { return run.out() == "first\n"; });
  scratch.write("go", "");
  EXPECT_THAT(run.wait(), Prints("first\nlast\n"));
}

TEST_F(Signals, AJobWaitsForItsBeginWhichCannotBePast) {
  start_cluster();
  EXPECT_THAT(jobclient({"submit", "--begin", "2020-01-01", "--", "true"}), Refuses(2, "is past"));
  const std::string job = submit({"--begin", "+2h", "--", "true"});
  EXPECT_THAT(jobclient({"why", job}).out, HasSubstr("waits for its --begin"));
  jobclient({"set", job, "--begin", "+100ms"});
  EXPECT_THAT(jobclient({"wait", job}), Exits(0));
}

TEST_F(Signals, AJobThatFollowsAnyEndLearnsHowItsParentsEnded) {
  start_cluster();
  submit({"--name", "good", "--", "true"});
  submit({"--name", "bad $(x)", "--", "false"});
  EXPECT_THAT(jobclient({"run", "--after-any", "1", "--after-any", "2", "--shell",
                         R"(echo "$MUSTER_PARENTS_STATE: $MUSTER_PARENTS")"}),
              Prints("failed: job 2 (bad $(x)) failed, job 1 (good) succeeded\n"));
}

}  // namespace
}  // namespace muster::e2e
