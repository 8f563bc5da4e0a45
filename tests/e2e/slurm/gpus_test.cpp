/// What a tasktracker makes of the GPUs that Slurm's variables grant it. No GPU is needed.
#include <nlohmann/json.hpp>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

class GrantedGpus : public ClusterTest {
 protected:
  void start_cluster_with(const Words& variables) {
    start_jobtracker();
    start_tasktracker(
        "n1", {},
        Words{"env", "-u", "CUDA_VISIBLE_DEVICES", "-u", "CUDA_DEVICE_ORDER"} + variables);
  }
};

TEST_F(GrantedGpus, BringTheirMemory) {
  start_cluster_with({"CUDA_VISIBLE_DEVICES=0,1", "SLURM_GPUS_ON_NODE=2", "SLURM_MEM_PER_GPU=100"});
  EXPECT_EQ(json({"trackers"}).at(0).at("memory"), 200 << 20);
}

TEST_F(GrantedGpus, OfAmdReachTheirTaskAndNoOther) {
  start_cluster_with(
      {"ROCR_VISIBLE_DEVICES=2,5", "GPU_DEVICE_ORDINAL=2,5", "HIP_VISIBLE_DEVICES=0,1"});
  ASSERT_EQ(json({"trackers"}).at(0).at("resources").value("gpu", 0), 2);
  const std::string show =
      "echo ${ROCR_VISIBLE_DEVICES-all}/${HIP_VISIBLE_DEVICES-all}/${CUDA_VISIBLE_DEVICES-all}";
  // Each waits for the other, so the two hold their GPUs at the same time.
  EXPECT_THAT(shell("ROCR_VISIBLE_DEVICES=7 jobclient run --resource gpu:1 --array 1-2 "
                    "--time-limit 1m --shell "
                    "'touch {}; until [ -e 1 -a -e 2 ]; do sleep 0.02; done; " +
                    show + "$GPU_DEVICE_ORDINAL' | sort"),
              Prints("2/all/all\n5/all/all\n"));
  EXPECT_THAT(jobclient({"run", "--shell", show}), Prints("/all/\n"));
  for (const char* choice : {"ROCR_VISIBLE_DEVICES=5", "HIP_VISIBLE_DEVICES=1"}) {
    EXPECT_THAT(jobclient({"run", "--env", choice, "--", "true"}), Refuses(2, "--gpus N"));
  }
}

TEST_F(GrantedGpus, AreNumberedAlikeForEveryJob) {
  start_cluster_with({"CUDA_VISIBLE_DEVICES=0,1"});
  for (const std::string run : {"jobclient run", "CUDA_DEVICE_ORDER=FASTEST_FIRST jobclient run",
                                "jobclient run --env CUDA_DEVICE_ORDER=FASTEST_FIRST",
                                "jobclient run --env CUDA_DEVICE_ORDER={}"}) {
    EXPECT_THAT(
        shell(run +
              " --resource gpu:1 --shell 'env | grep ^CUDA_DEVICE_ORDER= # {}' ::: FASTEST_FIRST"),
        Prints("CUDA_DEVICE_ORDER=PCI_BUS_ID\n"));
  }
}

TEST_F(GrantedGpus, KeepTheOrderThatTheTasktrackerWasGiven) {
  start_cluster_with({"CUDA_VISIBLE_DEVICES=1", "CUDA_DEVICE_ORDER=FASTEST_FIRST"});
  EXPECT_THAT(shell("CUDA_DEVICE_ORDER=PCI_BUS_ID jobclient run --resource gpu:1 -- printenv "
                    "CUDA_DEVICE_ORDER"),
              Prints("FASTEST_FIRST\n"));
}

}  // namespace
}  // namespace muster::e2e
