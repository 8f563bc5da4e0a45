/// What a tasktracker works out without a jobtracker: its share of the machine, its offer, its
/// folder, and whether a task's status is acceptable.
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "common/protocol/limits.h"
#include "common/text/usage_error.h"
#include "tasktracker/attempts/status_update.h"
#include "tasktracker/daemon/allotment.h"
#include "tasktracker/daemon/options.h"
#include "tasktracker/daemon/work_folder.h"
#include "tasktracker/process/attempt_files.h"
#include "tests/e2e/support/scratch.h"

namespace muster::tasktracker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::uint64_t gibibyte = 1 << 30;

class Machine : public testing::Test {
 protected:
  Allotment given(std::map<std::string, std::string> env = {}) const {
    return find_allotment({64, 256 * gibibyte, std::move(env), root.path()});
  }

  const e2e::Scratch root;
};

TEST_F(Machine, WithNoLimitsItIsAllOurs) {
  root.write("proc/self/cgroup", "0::/user.slice\n");
  root.write("sys/fs/cgroup/user.slice/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/user.slice/memory.max", "max\n");
  const Allotment allotment = given({{"SLURM_MEM_PER_NODE", "0"}});
  EXPECT_EQ(allotment.cpus, 64U);
  EXPECT_EQ(allotment.memory, 256 * gibibyte);
  EXPECT_THAT(allotment.gpus, IsEmpty());
}

TEST_F(Machine, TheTightestCgroupOnTheWayUpCounts) {
  root.write("proc/self/cgroup", "0::/pods/a:b\n");
  root.write("sys/fs/cgroup/pods/memory.max", "2147483648\n");
  root.write("sys/fs/cgroup/pods/a:b/memory.max", "4294967296\n");
  root.write("sys/fs/cgroup/pods/a:b/cpu.max", "250000 100000\n");
  EXPECT_EQ(given().cpus, 3U);
  EXPECT_EQ(given().memory, 2 * gibibyte);
}

