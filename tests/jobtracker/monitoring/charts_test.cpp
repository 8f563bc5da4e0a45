#include "jobtracker/monitoring/charts.h"

#include <gtest/gtest.h>

#include "jobtracker/monitoring/even_sample.h"
#include "tests/jobtracker/monitoring/made_up_job.h"

namespace muster::jobtracker {
namespace {

using namespace std::chrono_literals;

TEST(TaskMap, BucketsBearTheNumbersThatUsersSee) {
  TaskMap map(TaskNumbering({.ranges = {{10, 100, 10}}}), 3);
  map.mark(3, 9, State::pending);
  ASSERT_EQ(map.buckets().size(), 3U);
  EXPECT_EQ(map.buckets()[0].tasks, (TaskCounts{.total = 4, .pending = 1, .succeeded = 3}));
  EXPECT_EQ(map.buckets()[1].first, 50U);
  EXPECT_EQ(map.buckets()[1].last, 80U);
  EXPECT_EQ(map.buckets()[2].tasks, (TaskCounts{.total = 2, .pending = 1, .succeeded = 1}));
}

TEST(Histogram, EveryDurationFallsInExactlyOneBin) {
  for (const std::vector<Duration>& durations : std::vector<std::vector<Duration>>{
           {0us}, {5s, 5s, 5s}, {0us, 1us, 2us}, {0us, 0us, 1h}, {1s, 2s, 3s}, {1ms, 1s, 900h}}) {
    const DurationHistogram histogram = histogram_of(durations);
    Duration reached = durations.front();
    std::uint64_t tasks = 0;
    for (const DurationBin& bin : histogram.bins) {
      EXPECT_EQ(bin.from, reached);
      EXPECT_LT(bin.from, bin.to);
      reached = bin.to;
      tasks += bin.tasks;
    }
    EXPECT_EQ(tasks, durations.size());
  }
}

TEST(Histogram, BinsGrowByAFactorIfDurationsLieFarApart) {
  std::vector<Duration> durations;
  for (int seconds = 200; seconds > 100; --seconds) durations.emplace_back(seconds * 1s);
  const DurationHistogram even = histogram_of(durations);
  EXPECT_FALSE(even.logarithmic);
  EXPECT_EQ(even.bins.size(), 24U);
  EXPECT_EQ(even.median, 150s);
  EXPECT_EQ(even.percentile_95, 195s);

  durations.emplace_back(1ms);
  const DurationHistogram wide = histogram_of(durations);
  EXPECT_TRUE(wide.logarithmic);
  EXPECT_LT(wide.bins.front().to, 2ms);
}

void add(FailureGroups& groups, TaskNumber task, const AttemptResult& result) {
  groups.add(task, result, cause_of(result, {}));
}

FailureCause cause_for(const std::string& stderr_text, const Item& item = {}) {
  return cause_of({.state = AttemptState::failed, .exit_code = 1, .stderr_tail = stderr_text},
                  item);
}

TEST(FailureCause, IsTheLineThatSaysWhatWentWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nKeyError: 'a'\n",
       "KeyError: 'a'"},
      {"Error in f(x) : no such column\nCalls: g -> f\nExecution halted\n",
       "Error in f(x) : no such column"},
      {"java.io.IOException: closed\n\tat A.b(A.java:1)\n\tat A.c(A.java:2)\n",
       "java.io.IOException: closed"},
      {"10%\r90%\r\033[31mgiving up\033[0m\r\n\n", "giving up"},
      {"  indented alone\n", "indented alone"},
      {"cut \033[", "cut"},
      {"", ""}};
  for (const auto& [text, message] : cases) EXPECT_EQ(cause_for(text).message, message);
}

TEST(FailureCause, IgnoresWhatDiffersFromTaskToTaskAndNothingElse) {
  EXPECT_EQ(cause_for("gzip: a.txt: No such file").id, cause_for("gzip: b/c: No such file").id);
  EXPECT_EQ(cause_for("ValueError: bad sample apple.", {"apple"}).id,
            cause_for("ValueError: bad sample pear.", {"{}", {"pear"}}).id);
  EXPECT_EQ(cause_for("no such file", {"no"}).id, cause_for("no such file", {"yes"}).id);
  EXPECT_NE(cause_for("  File \"a\"\nsocket.timeout: late").id,
            cause_for("  File \"a\"\nurllib3.Timeout: late").id);
  EXPECT_NE(cause_for("a.KeyError: 'x'").id, cause_for("a.ValueError: 'x'").id);
  EXPECT_NE(cause_for("RuntimeError: out of memory").id, cause_for("RuntimeError: bad shape").id);
}

TEST(FailureCause, OfATaskThatWasStoppedIsNotItsLastLine) {
  const auto stopped_after = [](const char* line) {
    return cause_of({.signal = "SIGTERM", .stderr_tail = line}, {});
  };
  EXPECT_EQ(stopped_after("reading").id, stopped_after("training").id);
}

TEST(FailureGroups, ErrorsThatDifferOnlyInNamesAndNumbersAreOneCause) {
  FailureGroups groups;
  add(groups, 1, {.signal = "SIGSEGV"});
  add(groups, 2, {.error = "cannot open 'my file' in /data/a after 3 tries"});
  add(groups, 3, {.error = "cannot open 'b' in /data/b after 12 tries"});
  add(groups, 4, {.error = "cannot write 'b"});
  JobOverview overview;
  groups.move_into(overview);
  ASSERT_EQ(overview.failures.size(), 3U);
  EXPECT_EQ(overview.failures[0].tasks, 2U);
  EXPECT_EQ(overview.failures[0].error, "cannot open 'my file' in /data/a after 3 tries");
  EXPECT_EQ(overview.failures[1].signal, "SIGSEGV");
  EXPECT_EQ(overview.failures[2].example, 4U);
}

TEST(FailureGroups, OnlyTheLargestAreKept) {
  FailureGroups groups;
  for (int code = 1; code <= 50; ++code) add(groups, code, {.exit_code = code});
  add(groups, 51, {.exit_code = 50});
  JobOverview overview;
  groups.move_into(overview);
  EXPECT_EQ(overview.failures_examined, 51U);
  ASSERT_EQ(overview.failures.size(), 20U);
  EXPECT_EQ(overview.failures[0].exit_code, 50);
}

TEST(Timeline, CountsTheAttemptsThatItHasNoRowFor) {
  Timeline timeline;
  for (TaskIndex index = 0; index < 130; ++index) {
    TaskRecord task = made_up_task(JobId{1}, index, State::succeeded);
    task.attempts[0].tracker = std::to_string(index);
    timeline.add(index + 1, task, made_up_start);
  }
  JobOverview overview;
  timeline.move_into(overview);
  EXPECT_EQ(overview.timeline.size(), 100U);
  EXPECT_EQ(overview.attempts_left_out, 30U);
}

TEST(EvenSample, DoesNotFallInStepWithAPatternInTheTasks) {
  const EvenSample sample(1'000'000, 2000);
  for (const std::uint64_t period : {2, 3, 4, 8, 10}) {
    double hits = 0;
    for (std::uint64_t nth = 0; nth < 2000; ++nth) hits += sample.place(nth) % period == 0 ? 1 : 0;
    EXPECT_NEAR(hits / 2000, 1.0 / static_cast<double>(period), 0.04) << period;
  }
}

}  // namespace
}  // namespace muster::jobtracker
