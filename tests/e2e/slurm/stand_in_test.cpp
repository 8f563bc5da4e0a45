/// The real jobtracker with scripts in place of Slurm's commands, for what a Slurm of one node
/// cannot show. The test says what squeue lists, and starts the allocations itself.
#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/e2e/support/task_fixture.h"

namespace muster::e2e {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

// `origin` has the lines of this cluster, and `sibling` those of another in its federation.
constexpr const char* stand_in_script = R"sh(#!/bin/bash
cd "${0%/bin/*}" || exit
case ${0##*/} in
  sbatch)
    id=$(($(wc -l < submitted) + 1))
    cat > "$id.sh"
    { env; echo "open files: $(ulimit -Sn)"; } > "$id.env"
    echo "$id ${FIRST_STATE-PD} None" >> origin
    echo "$id" | tee -a submitted ;;
  squeue)
    cat origin
    [[ $* != *--sibling* ]] || cat sibling
    echo >> listings ;;
  scancel)
    for id; do [[ $id == -* ]] || echo "$id CA None" >> sibling; done ;;
esac
)sh";

class SlurmStandIn : public TaskTest {
 protected:
  SlurmStandIn() {
    for (const char* program : {"bin/sbatch", "bin/squeue", "bin/scancel"}) {
      std::filesystem::permissions(scratch.write(program, stand_in_script),
                                   std::filesystem::perms::owner_all);
    }
    for (const char* file : {"submitted", "origin", "sibling", "listings"}) scratch.write(file, "");
  }

  /// `setting` is shell text that runs before the jobtracker does.
  void start_with_queue(const std::string& setting, const Words& queue = {}) {
    start_jobtracker({}, {"bash", "-c", setting + R"(; PATH=$PWD/bin:$PATH exec "$0")"});
    ASSERT_THAT(jobclient(Words{"alloc", "add", "slurm"} + queue), Exits(0));
  }

  Words lines(const std::string& file) const { return lines_of(scratch.read(file)); }
  void await_lines(const std::string& file, std::size_t count) const {
    wait_until(file + " has grown", [&] { return lines(file).size() >= count; });
  }

  Process& start_allocation(const Words& granted = {}) {
    await_lines("submitted", 1);
    return start(Words{"env", "SLURM_JOB_ID=1"} + granted + Words{"bash", "1.sh"});
  }

  /// Each as "STATE REASON".
  void await_allocations(const Words& expected) const {
    wait_until("the allocations are " + testing::PrintToString(expected), [&] {
      const nlohmann::json queue = json({"alloc", "list"}).at(0);
      Words found;
      for (const auto& each : queue.at("allocations")) {
        found.push_back(each.value("state", "") + " " + each.value("reason", ""));
      }
      return found == expected;
    });
  }
};

TEST_F(SlurmStandIn, MustersOwnSbatchIsPassedOverThoughItComesFirst) {
  start_jobtracker({}, {"bash", "-c", R"(PATH=$(jobclient slurm-path):$PWD/bin:$PATH exec "$0")"});
  ASSERT_THAT(jobclient({"alloc", "add", "slurm"}), Exits(0));
  submit({"--", "true"});
  await_lines("submitted", 1);
  EXPECT_EQ(json({"list"}).size(), 1U);
}

class SignalToTheShell : public SlurmStandIn, public testing::WithParamInterface<int> {};

TEST_P(SignalToTheShell, ReturnsTheTasksAndLeavesNothingOnTheNode) {
  start_with_queue(":", {"--setup", "set -euo pipefail"});
  scratch.write("input", "for the cache");
  const std::string job =
      submit({"--file", "input", "--shell", "echo $$ > " + scratch / "pid" + "; " + until_go});
  Process& allocation = start_allocation();
  const pid_t task = await_pids("pid", 1).at(0);

  EXPECT_THAT(allocation.stop(GetParam()), Exits(0));
  EXPECT_THAT(task, IsGone());
  EXPECT_EQ(json({"tasks", job}).at(0).at("attempts").at(0).at("state"), "returned");
  EXPECT_TRUE(std::filesystem::is_empty(tmp));
}

