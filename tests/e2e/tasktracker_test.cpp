/// The tasktracker as a daemon: what it offers, and what its tasks go through when it stops, dies
/// or runs out of room.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include <sched.h>

#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Tasktracker : public TaskTest {
 protected:
  Words states_of(const std::string& job) const {
    Words states;
    for (const auto& attempt : attempts_of(job)) states.push_back(attempt.at("state"));
    return states;
  }

  Words files_in(const std::string& folder) const {
    return lines_of(
        run({"find", folder, "-mindepth", "1", "-name", "*.out", "-o", "-name", ".muster*"}).out);
  }

  static std::uint64_t peak_kibibytes(pid_t process) {
    const std::string status = read_file("/proc/" + std::to_string(process) + "/status");
    return std::stoull(status.substr(status.find("VmHWM:") + 6));
  }
};

/// The first attempt writes its runner's pid, a grandchild's and its own, and stays. Later ones
/// end.
const std::string stays_once =
    "test $MUSTER_ATTEMPT = 1 || exit 0; echo $PPID >> pids; head -c 200000 /dev/zero; "
    "(setsid sleep 91 & echo $! >> pids); echo $$ >> pids; exec sleep 92";

TEST_F(Tasktracker, WaitsForAJobtrackerThatIsNotThereYet) {
  Process& node = start({"tasktracker", "--name", "early"});
  wait_until("it says so", [&] { return node.err().find("waiting for") != std::string::npos; });
  start_jobtracker();
  EXPECT_THAT(jobclient({"run", "--", "printenv", "MUSTER_TRACKER"}), Prints("early\n"));
}

TEST_F(Tasktracker, DetachedItRefusesToWait) {
  EXPECT_THAT(run({"tasktracker", "--detach"}), Refuses(2, "no jobtracker"));
  wait_until("nothing is left", [] { return descendants().empty(); });
}

TEST_F(Tasktracker, SeveralShareAFolderAndAHostName) {
  start_jobtracker();
  ASSERT_THAT(run({"tasktracker", "--detach", "--cpus", "1"}), Exits(0));
  ASSERT_THAT(run({"tasktracker", "--detach", "--cpus", "1"}), Exits(0));
  EXPECT_EQ(json({"trackers"}).size(), 2U);
  const Result result =
      jobclient({"run", "--keep-order", "--array", "1-2", "--shell",
                 "yes {} | head -c 20000; touch {}; test -e 1 -a -e 2 && touch go; " + until_go});
  EXPECT_EQ(result.out, shell("yes 1 | head -c 20000; yes 2 | head -c 20000").out);
}

TEST_F(Tasktracker, ATakenNameIsRefused) {
  start_cluster();
  const Result result = run({"tasktracker", "--name", "n1"});
  EXPECT_THAT(result, Exits(2));
  EXPECT_THAT(result.err, HasSubstr("choose another --name"));
}

TEST_F(Tasktracker, AnotherClustersKeyIsRefused) {
  start_jobtracker();
  ASSERT_THAT(run({"jobtracker", "--dir", "other", "--detach"}), Exits(0));
  EXPECT_THAT(run({"tasktracker", "--access", "other/tracker-access.json", "--address", address()}),
              Exits(4));
}

TEST_F(Tasktracker, APoliteStopHandsItsTaskBackAndLeavesNothing) {
  start_jobtracker();
  Process& node = start_tasktracker("n1");
  const std::string job = submit({"--stderr", "out/e", "--", "sh", "-c", stays_once});
  const auto pids = await_pids("pids", 3);
  EXPECT_THAT(node.stop(SIGTERM), Exits(0));
  EXPECT_THAT(pids, Each(IsGone()));
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "n1-work"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "out"));
  start_tasktracker("n1");
  EXPECT_THAT(states_of(job), ElementsAre("returned", "succeeded"));
}

TEST_F(Tasktracker, ItsStopFailsATaskThatMayRunOnlyOnceAndIsNamedAsTheCause) {
  start_jobtracker();
  const pid_t node = start_tasktracker("n1").pid();
  const std::string job = submit({"--max-lost", "0", "--", "sleep", "900"});
  wait_until("it runs", [&] { return job_state(job) == "running"; });
  ::kill(node, SIGTERM);
  EXPECT_THAT(jobclient({"wait", job}), Exits(1));
  EXPECT_THAT(jobclient({"why", job}).out, HasSubstr("its tasktracker was stopped"));
}