TEST_F(Machine, AVersionOneContainerSeesItsLimitsAtTheRootOfTheMount) {
  root.write("proc/self/cgroup", "5:memory:/docker/f00\n3:cpu,cpuacct:/docker/f00\n0::/\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(given().cpus, 1U);
  EXPECT_EQ(given().memory, gibibyte);
}

TEST_F(Machine, ABatchScriptHasItsNodesGrantAndAStepsTaskItsShare) {
  std::map<std::string, std::string> env{
      {"SLURM_CPUS_ON_NODE", "8"}, {"SLURM_CPUS_PER_TASK", "2"}, {"SLURM_MEM_PER_CPU", "1024"}};
  EXPECT_EQ(given(env).cpus, 8U);
  EXPECT_EQ(given(env).memory, 8 * gibibyte);
  env["SLURM_STEP_ID"] = "0";
  EXPECT_EQ(given(env).cpus, 2U);
  EXPECT_EQ(given(env).memory, 2 * gibibyte);
}

TEST_F(Machine, GpusAreTheVisibleOnesElseTheDevices) {
  for (const char* name : {"nvidia2", "nvidia5", "nvidiactl", "nvidia-uvm"}) {
    root.write(std::string{"dev/"} + name, "");
  }
  const auto visible = [this](const char* list) {
    return given({{"CUDA_VISIBLE_DEVICES", list}}).gpus;
  };
  EXPECT_THAT(given().gpus, ElementsAre("0", "1"));
  EXPECT_THAT(visible("3, GPU-8932f937,-1,4"), ElementsAre("3", "GPU-8932f937"));
  EXPECT_THAT(visible(""), IsEmpty());
  EXPECT_THAT(visible("NoDevFiles"), IsEmpty());
}

TEST_F(Machine, MemoryPerGpuCountsTheGpusThatWereGranted) {
  EXPECT_EQ(given({{"SLURM_MEM_PER_GPU", "1024"}, {"SLURM_GPUS_ON_NODE", "3"}}).memory,
            3 * gibibyte);
  EXPECT_EQ(given({{"SLURM_MEM_PER_GPU", "1024"}, {cuda_variable, "4,5"}}).memory, 2 * gibibyte);
}

TEST_F(Machine, WhereSlurmSetsEveryVendorsListTheDriverTellsWhoseGpusTheyAre) {
  const Environment both{{cuda_variable, "2,3"}, {rocr_variable, "2,3"}};
  EXPECT_EQ(given(both).gpu_variable, cuda_variable);
  root.write("dev/kfd", "");
  EXPECT_EQ(given(both).gpu_variable, rocr_variable);
  EXPECT_THAT(given(both).gpus, ElementsAre("2", "3"));
  root.write("dev/nvidia0", "");
  EXPECT_EQ(given(both).gpu_variable, cuda_variable);
  EXPECT_THAT(given({{cuda_variable, ""}, {rocr_variable, "2,3"}}).gpus, IsEmpty());
}

TEST_F(Machine, HipPicksFromAmdsListByPosition) {
  EXPECT_THAT(given({{rocr_variable, "4,5,6"}}).gpus, ElementsAre("4", "5", "6"));
  EXPECT_THAT(given({{rocr_variable, "4,5,6"}, {hip_variable, "0,2"}}).gpus, ElementsAre("4", "6"));
}

CoreOptions offer_of(std::vector<const char*> flags) {
  Options options;
  flags.insert(flags.begin(), "tasktracker");
  EXPECT_TRUE(make_command_line(options).parse(static_cast<int>(flags.size()), flags.data()));
  return core_options(options, {4, gibibyte, {"2", "3"}}, "host");
}

TEST(Offer, FlagsReplaceWhatWasFound) {
  EXPECT_EQ(offer_of({}).info.capacity, (Resources{4, gibibyte, {{"gpu", 2}}}));
  const CoreOptions offer = offer_of(
      {"--cpus", "99", "--memory", "2G", "--resource", "gpu=7", "--resource", "licence:4"});
  EXPECT_EQ(offer.info.capacity, (Resources{99, 2 * gibibyte, {{"gpu", 1}, {"licence", 4}}}));
  EXPECT_EQ(offer.info.units, (Units{{"gpu", {"7"}}}));
  EXPECT_EQ(offer_of({"--resource", "gpu:1"}).info.units, (Units{{"gpu", {"2"}}}));
  EXPECT_THAT(offer_of({"--resource", "gpu:0"}).info.capacity.named, IsEmpty());
}

TEST(Offer, ABadFlagIsRefusedWithItsReason) {
  const auto refuses = [](const char* flag, const char* value, const char* reason) {
    EXPECT_THAT([&] { offer_of({flag, value}); }, ThrowsMessage<UsageError>(HasSubstr(reason)));
  };
  refuses("--resource", "gpu", "NAME:COUNT");
  refuses("--resource", "gpu=0,0", "twice");
  refuses("--resource", "gpu=0,", "unit");
  refuses("--resource", "gpu:3", "2 GPUs");
  refuses("--label", "fast", "KEY=VALUE");
  refuses("--cpus", "0", "--cpus");
  refuses("--idle-timeout", "0", "longer than 0");
}

TEST(Folder, LivingTasktrackersNeverShareOne) {
  const e2e::Scratch work;
  const WorkFolder first{work.path(), "a", ""};
  work.write((first.path() / "1.out").native(), "spooled");
  const WorkFolder second{work.path(), "a", ""};
  EXPECT_NE(first.path(), second.path());
  EXPECT_TRUE(exists(first.path() / "1.out"));
}

TEST(Folder, TheNextLifeLearnsOfTheLastAndRemovesOnlyWhatThisHostsDeadLeft) {
  const e2e::Scratch work;
  WorkFolder{work.path(), "a", "n1"}.record_session(SessionId{77});
  WorkFolder{work.path(), "a", "n2"}.record_session(SessionId{88});
  WorkFolder{work.path(), "a-n1", ""}.record_session(SessionId{99});
  work.write("a-n2-1/1.out", "spooled");
  work.write("a_n1-1/1.out", "another host's");
  work.write("a-notes/1.out", "a user's");
  DraftLinks{}.make(work / "a-n1-1/2.17.out", work.write("results/.muster-f00-17.out", "half"));
  std::filesystem::create_symlink(work.write("results/whole", "kept"), work / "a-n1-1/3.out");

  WorkFolder next{work.path(), "a", "n1"};
  EXPECT_EQ(next.previous_session(), SessionId{77});
  EXPECT_FALSE(work.has("a-n2-1/1.out"));
  EXPECT_FALSE(work.has("results/.muster-f00-17.out"));
  EXPECT_TRUE(work.has("results/whole"));
  EXPECT_TRUE(work.has("a_n1-1/1.out"));
  EXPECT_TRUE(work.has("a-notes/1.out"));
  EXPECT_EQ((WorkFolder{work.path(), "a", "n2"}.previous_session()), SessionId{88});
}

TEST(Status, AnUpdateReplacesWhatItNamesAndAddsToCounters) {
  const TaskProgress first = updated({}, {.fraction = 0.5, .increments = {{"rows", 2}}});
  const TaskProgress second = updated(first, {.status = "sorting", .increments = {{"rows", 3}}});
  EXPECT_EQ(second.fraction, 0.5);
  EXPECT_EQ(second.status, "sorting");
  EXPECT_EQ(second.counters, (Counters{{"rows", 5}}));
}

TEST(Status, ValuesPastTheirLimitsAreRefused) {
  TaskProgress full;
  while (full.counters.size() < limits::counters_of_attempt) {
    full.counters[std::to_string(full.counters.size())] = 1;
  }
  for (const StatusUpdate& update : std::vector<StatusUpdate>{
           {.fraction = 1.5},
           {.fraction = std::nan("")},
           {.status = std::string(limits::status_bytes + 1, 'x')},
           {.increments = {{"one more", 1}}},
           {.increments = {{"0", std::numeric_limits<std::int64_t>::max()}}}}) {
    EXPECT_THROW(static_cast<void>(updated(full, update)), ipc::RemoteError);
  }
}

}  // namespace
}  // namespace muster::tasktracker
