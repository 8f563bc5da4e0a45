/// The part of a machine that a task is given: a share of a GPU, or CPUs of its own.
#include <csignal>
#include <random>
#include <sstream>

#include <sched.h>

#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class GpuShares : public TaskTest {
 protected:
  void start_with_two_gpus() { start_tasktracker("n1", {"--cpus", "8", "--resource", "gpu=a,b"}); }
};

TEST_F(GpuShares, TasksSeeTheirUnitAndShareAndTrackersShowsEachUnitsUse) {
  start_jobtracker();
  start_with_two_gpus();
  const std::string script =
      "echo $CUDA_VISIBLE_DEVICES $MUSTER_GPU_SHARE >>seen; echo $$ >>pids; " + until_go;
  submit({"--gpus", "0.25", "--array", "1-2", "--shell", script});
  ASSERT_EQ(await_pids("pids", 2).size(), 2U);
  submit({"--gpus", "1", "--shell", script});
  ASSERT_EQ(await_pids("pids", 3).size(), 3U);
  EXPECT_THAT(lines_of(scratch.read("seen")), ElementsAre("a 0.25", "a 0.25", "b 1"));
  wait_until("trackers shows the units", [&] {
    return jobclient({"trackers"}).out.find("gpu:1.5/2[a=0.5,b=1]") != std::string::npos;
  });
}

TEST_F(GpuShares, NoUnitIsEverOverfullAlsoAcrossRestartsOfTheJobtracker) {
  Process* jobtracker = &start_jobtracker();
  start_with_two_gpus();
  std::mt19937 random{3};
  const Words shares = {"0.25", "0.5", "0.6", "1"};
  Words wait = {"wait"};
  const std::string script =
      "echo $CUDA_VISIBLE_DEVICES $MUSTER_GPU_SHARE >>loads; sleep 0.0{}; "
      "echo $CUDA_VISIBLE_DEVICES -$MUSTER_GPU_SHARE >>loads";
  for (int job = 1; job <= 24; ++job) {
    wait.push_back(submit(
        {"--gpus", shares.at(random() % shares.size()), "--array", "1-4", "--shell", script}));
    if (job % 6 != 0) continue;
    jobtracker->stop(SIGKILL);
    jobtracker = &start_jobtracker();
  }
  ASSERT_THAT(jobclient(wait), Exits(0));

  std::map<std::string, double> loads;
  std::istringstream changes{scratch.read("loads")};
  std::string unit;
  int count = 0;
  for (double change = 0; changes >> unit >> change; ++count)
    ASSERT_LE(loads[unit] += change, 1.0001) << "line " << count + 1;
  EXPECT_EQ(count, 2 * 24 * 4);
  EXPECT_EQ(loads.size(), 2U);
}

TEST_F(GpuShares, AmdGpusAreSharedAlike) {
  start_jobtracker();
  start_tasktracker("n1", {}, {"env", "ROCR_VISIBLE_DEVICES=4,5"});
  EXPECT_THAT(jobclient({"run", "--gpus", "0.5", "--array", "1-2", "--shell",
                         "echo $ROCR_VISIBLE_DEVICES $MUSTER_GPU_SHARE"}),
              Prints("4 0.5\n4 0.5\n"));
}

class Pins : public TaskTest {
 protected:
  void SetUp() override {
    cpu_set_t allowed;
    ASSERT_EQ(::sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (int cpu = 0; cpu < CPU_SETSIZE && cpus.size() < 2; ++cpu) {
      if (CPU_ISSET(cpu, &allowed)) cpus.push_back(std::to_string(cpu));
    }
    if (cpus.size() < 2) GTEST_SKIP() << "this needs two CPUs";
    start_jobtracker();
  }

  Words cpus;
  const std::string print_cpus = "sed -n 's/^Cpus_allowed_list:\\t//p' /proc/self/status";
};

TEST_F(Pins, EachPinnedTaskHasOnlyItsOwnCpusAndTheNextTaskAllAgain) {
  start_tasktracker("n1", {}, {"taskset", "-c", cpus[0] + "," + cpus[1]});
  const Result unpinned = jobclient({"run", "--shell", print_cpus});
  const std::string job =
      submit({"--pin", "--array", "1-2", "--shell", "echo $$ >>pids; " + until_go + print_cpus});
  ASSERT_EQ(await_pids("pids", 2).size(), 2U);
  scratch.write("go", "");
  EXPECT_THAT(lines_of(jobclient({"logs", "-f", job}).out), UnorderedElementsAre(cpus[0], cpus[1]));
  EXPECT_THAT(jobclient({"run", "--shell", print_cpus}), Prints(unpinned.out));
}

TEST_F(Pins, TheyStayInsideTheTasktrackersOwnMask) {
  start_tasktracker("n1", {"--cpus", "1"}, {"taskset", "-c", cpus[1]});
  EXPECT_THAT(jobclient({"run", "--pin", "--shell", print_cpus + "; echo $MUSTER_PINNED_CPUS"}),
              Prints(cpus[1] + "\n" + cpus[1] + "\n"));
}

TEST_F(Pins, ATasktrackerThatOffersMoreCpusThanItHasTakesNone) {
  start_tasktracker("n1", {}, {"taskset", "-c", cpus[1]});
  EXPECT_THAT(jobclient({"submit", "--pin", "--", "true"}).err, HasSubstr("cannot pin"));
}

}  // namespace
}  // namespace muster::e2e
