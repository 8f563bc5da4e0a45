/// A set of a job's tasks, kept as intervals, so that a hundred million in a row cost as much as
/// one. Most sets are a single interval, and those allocate nothing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace muster::jobtracker {

/// A task's place in its job, from 0. TaskNumbering turns it into the number that users see.
using TaskIndex = std::uint64_t;

class IndexSet {
 public:
  /// From `begin` up to, but not including, `end`; so with all intervals here.
  struct Interval {
    TaskIndex begin = 0;
    TaskIndex end = 0;

    bool operator==(const Interval&) const = default;
  };

  IndexSet() = default;
  IndexSet(TaskIndex begin, TaskIndex end) { insert(begin, end); }
  IndexSet(const IndexSet& other);
  IndexSet(IndexSet&& other) noexcept { *this = std::move(other); }
  IndexSet& operator=(const IndexSet& other) { return *this = IndexSet(other); }
  /// Leaves `other` empty.
  IndexSet& operator=(IndexSet&& other) noexcept;

  bool empty() const { return size_ == 0; }
  std::uint64_t size() const { return size_; }
  bool contains(TaskIndex index) const { return first_from(index) == index; }
  std::optional<TaskIndex> first_from(TaskIndex index) const;
  std::optional<TaskIndex> last_before(TaskIndex end) const;
  /// What lies from `index` on of the first interval that ends after it.
  std::optional<Interval> interval_from(TaskIndex index) const;

  void insert(TaskIndex begin, TaskIndex end);
  void insert(TaskIndex index) { insert(index, index + 1); }
  void insert(const IndexSet& other);
  void erase(TaskIndex begin, TaskIndex end);
  void erase(TaskIndex index) { erase(index, index + 1); }
  void erase(const IndexSet& other);

  /// Costs in proportion to this set and the result, however large `other` is.
  IndexSet intersection(const IndexSet& other) const;

  /// In order. No two touch.
  std::vector<Interval> intervals() const;
  std::size_t interval_count() const;

  /// For storage: gap, length, gap, length, ...
  std::vector<std::uint64_t> runs() const;
  static IndexSet from_runs(const std::vector<std::uint64_t>& runs);

  bool operator==(const IndexSet& other) const { return intervals() == other.intervals(); }

 private:
  using EndsByBegin = std::map<TaskIndex, TaskIndex>;

  Interval only() const { return {first_, first_ + size_}; }
  /// These two go from one form to the other, before and after a change that may need the map.
  EndsByBegin& unfold();
  void fold_if_single();

  std::uint64_t size_ = 0;
  TaskIndex first_ = 0;                   ///< Where its only interval begins...
  std::unique_ptr<EndsByBegin> several_;  ///< ...unless it has more.
};

}  // namespace muster::jobtracker
