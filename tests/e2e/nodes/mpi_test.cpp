/// Real MPI and torch.distributed programs, on three hosts that have no sshd.
#include <csignal>
#include <filesystem>
#include <set>

#include "tests/e2e/support/network.h"
#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::Each;
using testing::UnorderedElementsAre;

class ThreeHosts : public TaskTest {
 protected:
  void SetUp() override {
    if (const auto reason = Network::why_unavailable()) GTEST_SKIP() << *reason;
    network.emplace();
    head = network->add_host();
    start_head();
    for (std::size_t number = 0; number < 3; ++number) {
      hosts.push_back(network->add_host());
      trackers.push_back(&start_host(number));
    }
  }

  void start_head() {
    jobtracker = &start_jobtracker({"--listen", head.address + ":8021"}, head.enter);
  }

  /// The host "nN" has the GPU N.
  Process& start_host(std::size_t number) {
    const std::string name = "n" + std::to_string(number);
    return start_tasktracker(
        name, {"--address", head.address + ":8021", "--resource", "gpu=" + std::to_string(number)},
        hosts.at(number).enter +
            Words{"unshare", "--uts", "sh", "-c", "hostname $0 && exec \"$@\"", name});
  }

  std::optional<Network> network;
  Host head;
  std::vector<Host> hosts;
  Process* jobtracker = nullptr;
  std::vector<Process*> trackers;
};

class Mpi : public ThreeHosts, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program)) GTEST_SKIP() << "this needs " << GetParam();
    ThreeHosts::SetUp();
  }

  /// Open MPI itself refuses root, which the namespaces need.
  std::string submit_mpirun(const std::string& cpus) const {
    return submit({"--nodes", "3", "--cpus", cpus, "--gpus", "1", "--env",
                   "OMPI_ALLOW_RUN_AS_ROOT=1", "--env", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "--",
                   "mpirun." + GetParam(), program});
  }

  Words output_of(const std::string& job) const {
    EXPECT_THAT(jobclient({"wait", job}), Exits(0)) << jobclient({"logs", job, "--stderr"}).out;
    return lines_of(jobclient({"logs", job}).out);
  }

  const std::string program = MUSTER_TEST_BIN_DIR "/allreduce_" + GetParam();
};

class OneHost : public TaskTest {
 protected:
  void SetUp() override {
    if (run({"sh", "-c", "command -v mpirun.openmpi"}).out.empty())
      GTEST_SKIP() << "this needs Open MPI";
  }
};

TEST_F(OneHost, OpenMpiStartsARankForEachOfTheTasksCpusUnlessToldOtherwise) {
  start_cluster();
  const Words mpirun{"run", "--", "mpirun.openmpi", "--allow-run-as-root"};
  EXPECT_THAT(jobclient(mpirun + Words{"echo", "rank"}), Prints("rank\n"));
  EXPECT_THAT(jobclient(mpirun + Words{"-n", "2", "echo", "rank"}), Prints("rank\nrank\n"));
}

TEST_F(OneHost, OpenMpiHasASessionFolderOnEachNodeAndTheScriptsSettings) {
  start_jobtracker();
  for (const char* name : {"a", "b", "c"}) start_tasktracker(name);
  const std::string script =
      "OMPI_MCA_btl=self mpirun.openmpi --allow-run-as-root "
      "sh -c 'echo $PMIX_SERVER_TMPDIR $OMPI_MCA_btl'";
  const Words lines = lines_of(jobclient({"run", "--nodes", "3", "--shell", script}).out);
  EXPECT_THAT(std::set(lines.begin(), lines.end()),
              testing::AllOf(testing::SizeIs(3), Each(testing::EndsWith(" self"))));
}

TEST_P(Mpi, MpirunNeedsNoFlagsAndStartsARankForEachCpu) {
  scratch.write("go", "");
  EXPECT_THAT(output_of(submit_mpirun("2")), UnorderedElementsAre("n0 21 0", "n0 21 0", "n1 21 1",
                                                                  "n1 21 1", "n2 21 2", "n2 21 2"));
}

TEST_P(Mpi, AKilledTasktrackerLeavesNoProcessAnywhereAndTheTaskRunsAgain) {
  const std::string job = submit_mpirun("1");
  const std::vector<pid_t> ranks = await_pids("pids", 3);
  const std::string victim = json({"tasks", job}).at(0)["attempts"][0]["other_nodes"][0];
  const std::size_t number = std::stoul(victim.substr(1));
  trackers.at(number)->stop(SIGKILL);
  wait_until("all the ranks are gone", [&] { return std::ranges::none_of(ranks, is_alive); });

  scratch.write("go", "");
  start_host(number);
  EXPECT_THAT(output_of(job), UnorderedElementsAre("n0 6 0", "n1 6 1", "n2 6 2"));
  const auto attempts = attempts_of(job);
  ASSERT_EQ(attempts.size(), 2U);
  EXPECT_EQ(attempts[0]["state"], "lost");
  Words programs;
  for (const pid_t process : descendants())
    programs.push_back(run({"ps", "-o", "comm=", std::to_string(process)}).out);
  EXPECT_THAT(programs, Each(testing::Not(testing::ContainsRegex(
                            "mpi|orted|prte|hydra|allreduce|muster-node|muster-rsh"))));
}

TEST_P(Mpi, ItRunsOnWhenTheJobtrackerIsKilled) {
  const std::string job = submit_mpirun("1");
  const std::vector<pid_t> ranks = await_pids("pids", 3);
  jobtracker->stop(SIGKILL);
  start_head();
  wait_until("the tasktrackers are back", [&] {
    return jobclient({"why", job + ".1"}).out.find("has been running on") != std::string::npos;
  });
  EXPECT_TRUE(std::ranges::all_of(ranks, is_alive));
  scratch.write("go", "");
  EXPECT_THAT(output_of(job), UnorderedElementsAre("n0 6 0", "n1 6 1", "n2 6 2"));
  EXPECT_EQ(attempts_of(job).size(), 1U);
}

TEST_P(Mpi, ItAlsoWorksOnAClusterOfOneMachine) {
  jobclient({"admin", "shutdown", "--trackers"});
  jobtracker->wait();
  start_jobtracker({}, head.enter);
  for (const char* name : {"a", "b", "c"})
    start_tasktracker(name, {"--resource", "gpu=7"}, head.enter);
  scratch.write("go", "");
  EXPECT_THAT(output_of(submit_mpirun("2")),
              testing::AllOf(testing::SizeIs(6), Each(testing::EndsWith(" 21 7"))));
}

INSTANTIATE_TEST_SUITE_P(Debian, Mpi, testing::Values("openmpi", "mpich"),
                         [](const auto& test) { return test.param; });

class FullTorch : public ThreeHosts {};

TEST_F(FullTorch, AllReduceWorksByItselfAndUnderTorchrun) {
  const std::string bin = MUSTER_TORCH_DIR "/bin/";
  if (!std::filesystem::exists(bin + "torchrun")) GTEST_SKIP() << "this needs PyTorch in " << bin;
  scratch.write("train.py", R"(import sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
sys.stdout.write(f"{total.item()}\n")
dist.destroy_process_group()
)");
  const Words on_each = {"run", "--nodes", "3", "--each-node", "--"};
  EXPECT_THAT(jobclient(on_each + Words{bin + "python", "train.py"}), Prints("6\n6\n6\n"));
  EXPECT_THAT(jobclient(on_each + Words{bin + "torchrun", "--nproc-per-node", "2", "train.py"}),
              Prints("21\n21\n21\n21\n21\n21\n"));
}

}  // namespace
}  // namespace muster::e2e
