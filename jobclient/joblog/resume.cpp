#include "jobclient/joblog/resume.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "common/command/placeholders.h"
#include "common/protocol/limits.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

template <class Value>
void sort_unique(std::vector<Value>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Single numbers join the range before them where they can, so every second task is one range.
void append_range(std::vector<TaskRange>& ranges, const TaskRange& next) {
  if (!ranges.empty() && next.first == next.last) {
    TaskRange& last = ranges.back();
    if (last.first == last.last) last.step = next.first - last.last;
    if (last.last + last.step == next.first) {
      last.last = next.first;
      return;
    }
  }
  ranges.push_back(next);
}

/// `done` ascends, and each of its numbers is in one of the `ranges`.
std::vector<TaskRange> ranges_without(const std::vector<TaskRange>& ranges,
                                      const std::vector<TaskNumber>& done) {
  std::vector<TaskRange> left;
  auto next = done.begin();
  for (TaskRange rest : ranges) {
    for (; next != done.end() && *next <= rest.last; ++next) {
      if (*next > rest.first) append_range(left, {rest.first, *next - rest.step, rest.step});
      rest.first = *next + rest.step;
    }
    if (rest.first <= rest.last) append_range(left, rest);
  }
  return left;
}

Items items_without(const Items& items, std::vector<TaskNumber> numbers) {
  const auto done = std::make_shared<const std::vector<TaskNumber>>(std::move(numbers));
  Items left = items;
  left.count -= done->size();
  left.for_each = [all = items.for_each, done](const Items::Visit& visit) {
    TaskNumber task = 0;
    all([&](Item item) {
      if (!std::ranges::binary_search(*done, ++task)) visit(std::move(item));
    });
  };
  return left;
}

/// How a job waits for its grandparent, given how each of the two waits for its parent.
DependencyKind kind_through(DependencyKind child, DependencyKind parent) {
  if (child == parent) return child;
  const bool any = child == DependencyKind::after_any || parent == DependencyKind::after_any;
  return any ? DependencyKind::after_any : DependencyKind::after;
}

/// Replaces each dependency on one of the `done` jobs by that job's own.
std::vector<Dependency> without_done_jobs(std::vector<Dependency> wanted,
                                          const std::map<std::string, const JobSpec*>& done) {
  std::vector<Dependency> left;
  std::set<std::pair<std::string, DependencyKind>> seen;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Dependency dependency = wanted[i];
    const bool is_new = seen.emplace(dependency.name, dependency.kind).second;
    if (!is_new && !dependency.lines) continue;
    const auto parent = done.find(dependency.name);
    if (parent == done.end()) {
      left.push_back(dependency);
      continue;
    }
    for (const Dependency& above : parent->second->dependencies) {
      wanted.push_back({.kind = kind_through(dependency.kind, above.kind), .name = above.name});
    }
  }
  return left;
}

}  // namespace

Successes::Successes(std::vector<LogRow> rows) {
  std::ranges::reverse(rows);
  std::ranges::stable_sort(rows, {}, &LogRow::key);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_last = i == 0 || rows[i - 1].key != rows[i].key;
    if (is_last && rows[i].state != State::succeeded) failed_last_.push_back(rows[i].key);
  }
  const auto key_and_task = [](const LogRow& row) { return Success{row.key, row.task}; };
  std::ranges::stable_sort(rows, {}, key_and_task);
  rows.erase(std::ranges::unique(rows, {}, key_and_task).begin(), rows.end());
  for (const LogRow& row : rows) {
    if (row.state == State::succeeded) successes_.push_back(key_and_task(row));
  }
  numbers_.reserve(successes_.size());
  for (const auto& [key, task] : successes_) numbers_.push_back(task);
  sort_unique(numbers_);
}

/// A success counts for one item. Of equal items, it goes to the one that has its number. An
/// item with no equal is judged by its last row, whatever number that has.
std::vector<TaskNumber> Successes::done_items(const LoggedJob& job, const Items& items) const {
  std::vector<TaskNumber> done;
  std::vector<Success> moved;
  std::unordered_map<TaskKey, std::size_t> used;
  std::unordered_map<TaskKey, std::vector<TaskNumber>> failed;
  const auto count = [this](TaskKey key) {
    return std::ranges::equal_range(successes_, key, {}, &Success::first).size();
  };
  TaskNumber task = 0;
  items.for_each([&](const Item& item) {
    ++task;
    const Success success{job.key(task, item), task};
    if (std::ranges::binary_search(failed_last_, success.first))
      failed[success.first].push_back(task);
    if (std::ranges::binary_search(successes_, success)) {
      done.push_back(task);
      ++used[success.first];
    } else if (count(success.first) > 0) {
      moved.push_back(success);
    }
  });
  for (const auto& [key, number] : moved) {
    if (used[key]++ < count(key)) done.push_back(number);
  }
  std::set<TaskNumber> undone;
  for (const auto& [key, tasks] : failed) {
    if (tasks.size() == 1) undone.insert(tasks.front());
  }
  std::erase_if(done, [&undone](TaskNumber number) { return undone.contains(number); });
  std::ranges::sort(done);
  return done;
}

