/// Which CPUs a pinned task gets, on machines that hwloc makes up.
#include <cstdlib>
#include <numeric>

#include <gmock/gmock.h>

#include "tasktracker/daemon/topology.h"
#include "tests/e2e/support/scratch.h"

namespace muster::tasktracker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Pinning : public testing::Test {
 protected:
  void TearDown() override {
    ::unsetenv("HWLOC_SYNTHETIC");
    ::unsetenv("HWLOC_XMLFILE");
  }

  static CpuList first_cpus(std::size_t count) {
    CpuList cpus(count);
    std::iota(cpus.begin(), cpus.end(), 0);
    return cpus;
  }

  static CpuPicker machine(const char* description, const CpuList& allowed = first_cpus(64)) {
    ::setenv("HWLOC_SYNTHETIC", description, 1);
    return CpuPicker{read_topology(allowed, {})};
  }
};

TEST_F(Pinning, ATaskStaysInOneNumaNodeWhereItFits) {
  CpuPicker picker = machine("numa:2 core:4 pu:1");
  EXPECT_THAT(picker.take(3, {}), ElementsAre(0, 1, 2));
  EXPECT_THAT(picker.take(2, {}), ElementsAre(4, 5));
  EXPECT_THAT(picker.take(1, {}), ElementsAre(3)) << "the tightest fit";
  EXPECT_THAT(picker.take(3, {}), IsEmpty());
  picker.give_back({0, 1, 2});
  EXPECT_THAT(picker.take(3, {}), ElementsAre(0, 1, 2));
}

TEST_F(Pinning, OneThatFitsInNoneTakesTheFewest) {
  CpuPicker picker = machine("numa:3 core:4 pu:1");
  picker.take(3, {});
  EXPECT_THAT(picker.take(6, {}), ElementsAre(4, 5, 6, 7, 8, 9));
}

TEST_F(Pinning, TasksShareTheThreadsOfACoreOnlyWhenNoCoreIsIdle) {
  CpuPicker picker = machine("numa:1 core:3 pu:2(indexes=0,3,1,4,2,5)");
  EXPECT_THAT(picker.take(2, {}), ElementsAre(0, 3));
  EXPECT_THAT(picker.take(1, {}), ElementsAre(1));
  EXPECT_THAT(picker.take(1, {}), ElementsAre(2));
  EXPECT_THAT(picker.take(1, {}), ElementsAre(4));
}

TEST_F(Pinning, OnlyTheTasktrackersOwnCpusAreGivenOut) {
  CpuPicker picker = machine("numa:2 core:4 pu:1", {3, 5, 6});
  EXPECT_THAT(picker.take(2, {}), ElementsAre(5, 6));
  EXPECT_THAT(picker.take(1, {}), ElementsAre(3));
  EXPECT_THAT(picker.take(1, {}), IsEmpty());
}

TEST_F(Pinning, ATaskLiesNearItsGpu) {
  const auto object = [](const std::string& type, int index, int cpus, int nodes) {
    const auto set = [](const std::string& name, int bits) {
      const std::string value = "=\"0x" + std::to_string(bits) + "\"";
      return " " + name + value + " complete_" + name + value;
    };
    return "<object type=\"" + type + "\" os_index=\"" + std::to_string(index) + "\"" +
           set("cpuset", cpus) + set("nodeset", nodes);
  };
  std::string xml = "<topology version=\"2.0\">" + object("Machine", 0, 3, 3) + ">";
  for (const int side : {0, 1}) {
    const int bit = 1 << side;
    xml += object("Package", side, bit, bit) + ">" + object("NUMANode", side, bit, bit) + "/>" +
           object("PU", side, bit, bit) + R"(/><object type="PCIDev" pci_busid="0000:)" +
           std::to_string(side) +
           R"(1:00.0" pci_type="0302 [10de:0001] [10de:0001] a1"/></object>)";
  }
  const e2e::Scratch scratch;
  ::setenv("HWLOC_XMLFILE", scratch.write("machine.xml", xml + "</object></topology>\n").c_str(),
           1);

  const Topology topology = read_topology({0, 1}, {{"a", "0000:11:00.0"}, {"b", "0000:01:00.0"}});
  EXPECT_THAT(CpuPicker{topology}.take(1, {"a"}), ElementsAre(1));
  EXPECT_THAT(CpuPicker{topology}.take(1, {"b"}), ElementsAre(0));
}

}  // namespace
}  // namespace muster::tasktracker