// Users have sbatch send the second ahead of the time limit, with --signal=B:USR1.
INSTANTIATE_TEST_SUITE_P(Allocation, SignalToTheShell, testing::Values(SIGTERM, SIGUSR1));

TEST_F(SlurmStandIn, JobsThatASiblingRunsAreCountedAndCancelled) {
  start_with_queue("export FIRST_STATE=RV", {"--max", "2"});
  submit({"--array", "1-100", "--", "true"});
  await_lines("submitted", 2);
  await_lines("listings", lines("listings").size() + 2);
  ASSERT_EQ(lines("submitted").size(), 2);
  await_allocations({"running ", "running "});

  // The origin goes on showing RV for jobs that have ended. These never joined, so one follows.
  scratch.write("sibling", "1 CD None\n2 CD None\n");
  await_lines("submitted", 3);
  ASSERT_THAT(jobclient({"alloc", "remove", "1"}), Exits(0));
  wait_until("the queue is gone", [this] { return json({"alloc", "list"}).empty(); });
  EXPECT_EQ(lines("sibling"), (Words{"1 CD None", "2 CD None", "3 CA None"}));
  EXPECT_EQ(lines("submitted").size(), 3);
}

TEST_F(SlurmStandIn, HeldAndRequeuedJobsArePendingWithTheirReasons) {
  scratch.write("origin",
                "1 RD ReservationDeleted\n2 RH job requeued in held state\n3 SE JobHeldUser\n"
                "4 RQ BeginTime\n5 RV None\n6 PD Priority\n");
  scratch.write("sibling", "5 PD Resources\n6 PD Priority\n");
  start_with_queue(":");
  await_allocations({"pending ReservationDeleted", "pending job requeued in held state",
                     "pending JobHeldUser", "pending BeginTime", "pending Resources",
                     "pending Priority"});
}

TEST_F(SlurmStandIn, GpusThatAreAskedForAsTresGetAnAllocation) {
  start_with_queue(":", {"--", "--tres-per-task=gres/gpu=1", "--mem-per-gpu=100"});
  const std::string job = submit({"--resource", "gpu:1", "--", "true"});
  start_allocation({"CUDA_VISIBLE_DEVICES=0", "SLURM_GPUS_ON_NODE=1", "SLURM_MEM_PER_GPU=100"});
  EXPECT_THAT(jobclient({"wait", job}), Exits(0));
}

TEST_F(SlurmStandIn, GpusThatAreAskedForByAVariableGetAnAllocation) {
  start_with_queue("export SBATCH_GRES=gpu:2");
  const std::string job = submit({"--resource", "gpu:2", "--", "printenv", "ROCR_VISIBLE_DEVICES"});
  start_allocation({"ROCR_VISIBLE_DEVICES=2,3"});
  EXPECT_THAT(jobclient({"wait", job}), Exits(0));
  EXPECT_THAT(jobclient({"logs", job}), Prints("2,3\n"));
}

TEST_F(SlurmStandIn, SbatchGetsTheUsersVariablesAndLimitsButNotTheJobtrackersOwn) {
  start_with_queue(
      "ulimit -Sn 500; export SLURM_JWT=token PGI=/opt/pgi PGPLOT_DIR=/opt/plot PGPASSWORD=hush "
      "PGSSLKEY=hush PGHOST=hush SLURM_MEM_PER_NODE=hush ROCR_VISIBLE_DEVICES=hush "
      "CUDA_DEVICE_ORDER=hush");
  submit({"--", "true"});
  await_lines("submitted", 1);
  EXPECT_THAT(lines("1.env"), AllOf(IsSupersetOf({"SLURM_JWT=token", "PGI=/opt/pgi",
                                                  "PGPLOT_DIR=/opt/plot", "open files: 500"}),
                                    Not(Contains(HasSubstr("hush")))));

  start_allocation(Words{"SLURM_JWT=token"});
  EXPECT_THAT(jobclient({"run", "--", "env"}).out,
              AllOf(HasSubstr("SLURM_JOB_ID=1"), Not(HasSubstr("SLURM_JWT"))));
}

}  // namespace
}  // namespace muster::e2e
