/// What a confined process is to see, as far as that is decided without a namespace.
#include <gmock/gmock.h>

#include "common/command/variables.h"
#include "common/text/usage_error.h"
#include "tasktracker/isolation/mount_plan.h"
#include "tasktracker/tenants/gpu_devices.h"
#include "tests/e2e/support/scratch.h"

namespace muster::tasktracker {
namespace {

using testing::ElementsAre;

Mount shown(const std::string& path, MountKind kind = MountKind::writable) {
  return {kind, path, path};
}

Mount hidden(const std::string& path) { return {MountKind::hidden, path}; }

TEST(MountPlan, HidesOnlyWhatWouldShowAndPinsTheFoldersAboveIt) {
  EXPECT_THAT(plan_mounts({hidden("/data/op/cluster"), hidden("/home/op"), shown("/data")}),
              ElementsAre(shown("/data"), shown("/data/op"), hidden("/data/op/cluster")));
}

TEST(MountPlan, AShareInsideAHiddenFolderShowsAndOneOfThatFolderWins) {
  const Mount opt = shown("/opt", MountKind::read_only);
  EXPECT_THAT(plan_mounts({opt, shown("/opt/op/data"), hidden("/opt/op")}),
              ElementsAre(opt, hidden("/opt/op"), shown("/opt/op/data")));
  EXPECT_THAT(plan_mounts({opt, shown("/opt/op"), hidden("/opt/op")}),
              ElementsAre(opt, shown("/opt/op")));
}

TEST(MountPlan, AFolderThatOnlyLeadsToAShareTakesNoFiles) {
  const Mount tmp{MountKind::alias, "/tmp", "/private"};
  EXPECT_THAT(plan_mounts({shown("/tmp/lab/data"), shown("/tmp/lab-data"), tmp}),
              ElementsAre(tmp, hidden("/tmp/lab"), shown("/tmp/lab/data"), shown("/tmp/lab-data")));
}

TEST(GpuDevices, NvidiaCardsCountInTheOrderOfTheBusAndNotOfTheirFiles) {
  const e2e::Scratch root;
  root.write("dev/nvidia0", "");
  root.write("dev/nvidia1", "");
  root.write(
      "proc/driver/nvidia/gpus/0000:3b:00.0/information",
      "Model: \t\t A\nGPU UUID: \t GPU-aa\nBus Location: \t 0000:3b:00.0\nDevice Minor: \t 1\n");
  root.write("proc/driver/nvidia/gpus/0000:af:00.0/information",
             "GPU UUID: \t GPU-bb\nDevice Minor: \t 0\n");
  EXPECT_EQ(grant_gpus({"0"}, cuda_variable, root.path()).devices.at(0), "/dev/nvidia1");
  const GpuGrant second = grant_gpus({"GPU-bb"}, cuda_variable, root.path());
  EXPECT_EQ(second.devices.at(0), "/dev/nvidia0");
  EXPECT_THAT(second.names, ElementsAre("0"));
  EXPECT_THROW(grant_gpus({"7"}, cuda_variable, root.path()), UsageError);
  EXPECT_THROW(grant_gpus({"MIG-1"}, cuda_variable, root.path()), UsageError);
}

TEST(GpuDevices, AmdCardsLeaveOutThoseOfOtherVendors) {
  const e2e::Scratch root;
  for (const auto& [name, vendor] : {std::pair{"renderD128", "0x8086"}, {"renderD129", "0x1002"}}) {
    root.write(std::string{"dev/dri/"} + name, "");
    root.write(std::string{"sys/class/drm/"} + name + "/device/vendor", vendor);
  }
  EXPECT_THAT(grant_gpus({"0"}, rocr_variable, root.path()).devices,
              ElementsAre("/dev/dri/renderD129", "/dev/kfd"));
}

}  // namespace
}  // namespace muster::tasktracker