TEST_F(Tasktracker, StopsAlsoWithTheJobtrackerGone) {
  Process& head = start_jobtracker();
  Process& node = start_tasktracker("n1");
  submit({"--", "sh", "-c", stays_once});
  ASSERT_EQ(await_pids("pids", 3).size(), 3U);
  head.stop(SIGKILL);
  EXPECT_THAT(node.stop(SIGTERM), Exits(0));
  EXPECT_THAT(descendants(), IsEmpty());
}

TEST_F(Tasktracker, LeavesWhenIdleOrOutOfTimeOrTold) {
  start_jobtracker();
  EXPECT_THAT(run({"tasktracker", "--idle-timeout", "200ms"}), Exits(0));
  submit({"--", "sleep", "90"});
  EXPECT_THAT(run({"tasktracker", "--time-limit", "500ms"}), Exits(0));
  Process& node = start_tasktracker("n1");
  EXPECT_THAT(jobclient({"admin", "shutdown", "--trackers"}), Exits(0));
  EXPECT_THAT(node.wait(), Exits(0));
}

TEST_F(Tasktracker, KilledItLeavesNoProcessAndItsNextLifeTakesOverAtOnce) {
  start_jobtracker({"--tracker-expiry", "1h"});
  Process& node = start_tasktracker("n1");
  const std::string job = submit({"--stderr", "out/e", "--", "sh", "-c", stays_once});
  const auto pids = await_pids("pids", 3);
  node.stop(SIGKILL);
  wait_until("its processes are gone", [&] { return std::ranges::none_of(pids, is_alive); });
  EXPECT_THAT(files_in("."), testing::Not(testing::Contains(HasSubstr(".muster"))));
  start_tasktracker("n1");
  EXPECT_THAT(states_of(job), ElementsAre("lost", "succeeded"));
}

TEST_F(Tasktracker, ADeadRunnersTaskIsEndedAndRunAgainAndNoOther) {
  start_cluster();
  const std::string neighbour = submit({"--", "sh", "-c", "echo $$ > neighbour; " + until_go});
  ASSERT_EQ(await_pids("neighbour", 1).size(), 1U);
  const std::string job = submit({"--stderr", "out/e", "--", "sh", "-c", stays_once});
  const auto pids = await_pids("pids", 3);
  ::kill(pids.front(), SIGKILL);
  EXPECT_THAT(states_of(job), ElementsAre("lost", "succeeded"));
  EXPECT_THAT(pids, Each(IsGone()));
  wait_until("its files are gone",
             [&] { return files_in("out").empty() && files_in("n1-work").empty(); });
  scratch.write("go", "");
  EXPECT_THAT(states_of(neighbour), ElementsAre("succeeded"));
}

TEST_F(Tasktracker, OutputWaitsForAnAbsentJobtracker) {
  Process& head = start_jobtracker();
  start_tasktracker("n1");
  const std::string job =
      submit({"--", "sh", "-c", "seq 10000; echo $$ > pids; " + until_go + "seq 1000000"});
  const pid_t task = await_pids("pids", 1).at(0);
  head.stop(SIGKILL);
  scratch.write("go", "");
  wait_until("the task has ended", [&] { return !is_alive(task); });
  start_jobtracker();
  EXPECT_THAT(states_of(job), ElementsAre("succeeded"));
  EXPECT_TRUE(jobclient({"logs", job}).out == shell("seq 10000; seq 1000000").out);
}

/// One line of output, far larger than memory may grow, and a follower that stops reading.
class Flood : public Tasktracker {
 protected:
  void expect_flat_memory(std::uint64_t mebibytes) {
    const pid_t head = start_jobtracker().pid();
    const pid_t node = start_tasktracker("n1").pid();
    const std::string job =
        submit({"--", "head", "-c", std::to_string(mebibytes) + "M", "/dev/zero"});
    const pid_t follower =
        start({"bash", "-c", "exec jobclient logs --follow " + job + " > >(sleep 900)"}).pid();
    wait_until(
        "other commands have answered throughout", [&] { return job_state(job) == "succeeded"; },
        std::chrono::minutes{10});

    EXPECT_EQ(attempts_of(job).at(0).at("stdout_size"), mebibytes << 20);
    for (const pid_t process : {head, node, follower})
      EXPECT_LT(peak_kibibytes(process), 150 << 10);
  }
};
using FullFlood = Flood;

TEST_F(Flood, MemoryDoesNotGrowWithOutput) { expect_flat_memory(400); }
TEST_F(FullFlood, MemoryDoesNotGrowWithTwoGigabytes) { expect_flat_memory(2048); }

