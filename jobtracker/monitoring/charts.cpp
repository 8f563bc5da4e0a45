#include "jobtracker/monitoring/charts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "jobtracker/listings/views.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t most_timeline_rows = 100;
constexpr std::size_t most_timeline_attempts = 5000;
constexpr std::size_t most_failure_groups = 20;
constexpr std::size_t most_bins = 24;
/// If the longest duration is this many times the shortest, equal bins would hide the short ones.
constexpr double spread_for_logarithmic_bins = 50;

}  // namespace

TaskMap::TaskMap(const TaskNumbering& numbering, std::uint64_t most_buckets)
    : width_((numbering.size() + most_buckets - 1) / most_buckets),
      totals_{.total = numbering.size(), .succeeded = numbering.size()} {
  for (TaskIndex begin = 0; begin < numbering.size(); begin += width_) {
    const std::uint64_t size = std::min(width_, numbering.size() - begin);
    buckets_.push_back({.first = numbering.number(begin),
                        .last = numbering.number(begin + size - 1),
                        .tasks = {.total = size, .succeeded = size}});
  }
}

void TaskMap::mark(TaskIndex begin, TaskIndex end, State state) {
  while (begin < end) {
    const std::uint64_t bucket = begin / width_;
    const TaskIndex stop = std::min(end, (bucket + 1) * width_);
    const std::uint64_t count = std::min(stop - begin, buckets_.at(bucket).tasks.succeeded);
    for (TaskCounts* counts : {&buckets_.at(bucket).tasks, &totals_}) {
      counts->succeeded -= count;
      count_of(*counts, state) += count;
    }
    begin = stop;
  }
}

void Timeline::add(TaskNumber number, const TaskRecord& task, Timestamp now) {
  std::uint32_t nth = 0;
  for (const AttemptRecord& attempt : task.attempts) {
    if (!attempt.started) continue;
    ++nth;
    if (attempts_ == most_timeline_attempts ||
        (rows_.size() == most_timeline_rows && !rows_.contains(attempt.tracker))) {
      ++left_out_;
      continue;
    }
    ++attempts_;
    rows_[attempt.tracker].push_back({.task = number,
                                      .attempt = nth,
                                      .state = attempt.result.state,
                                      .started = *attempt.started,
                                      .elapsed = elapsed_of(attempt, now)});
  }
}

void Timeline::move_into(JobOverview& overview) {
  for (auto& [tracker, attempts] : rows_) {
    std::ranges::stable_sort(attempts, {}, &TimelineAttempt::started);
    overview.timeline.push_back({tracker, std::move(attempts)});
  }
  overview.attempts_left_out = left_out_;
}

DurationHistogram histogram_of(std::vector<Duration> durations) {
  if (durations.empty()) return {};
  std::ranges::sort(durations);
  const auto percentile = [&](std::size_t percent) {
    return durations[(durations.size() * percent + 99) / 100 - 1];
  };
  DurationHistogram histogram{
      .tasks = durations.size(),
      .shortest = durations.front(),
      .median = percentile(50),
      .percentile_95 = percentile(95),
      .longest = durations.back(),
      .mean = std::reduce(durations.begin(), durations.end(), Duration{}) / std::ssize(durations)};

  const Duration end = histogram.longest + Duration{1};
  const auto low = static_cast<double>(std::max(histogram.shortest, Duration{1}).count());
  const auto high = static_cast<double>(end.count());
  histogram.logarithmic = high / low >= spread_for_logarithmic_bins;
  const std::size_t bins = std::min(most_bins, durations.size());
  Duration from = histogram.shortest;
  for (std::size_t bin = 1; bin <= bins; ++bin) {
    const double part = static_cast<double>(bin) / static_cast<double>(bins);
    const double border =
        histogram.logarithmic ? low * std::pow(high / low, part) : std::lerp(low, high, part);
    const Duration to = bin == bins ? end : Duration{std::llround(border)};
    if (to <= from) continue;
    const auto tasks =
        std::ranges::lower_bound(durations, to) - std::ranges::lower_bound(durations, from);
    histogram.bins.push_back({from, to, static_cast<std::uint64_t>(tasks)});
    from = to;
  }
  return histogram;
}

void FailureGroups::add(TaskNumber number, const AttemptResult& result, const FailureCause& cause) {
  FailureGroup& group = groups_[cause.id];
  if (group.tasks == 0) {
    group = {.exit_code = result.exit_code,
             .signal = result.signal,
             .error = result.error,
             .example = number,
             .message = cause.message,
             .cause = cause.id};
  }
  ++group.tasks;
}

void FailureGroups::move_into(JobOverview& overview) {
  std::vector<FailureGroup>& groups = overview.failures;
  for (auto& [cause, group] : groups_) {
    overview.failures_examined += group.tasks;
    groups.push_back(std::move(group));
  }
  std::ranges::sort(groups, [](const FailureGroup& one, const FailureGroup& other) {
    return std::tie(other.tasks, one.example) < std::tie(one.tasks, other.example);
  });
  groups.resize(std::min(groups.size(), most_failure_groups));
}

}  // namespace muster::jobtracker