/// It walks the log and not the ranges, which may be far longer.
std::vector<TaskNumber> Successes::done_indices(const LoggedJob& job,
                                                const std::vector<TaskRange>& ranges) const {
  std::vector<TaskNumber> done;
  for (const TaskRange& range : ranges) {
    for (auto task = std::ranges::lower_bound(numbers_, range.first);
         task != numbers_.end() && *task <= range.last; ++task) {
      if ((*task - range.first) % range.step != 0) continue;
      const Item item{is_array(job.array) ? index_text(*task, job.array.digits) : ""};
      if (std::ranges::binary_search(successes_, Success{job.key(*task, item), *task})) {
        done.push_back(*task);
      }
    }
  }
  return done;
}

Successes::Resumed Successes::leave_out(const LoggedJob& job, JobDraft& draft) const {
  if (successes_.empty()) return {};
  ArraySpec& array = draft.job.spec.array;
  const bool has_items = draft.items.count > 0;
  if (is_array(array) && array.ranges.empty() && !has_items) return {};
  std::vector<TaskRange> ranges = array.ranges;
  if (ranges.empty()) ranges.push_back({.last = has_items ? draft.items.count : 1});
  std::vector<TaskNumber> done =
      has_items ? done_items(job, draft.items) : done_indices(job, ranges);
  ranges = ranges_without(ranges, done);
  const Resumed resumed{.left_out = done.size(), .all = ranges.empty()};
  if (done.empty() || resumed.all) return resumed;
  if (ranges.size() > limits::ranges) {
    throw UsageError(fmt::format(
        "--resume: the tasks that are left lie in {} separate ranges, and a job can have {}; "
        "resume with the first part of the items, and then with all",
        ranges.size(), limits::ranges));
  }
  array.ranges = std::move(ranges);
  if (has_items) {
    draft.items = items_without(draft.items, std::move(done));
    array.items = draft.items.count;
  }
  return resumed;
}

bool log_decides(const JobSpec& job, const std::vector<JobDraft>& jobs) {
  const auto reads_its_lines = [&job](const JobDraft& other) {
    return &other.job.spec != &job &&
           std::ranges::any_of(other.job.spec.dependencies, [&job](const Dependency& dependency) {
             return dependency.lines && dependency.name == job.name;
           });
  };
  return job.program.creates.empty() && !job.program.force &&
         std::ranges::none_of(jobs, reads_its_lines);
}

void drop_done_jobs(std::vector<JobDraft>& jobs, const std::vector<Successes::Resumed>& resumed) {
  std::map<std::string, std::size_t> places;
  // The name after a lone job's --after is that of an older job, even if it is also its own.
  for (std::size_t i = 0; jobs.size() > 1 && i < jobs.size(); ++i)
    places[jobs[i].job.spec.name] = i;
  std::map<std::string, const JobSpec*> done;
  for (const auto& [name, place] : places) {
    if (resumed[place].all) done[name] = &jobs[place].job.spec;
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (resumed[i].all) continue;
    JobSpec& spec = jobs[i].job.spec;
    for (Dependency& dependency : without_done_jobs(std::exchange(spec.dependencies, {}), done)) {
      bool still_paired = resumed[i].left_out == 0;
      if (const auto parent = places.find(dependency.name); parent != places.end()) {
        still_paired =
            resumed[i].left_out == resumed[parent->second].left_out &&
            (still_paired || spec.array.ranges == jobs[parent->second].job.spec.array.ranges);
      }
      if (dependency.kind == DependencyKind::after_each && !still_paired) {
        dependency.kind = DependencyKind::after;
      }
      spec.dependencies.push_back(std::move(dependency));
    }
  }
  std::vector<JobDraft> left;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!resumed[i].all) left.push_back(std::move(jobs[i]));
  }
  jobs = std::move(left);
}

}  // namespace muster::jobclient