TEST_F(Tasktracker, AWorkFolderWhoseDiskFillsFailsTheTaskAndRecovers) {
  if (run({"unshare", "--mount", "true"}).status != 0) GTEST_SKIP() << "no mount namespaces here";
  start_jobtracker();
  start_tasktracker(
      "n1", {},
      {"unshare", "--mount", "sh", "-c",
       R"(mkdir n1-work && mount -t tmpfs -o size=768k small n1-work && exec "$@")", "sh"});
  const auto attempt = outcome_of({"--", "sh", "-c", "head -c 5M /dev/zero; :"});
  EXPECT_EQ(attempt.at("state"), "failed");
  EXPECT_THAT(error_of(attempt), AllOf(HasSubstr("No space left"), HasSubstr(scratch / "n1-work")));
  wait_until("the room is given back", [&] {
    return jobclient({"run", "--", "head", "-c", "500K", "/dev/zero"}).status == 0;
  });
}

TEST_F(Tasktracker, AFileSizeLimitFailsTheTaskAndNamesThePath) {
  start_jobtracker();
  start_tasktracker("n1", {}, {"prlimit", "--fsize=100000"});
  for (const Words& flags : {Words{}, Words{"--stdout", "n1-work/out"}}) {
    const auto attempt = outcome_of(flags + Words{"--", "sh", "-c", "head -c 200000 /dev/zero; :"});
    EXPECT_EQ(attempt.at("state"), "failed");
    EXPECT_THAT(error_of(attempt),
                AllOf(HasSubstr("cannot write"), HasSubstr(scratch / "n1-work")));
  }
  EXPECT_FALSE(scratch.has("n1-work/out"));
  EXPECT_THAT(jobclient({"run", "--", "echo", "fine"}), Prints("fine\n"));
}

TEST_F(Tasktracker, WorksAsProcessOne) {
  const Words own_namespace{"unshare", "--pid", "--fork", "--mount-proc", "--kill-child"};
  if (run(own_namespace + Words{"true"}).status != 0) GTEST_SKIP() << "no PID namespaces here";
  start_jobtracker();
  Process& wrapper = start_tasktracker("n1", {}, own_namespace);
  EXPECT_THAT(jobclient({"run", "--", "sh", "-c", "setsid sleep 90 & cat /proc/1/comm"}),
              Prints("tasktracker\n"));
  for (const pid_t process : descendants(wrapper.pid())) ::kill(process, SIGTERM);
  EXPECT_THAT(wrapper.wait(), Exits(0));
}

TEST_F(Tasktracker, OffersOnlyWhatItWasGiven) {
  start_jobtracker();
  start({"env", "SLURM_MEM_PER_NODE=100", "CUDA_VISIBLE_DEVICES=2,5", "taskset", "-c",
         std::to_string(::sched_getcpu()), "tasktracker", "--name", "n1"});
  wait_until("it has joined", [&] { return tracker_state("n1") == "active"; });
  const auto tracker = json({"trackers"}).at(0);
  EXPECT_EQ(tracker.at("cpus"), 1);
  EXPECT_EQ(tracker.at("memory"), 100 << 20);
  EXPECT_EQ(tracker.at("resources").at("gpu"), 2);
  EXPECT_THAT(run({"env", "SLURM_MEM_PER_NODE=7", "jobclient", "run", "--resource", "gpu:2", "--",
                   "printenv", "CUDA_VISIBLE_DEVICES", "SLURM_MEM_PER_NODE"}),
              Prints("2,5\n100\n"));
}

TEST_F(Tasktracker, NoTwoTasksHoldTheSameGpu) {
  start_jobtracker();
  start_tasktracker("n1", {"--cpus", "4", "--resource", "gpu=4,6", "--resource", "licence:3"});
  const std::string script =
      "mkdir $CUDA_VISIBLE_DEVICES && sleep 0.02 && rmdir $MUSTER_RESOURCE_GPU && "
      "echo $CUDA_VISIBLE_DEVICES $MUSTER_RESOURCE_LICENCE";
  const Result result = jobclient({"run", "--array", "1-20", "--resource", "gpu:1", "--resource",
                                   "licence:1", "--shell", script});
  EXPECT_THAT(result, Exits(0));
  const Words lines = lines_of(result.out);
  EXPECT_THAT((std::set<std::string>{lines.begin(), lines.end()}), ElementsAre("4 1", "6 1"));
  EXPECT_THAT(jobclient({"run", "--", "printenv", "CUDA_VISIBLE_DEVICES"}), Prints("\n"));
}

}  // namespace
}  // namespace muster::e2e
