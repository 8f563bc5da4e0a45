/// Tasks so quick that they are queued at their runner, with a few odd ones among them.
#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

class QuickTasks : public TaskTest {
 protected:
  void SetUp() override { start_cluster(); }
};

TEST_F(QuickTasks, EachRunsOnceThoughSomeFailAndSomeCannotStart) {
  shell("seq 600 | sed 's/.*/echo/; 0~50s/.*/false/; 25~50s/.*/.\\/missing/' >programs");
  const std::string job = submit({"--lines", "programs", "--log", "ran", "--", "{}", "{#}"});
  EXPECT_THAT(jobclient({"wait", job}), Exits(1));
  EXPECT_EQ(task_count(job, "failed"), 24);
  EXPECT_THAT(shell("sort -n ran | cmp - <(seq 600 | sed '0~25d')"), Prints(""));
}

TEST_F(QuickTasks, ThoseBehindASlowOneDoNotWaitForIt) {
  scratch.write("wait", "#!/bin/sh\n" + until_go + "\n");
  shell("chmod +x wait; seq 600 | sed 's/.*/true/; 300s/.*/.\\/wait/' >programs");
  const std::string job = submit({"--lines", "programs", "--", "{}"});
  wait_until("all others have ended", [&] { return task_count(job, "succeeded") == 599; });
  scratch.write("go", "");
  EXPECT_THAT(jobclient({"wait", job}), Exits(0));
}

TEST_F(QuickTasks, AKillLeavesNoneThatHasRunUncounted) {
  const std::string job = submit({"--array", "1-1000000", "--log", "ran", "--", "echo", "{}"});
  wait_until("many have ended", [&] { return task_count(job, "succeeded") > 300; });
  jobclient({"kill", job});
  EXPECT_THAT(jobclient({"wait", job}), Exits(3));
  const std::string of_job = job + ".";
  for (const std::string& task : lines_of(shell("sort -n ran | tail -n 20").out))
    EXPECT_EQ(json({"tasks", of_job + task}).at(0).at("attempts").size(), 1U) << task;
}

}  // namespace
}  // namespace muster::e2e
