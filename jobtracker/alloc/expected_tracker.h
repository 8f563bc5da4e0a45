/// Which tasks wait for room, and how many of a queue's allocations they would fill. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "common/job/resource_ledger.h"
#include "jobtracker/base/shape.h"
#include "jobtracker/records/cluster_record.h"

namespace muster::jobtracker {

/// Each tasktracker of a queue has this label, with the queue's id.
inline constexpr const char* queue_label = "alloc";

/// What a queue's arguments request from the manager. A field is empty if they leave it open.
struct Grant {
  std::optional<std::uint64_t> cpus;
  std::optional<std::uint64_t> memory;
  std::optional<std::uint64_t> gpus;
  std::optional<Duration> time_limit;
};

/// What a queue's next tasktracker is expected to offer. An unknown amount is assumed to be enough,
/// until the first tasktracker has joined.
class ExpectedTracker {
 public:
  /// `time_left` and `sharing` are what the queue's latest tasktracker had when it joined.
  ExpectedTracker(const QueueRecord& queue, const Grant& grant,
                  std::optional<Duration> time_left = {}, std::optional<Sharing> sharing = {});

  /// How many tasks of this shape the tasktracker would run at once.
  std::uint64_t slots(const Shape& shape) const;
  /// Why it could run none; empty if it could.
  std::string objection(const Shape& shape) const;

  /// How many allocations the backlog's suitable tasks would fill.
  std::size_t allocations_for(const Backlog& backlog) const;
  /// Removes from the backlog the tasks that so many allocations would start.
  void serve(Backlog& backlog, std::size_t allocations) const;

 private:
  /// What a task needs of the resources whose amounts are known.
  Resources known_need(const Shape& shape) const;

  Grant grant_;
  ResourceLedger capacity_;
  std::map<std::string, std::string> labels_;
  Duration longest_task_;
  std::optional<Sharing> sharing_;
};

}  // namespace muster::jobtracker
