/// What a task finds around it: variables, umask, limits, folder, threads and GPUs.
#include <csignal>

#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Surroundings : public TaskTest {
 protected:
  /// `setting` is shell text that runs before the tasktracker does.
  void start_cluster_after(const std::string& setting, const Words& flags = {}) {
    start_jobtracker();
    start_tasktracker("n1", flags, {"bash", "-c", setting + "; exec \"$@\"", "bash"});
  }

  /// In a shell that has none of the thread variables, whatever the test's own environment has.
  Result clean_shell(const std::string& script) const {
    return shell("unset $(compgen -e | grep _NUM_THREADS) CUDA_VISIBLE_DEVICES; " + script);
  }
};

TEST_F(Surroundings, TheTasktrackersOwnVariablesReachNoTask) {
  start_cluster_after("export AWS_SECRET_ACCESS_KEY=hush PYTHONPATH=/hush SLURM_JWT=hush");
  for (const std::string choice : {"all", "none"}) {
    EXPECT_THAT(jobclient({"run", "--export", choice, "--", "env"}).out,
                AllOf(HasSubstr("MUSTER_TASK=1"), Not(HasSubstr("hush"))));
  }
}

TEST_F(Surroundings, ATaskGetsItsMachinesVariablesAndThoseThatTheOperatorPasses) {
  start_cluster_after("export TMPDIR=/var/tmp SLURM_JOB_ID=7 LICENCE=node SITE=node",
                      {"--pass-env", "LICENCE", "--pass-env", "SITE"});
  EXPECT_THAT(shell("SITE=mine SLURM_JOB_ID=1 "
                    "jobclient run -- printenv TMPDIR SLURM_JOB_ID LICENCE SITE"),
              Prints("/var/tmp\n7\nnode\nmine\n"));
  EXPECT_THAT(run({"tasktracker", "--pass-env", "LICENSE_TYPO"}), Refuses(2, "is not set"));
}

TEST_F(Surroundings, APassedSearchPathFollowsTheJobsOwn) {
  start_cluster_after("export MANPATH=/site:/both", {"--pass-env", "MANPATH"});
  EXPECT_THAT(shell("MANPATH=/both:/mine jobclient run -- printenv MANPATH"),
              Prints("/both:/mine:/site\n"));
  EXPECT_THAT(jobclient({"run", "--env", "MANPATH=/only", "--", "printenv", "MANPATH"}),
              Prints("/only\n"));
}

TEST_F(Surroundings, AJobWithNoVariablesGetsThoseOfALogin) {
  start_cluster_after("export USER=odd LOGNAME=odd");
  const Result login =
      shell("id -un; id -un; getent passwd $UID | cut -d: -f6; echo /usr/local/bin:/usr/bin:/bin");
  EXPECT_THAT(
      jobclient({"run", "--export", "none", "--", "printenv", "USER", "LOGNAME", "HOME", "PATH"}),
      Prints(login.out));
}

TEST_F(Surroundings, AVariableThatMusterSetsCannotBeGiven) {
  EXPECT_THAT(jobclient({"submit", "--dry-run", "--env", "MUSTER_TASK=9", "--", "true"}),
              Refuses(2, "MUSTER_TASK"));
}

TEST_F(Surroundings, TheSubmittersUmaskHoldsForAllThatATaskMakes) {
  start_cluster_after("umask 027");
  EXPECT_THAT(shell("umask 077; jobclient run --stdout d/o --log log --shell 'touch f'; "
                    "umask 002; jobclient run --stdout e/o --shell 'touch g'; "
                    "stat -c %a d d/o log f e e/o g"),
              Prints("700\n600\n600\n600\n775\n664\n664\n"));
}

TEST_F(Surroundings, LimitsOnStackFilesAndCoresTravelUpToTheTasktrackersOwn) {
  start_cluster_after("ulimit -S -s 4096; ulimit -S -c 0; ulimit -n 900");
  const std::string show = "jobclient run -- bash -c 'ulimit -s; ulimit -n; ulimit -c; ulimit -t'";
  const std::string hard = shell("ulimit -H -s; echo 200; ulimit -H -c; ulimit -t").out;
  EXPECT_THAT(shell("ulimit -S -s hard -n 200 -c hard -t 600; " + show), Prints(hard));
  EXPECT_THAT(shell("ulimit -S -s 2048 -n 1000 -c 0; " + show),
              Prints("2048\n900\n0\n" + shell("ulimit -t").out));
}

TEST_F(Surroundings, ALocalTaskSeesTheCallersGpusUnlessItAsksForSome) {
  const std::string local = "CUDA_VISIBLE_DEVICES=4,5 jobclient run --local ";
  EXPECT_THAT(shell(local + "-- printenv CUDA_VISIBLE_DEVICES"), Prints("4,5\n"));
  EXPECT_THAT(shell(local + "--env CUDA_VISIBLE_DEVICES={} -- printenv CUDA_VISIBLE_DEVICES ::: 5"),
              Prints("5\n"));
  // Each waits for the other, so the two hold their GPUs at the same time.
  EXPECT_THAT(shell(local + "--cpus-total 2 --resource gpu:1 --array 1-2 --time-limit 1m --shell "
                            "'touch {}; until [ -e 1 -a -e 2 ]; do sleep 0.02; done; "
                            "echo $CUDA_VISIBLE_DEVICES' | sort"),
              Prints("4\n5\n"));
  EXPECT_THAT(shell(local + "--resource gpu:3 -- true"), Refuses(2, "this machine offers 2"));
  EXPECT_THAT(shell(local + "--resource licence:1 -- true"), Refuses(2, "lasting cluster"));
}

