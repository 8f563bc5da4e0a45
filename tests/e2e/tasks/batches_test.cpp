/// --batch, --pipe, -j and --allow-empty with the real programs.
#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

using Batches = ClusterTest;

TEST_F(Batches, ShipAndBringBackTheFileOfEachItem) {
  EXPECT_THAT(shell("echo 1 > a; echo 2 > b; echo 3 > c; jobclient run --local -k --batch 2 "
                    "--file {} --collect {}.gz --fetch out --shell 'echo $MUSTER_ITEM: *; gzip {}' "
                    "::: a b c && zcat out/1/a.gz out/1/b.gz out/2/c.gz"),
              Prints("a b: a b\nc: c\n1\n2\n3\n"));
}

TEST_F(Batches, PipeGivesBackAnyBytesInOrder) {
  start_cluster();
  EXPECT_THAT(
      shell("set -eo pipefail; (seq 90000 | gzip; head -c 200000 /dev/zero; "
            "printf 'a\\r\\nb') > in; run() { jobclient run -k --pipe --block 64K \"$@\"; }; "
            "cat in | run -- cat | cmp - in; run --stdin in --file in -- cat | cmp - in; "
            "seq 3 > few; { read -r; run -- cat; } < few; ls $TMPDIR"),
      Prints("2\n3\n"));
}

TEST_F(Batches, JobsRunsMoreTasksAtOnceThanThereAreCores) {
  // Each task ends only once all have started.
  EXPECT_THAT(shell("n=$(($(nproc) + 2)); mkdir up; jobclient run --local -j$n --array 1-$n "
                    "--time-limit 60 --shell 'touch up/{}; "
                    "until [ $(ls up | wc -l) = '$n' ]; do sleep 0.02; done'"),
              Exits(0));
}

TEST_F(Batches, AllowEmptySucceedsAndLetsTheNextJobRun) {
  start_cluster();
  scratch.write("none", "");
  scratch.write("flow", R"([{"name": "a", "lines": "none", "allow-empty": true, "shell": "false"},
                            {"name": "b", "after": "a", "shell": "echo ran > b"}])");
  EXPECT_THAT(jobclient({"run", "--lines", "none", "--", "false"}), Refuses(2, "--allow-empty"));
  EXPECT_THAT(shell("jobclient run --allow-empty --lines none -- false && "
                    "jobclient run --local -k --allow-empty --pipe -- false < none"),
              Prints(""));
  EXPECT_EQ(job_state(submit({"--allow-empty", "--", "false", ":::"})), "succeeded");
  EXPECT_THAT(jobclient({"submit", "--wait", "--workflow", "flow"}), Exits(0));
  EXPECT_EQ(scratch.read("b"), "ran\n");
}

}  // namespace
}  // namespace muster::e2e
