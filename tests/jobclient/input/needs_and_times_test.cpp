/// The options by which a job asks for machines, and for a time.
#include <cstdlib>

#include "jobclient/input/time_options.h"
#include "tests/jobclient/input/input_fixture.h"

namespace muster::jobclient {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_days;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Needs : public JobInput {};

TEST_F(Needs, GpusAreWholeOrAShareOfOne) {
  EXPECT_THAT(job({{"gpus", {"2"}}}).spec.options.resources.named, ElementsAre(Pair("gpu", 2)));
  EXPECT_THAT(job({{"gpus", {"1.0"}}}).spec.options.resources.named, ElementsAre(Pair("gpu", 1)));
  EXPECT_THAT(job({{"gpus", {"0.25"}}, {"resource", {"disk:.5"}}}).spec.options.resources.shares,
              ElementsAre(Pair("disk", 0.5), Pair("gpu", 0.25)));
  for (const char* amount : {"0", "1.5", "-1", "0.00001", "nan", "inf", "half", "0,5", ""}) {
    EXPECT_THAT(refusal({{"gpus", {amount}}}, {"true"}), HasSubstr("--gpus")) << amount;
  }
  EXPECT_THAT(refusal({{"gpus", {"1"}}, {"resource", {"gpu:1"}}}, {"true"}), HasSubstr("twice"));
}

TEST_F(Needs, OptionsThatContradictEachOtherAreRefused) {
  EXPECT_THAT(refusal({{"each-node", {""}}}, {"true"}), HasSubstr("needs --nodes"));
  EXPECT_THAT(refusal({{"nodes", {"2"}}, {"memory", {"auto"}}}, {"true"}), HasSubstr("grows"));
  EXPECT_THAT(refusal({{"on", {"a,b"}}, {"not-on", {"b"}}}, {"true"}), HasSubstr("in both"));
  EXPECT_THAT(refusal({{"signal", {"USR1"}}, {"time-limit", {"30"}}}, {"true"}),
              HasSubstr("at the start"));
}

TEST_F(Needs, AWorkflowsJobHasThemToo) {
  const JobOptions options = workflow(R"({"name": "a", "command": ["true"], "gpus": 0.5, "nodes": 2,
                                          "each_node": true, "on": ["x", "y"], "signal": "10@5m"})")
                                 .jobs.at(0)
                                 .spec.options;
  EXPECT_THAT(options.resources.shares, ElementsAre(Pair("gpu", 0.5)));
  EXPECT_EQ(options.nodes, 2U);
  EXPECT_TRUE(options.each_node);
  EXPECT_THAT(options.on, ElementsAre("x", "y"));
  EXPECT_EQ(options.warning.value().signal, "SIGUSR1");
  EXPECT_EQ(options.warning.value().lead, 5min);
}

/// At 13:00 in central Europe, on the day before its clocks go forward.
class Begin : public JobInput {
 protected:
  void SetUp() override { ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  void TearDown() override { ::unsetenv("TZ"); }

  static constexpr Timestamp noon = sys_days{2027y / 3 / 27} + 12h;
};

TEST_F(Begin, ATimeOfDayIsTheNextOneInTheSubmittersZone) {
  EXPECT_EQ(parse_begin("14:30", noon), noon + 90min);
  EXPECT_EQ(parse_begin("1:00", noon), noon + 12h);
  EXPECT_EQ(parse_begin("13:00", noon), noon + 23h);
}

TEST_F(Begin, ItMayBeADurationOrADate) {
  EXPECT_EQ(parse_begin("+2h", noon), noon + 2h);
  EXPECT_EQ(parse_begin("2027-03-28", noon), noon + 11h);
  EXPECT_EQ(parse_begin("2027-03-28 14:00", noon), noon + 24h);
  EXPECT_EQ(parse_begin("2027-03-28T14:00:00Z", noon), noon + 26h);
  EXPECT_EQ(parse_begin("2027-03-28T14:00-05:00", noon), noon + 31h);
}

TEST_F(Begin, OneThatIsPastOrNoTimeIsRefused) {
  EXPECT_THAT(refusal([] { return parse_begin("2027-03-27T12:59", noon); }), HasSubstr("is past"));
  for (const char* text : {"25:00", "2028-02-30", "2h", "tomorrow", ""}) {
    EXPECT_THAT(refusal([&] { return parse_begin(text, noon); }), HasSubstr("is not a time"))
        << text;
  }
}

}  // namespace
}  // namespace muster::jobclient