TEST_F(Surroundings, AChoiceOfGpusThatWouldBeOverriddenIsRefused) {
  const Words choose{"--env", "CUDA_VISIBLE_DEVICES=1", "--", "printenv", "CUDA_VISIBLE_DEVICES"};
  start_jobtracker();
  const std::string early = submit(choose);
  Process& with_gpus = start_tasktracker("gpus", {"--resource", "gpu=0,1"});
  EXPECT_THAT(error_of(attempts_of(early).back()), HasSubstr("--gpus N"));
  EXPECT_THAT(jobclient(Words{"run"} + choose), Refuses(2, "--gpus N"));
  EXPECT_THAT(shell("CUDA_VISIBLE_DEVICES=1 jobclient run --export CUDA_VISIBLE_DEVICES -- true"),
              Refuses(2, "--gpus N"));

  with_gpus.stop(SIGTERM);
  start_tasktracker("plain", {"--resource", "gpu:0"});
  EXPECT_THAT(jobclient(Words{"run"} + choose), Prints("1\n"));
}

const std::string show_threads =
    " --shell 'echo $OMP_NUM_THREADS,$OPENBLAS_NUM_THREADS,$MKL_NUM_THREADS'";

TEST_F(Surroundings, LibrariesGetAThreadForEachOfTheTasksCpusUnlessTheJobChooses) {
  start_cluster();
  EXPECT_THAT(clean_shell("jobclient run" + show_threads), Prints("1,1,1\n"));
  EXPECT_THAT(clean_shell("jobclient run --cpus 2" + show_threads), Prints("2,2,2\n"));
  EXPECT_THAT(clean_shell("jobclient run --env MKL_NUM_THREADS=5" + show_threads), Prints(",,5\n"));
  EXPECT_THAT(clean_shell("OMP_NUM_THREADS=7 jobclient run" + show_threads), Prints("7,,\n"));
}

TEST_F(Surroundings, ALoneLocalTaskKeepsAllItsThreads) {
  const std::string local = "jobclient run --local --cpus-total 3";
  EXPECT_THAT(clean_shell(local + show_threads), Prints(",,\n"));
  EXPECT_THAT(clean_shell(local + " --cpus 2" + show_threads), Prints("2,2,2\n"));
  EXPECT_THAT(clean_shell(local + " --array 1-2" + show_threads), Prints("1,1,1\n1,1,1\n"));
}

TEST_F(Surroundings, AJobThatATaskSubmitsGetsItsOwnCountOfThreads) {
  start_jobtracker();
  start_tasktracker("n1", {"--cpus", "3"});
  EXPECT_THAT(clean_shell("jobclient run -- jobclient run --cpus 2" + show_threads),
              Prints("2,2,2\n"));
}

TEST_F(Surroundings, ATaskWithAllCpusHasItsTasktrackerToItself) {
  start_jobtracker();
  start_tasktracker("three", {"--cpus", "3"});
  start_tasktracker("five", {"--cpus", "5"});
  const Result whole = clean_shell("jobclient submit --cpus all --array 1-3 --shell '" + until_go +
                                   "echo $MUSTER_TRACKER $MUSTER_CPUS $OMP_NUM_THREADS'");
  ASSERT_THAT(whole, Prints("1\n"));
  wait_until("two tasks run", [&] { return task_count("1", "running") == 2; });
  const std::string other = submit({"--", "true"});
  for (const auto& tracker : json({"trackers"})) {
    EXPECT_EQ(tracker.at("in_use").at("cpus"), tracker.at("cpus"));
  }
  EXPECT_THAT(jobclient({"why", other}).out, HasSubstr("waits for 1 CPU"));
  scratch.write("go", "");
  EXPECT_THAT(shell("jobclient wait 1 2 && jobclient logs 1 | sort -u"),
              Prints("five 5 5\nthree 3 3\n"));
}

TEST_F(Surroundings, TheFolderIsTheOneThatTheShellShowsOrElseWhereThatLed) {
  start_cluster();
  ASSERT_THAT(shell("mkdir -p login/sub worker; ln -s login link"), Exits(0));
  const auto held_in_link = [this](const std::string& options) {
    return lines_of(shell("cd link; jobclient submit --hold " + options + " -- printenv PWD").out)
        .at(0);
  };
  const auto folder_of = [this](const std::string& job) {
    return shell("jobclient release " + job + " && jobclient logs -f " + job);
  };
  const std::string by_link = held_in_link("");
  const std::string resolved = held_in_link("--cwd sub");

  EXPECT_THAT(shell("ln -s login/sub deep; cd deep; jobclient run --cwd .. --shell pwd"),
              Prints(scratch / "login\n"));

  ASSERT_THAT(shell("rm link"), Exits(0));
  EXPECT_THAT(folder_of(resolved), Prints(scratch / "login/sub\n"));
  // As on a worker, where the path is a folder of its own and the link's target does not exist.
  ASSERT_THAT(shell("rm -r login; mv worker link"), Exits(0));
  EXPECT_THAT(folder_of(by_link), Prints(scratch / "link\n"));
  EXPECT_THAT(shell("cd link; PWD=/ jobclient run -- pwd"), Prints(scratch / "link\n"));
}

}  // namespace
}  // namespace muster::e2e
