// Memory that sizes itself, with real tasks.
#include <iostream>
#include <string>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// dd keeps its buffer of so many MiB while the pipe is full.
std::string hold_memory(const std::string& mib, const std::string& then = "sleep 0.3") {
  return fmt::format("dd if=/dev/zero bs={}M count=1 2>/dev/null | (head -c 1 >/dev/null; {})", mib,
                     then);
}

class TaskMemory : public ClusterTest {
 protected:
  /// The tasks need from `least` to nine times as many MiB, in no order.
  void expect_second_submit_to_rerun_less(int tasks, int least, const std::string& offered) {
    start_jobtracker();
    start_tasktracker("n1", {"--cpus", "8", "--memory", offered});
    Words arguments{"--name", "sized", "--memory", "auto", "--shell", hold_memory("{}"), ":::"};
    for (int task = 0; task < tasks; ++task) {
      arguments.push_back(std::to_string(least + task * 17 % tasks * 8 * least / (tasks - 1)));
    }
    const auto reruns_of_a_submit = [&] {
      const std::string job = submit(arguments);
      EXPECT_THAT(jobclient({"wait", job}), Exits(0));
      return json({"status", job}).at("memory_reruns").get<int>();
    };
    const int first = reruns_of_a_submit();
    const int second = reruns_of_a_submit();
    std::cout << "reruns: " << first << " in the first submit, " << second << " in the second\n";
    EXPECT_LT(second, first);
  }
};

using FullTaskMemory = TaskMemory;

TEST_F(TaskMemory, AutoNeedsNoRetriesAndLearnsForTheNextSubmit) {
  expect_second_submit_to_rerun_less(6, 20, "512M");
}

TEST_F(FullTaskMemory, FortyTasksOf100To900MegabytesSucceedIn2Gigabytes) {
  expect_second_submit_to_rerun_less(40, 100, "2G");
}

TEST_F(TaskMemory, RangeGrowsToItsTopAndRetryRaisesIt) {
  start_cluster();
  const std::string until_killed = "[ $MUSTER_MEMORY -gt 60000000 ] || sleep 50";
  const std::string job =
      submit({"--memory", "10-20M", "--shell", hold_memory("50", until_killed)});
  EXPECT_THAT(jobclient({"wait", job}), Exits(1));
  EXPECT_THAT(jobclient({"status", job}).out,
              ContainsRegex("10MiB to 20MiB.*1 rerun with more.*limit of 20MiB; that is the top"));
  EXPECT_THAT(jobclient({"retry", job, "--memory", "20M-1G", "--wait"}), Exits(0));
  EXPECT_THAT(jobclient({"tasks", job}).out, HasSubstr("claims 80MiB"));
}

TEST_F(TaskMemory, RangeGrowsInALocalRun) {
  EXPECT_THAT(jobclient({"run", "--local", "--memory", "16M-1G", "--shell", hold_memory("40")}),
              Exits(0));
}

TEST_F(TaskMemory, TaskThatIsKilledNearItsLimitGetsMore) {
  start_cluster();
  const std::string killed = "[ $MUSTER_ATTEMPT = 2 ] || kill -KILL $$";
  EXPECT_THAT(jobclient({"run", "--memory", "50M-1G", "--shell",
                         hold_memory("30", "true") + "; " + killed}),
              Exits(0));
  EXPECT_THAT(jobclient({"run", "--memory", "50M-1G", "--shell", killed}), Exits(1));
}

TEST_F(TaskMemory, WithNoOptionARunningTaskClaimsWhatItUses) {
  start_cluster();
  const std::string job = submit({"--shell", hold_memory("100", "sleep 50")});
  wait_until("its claim shows",
             [&] { return json({"trackers"}).at(0).at("in_use").at("memory") > 100 << 20; });
  EXPECT_GT(json({"status", job}).at("memory_claim"), 100 << 20);
}

}  // namespace
}  // namespace muster::e2e
