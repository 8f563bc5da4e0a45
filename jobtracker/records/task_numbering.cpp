#include "jobtracker/records/task_numbering.h"

#include <algorithm>
#include <iterator>

namespace muster::jobtracker {

TaskNumbering::TaskNumbering(const ArraySpec& array) {
  const auto append = [this](TaskRange range) {
    const std::uint64_t steps = (range.last - range.first) / range.step;
    range.last = range.first + steps * range.step;
    stretches_.push_back({size_, range});
    size_ += steps + 1;
  };
  // With both ranges and items, the ranges number the items.
  if (array.items > 0 && array.ranges.empty()) append({.last = array.items + array.reducers});
  if (array.ranges.empty() && !array.has_items()) append({.last = 1});
  for (const TaskRange& range : array.ranges) append(range);
}

TaskNumber TaskNumbering::number(TaskIndex index) const {
  const Stretch& stretch =
      *std::prev(std::ranges::upper_bound(stretches_, index, {}, &Stretch::begin));
  return stretch.range.first + (index - stretch.begin) * stretch.range.step;
}

TaskIndex TaskNumbering::index_from(TaskNumber number) const {
  const auto found = std::ranges::lower_bound(
      stretches_, number, {}, [](const Stretch& stretch) { return stretch.range.last; });
  if (found == stretches_.end()) return size_;
  if (number <= found->range.first) return found->begin;
  return found->begin + (number - found->range.first - 1) / found->range.step + 1;
}

std::optional<TaskIndex> TaskNumbering::index(TaskNumber number) const {
  const TaskIndex found = index_from(number);
  if (found == size_ || this->number(found) != number) return std::nullopt;
  return found;
}

std::vector<TaskRange> TaskNumbering::ranges(const IndexSet& tasks) const {
  std::vector<TaskRange> found;
  for (auto [begin, end] : tasks.intervals()) {
    for (auto next = std::ranges::upper_bound(stretches_, begin, {}, &Stretch::begin);
         begin < end;) {
      const TaskIndex stop = next == stretches_.end() ? end : std::min(end, next->begin);
      found.push_back({number(begin), number(stop - 1), std::prev(next)->range.step});
      begin = stop;
      if (begin < end) ++next;
    }
  }
  return found;
}

bool TaskNumbering::same_numbers(const TaskNumbering& other) const {
  if (size_ != other.size_) return false;
  // Between two neighbouring borders both are straight lines, which agree if their ends do.
  const auto agree = [&](TaskIndex index) { return number(index) == other.number(index); };
  const auto agree_at_border = [&](const Stretch& stretch) {
    return agree(stretch.begin) && agree((stretch.begin == 0 ? size_ : stretch.begin) - 1);
  };
  return std::ranges::all_of(stretches_, agree_at_border) &&
         std::ranges::all_of(other.stretches_, agree_at_border);
}

}  // namespace muster::jobtracker
