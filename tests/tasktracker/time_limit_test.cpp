#include "tasktracker/process/time_limit.h"

#include <gtest/gtest.h>

namespace muster::tasktracker {
namespace {

using namespace std::chrono_literals;

constexpr Instant task_start{100h};

TimeLimit started_limit(std::optional<Duration> length, const TaskSetup& task = {}) {
  TimeLimit limit{{.time_limit = length, .warning = TimeWarning{"SIGUSR1", 1min}}, task};
  limit.start(task_start);
  return limit;
}

TEST(TimeLimits, TheWarningComesOnceAndThenTheEnd) {
  TimeLimit limit = started_limit(1h);
  EXPECT_EQ(limit.due(), task_start + 59min);
  EXPECT_FALSE(limit.take_warning(task_start + 58min));
  EXPECT_TRUE(limit.take_warning(task_start + 59min));
  EXPECT_FALSE(limit.take_warning(task_start + 59min));
  EXPECT_EQ(limit.due(), task_start + 1h);
  EXPECT_TRUE(limit.take_end(task_start + 1h));
}

TEST(TimeLimits, TheTasktrackersOwnLimitWarnsTooButEndsNothing) {
  TimeLimit limit = started_limit({}, {.tracker_stops = (task_start + 10min).time_since_epoch()});
  EXPECT_TRUE(limit.take_warning(task_start + 9min));
  EXPECT_EQ(limit.due(), Instant::max());
}

TEST(TimeLimits, MoreTimeAfterTheWarningBringsAnother) {
  TimeLimit limit = started_limit(1h);
  ASSERT_TRUE(limit.take_warning(task_start + 59min));
  limit.change(2h, task_start + 59min);
  EXPECT_FALSE(limit.take_end(task_start + 1h));
  EXPECT_EQ(limit.due(), task_start + 119min);
  limit.change({}, task_start + 1h);
  EXPECT_EQ(limit.due(), Instant::max());
}

}  // namespace
}  // namespace muster::tasktracker
