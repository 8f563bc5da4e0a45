#include "jobtracker/alloc/expected_tracker.h"

#include <algorithm>
#include <cmath>

#include "common/job/needs.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::jobtracker {
namespace {

/// Of an allocation's time, a tenth but at most this much may pass before its first task starts.
constexpr Duration time_to_join = std::chrono::seconds{30};

/// How many of the waiting tasks one tasktracker serves. The nodes of a task are never the same
/// one.
double served_by_one(const WaitingTasks& waiting, std::uint64_t slots) {
  const auto& [shape, count] = waiting;
  const auto all = static_cast<double>(slots);
  return shape.nodes > 1 ? std::min(all, std::max(count / shape.nodes, 1.0)) : all;
}

}  // namespace

ExpectedTracker::ExpectedTracker(const QueueRecord& queue, const Grant& grant,
                                 std::optional<Duration> time_left, std::optional<Sharing> sharing)
    : grant_(grant),
      labels_(queue.spec.labels),
      longest_task_(*queue.spec.time_limit - std::min(*queue.spec.time_limit / 10, time_to_join)),
      sharing_(std::move(sharing)) {
  labels_[queue_label] = std::to_string(queue.id);
  if (time_left) longest_task_ = std::min(longest_task_, *time_left);
  if (const auto& offer = queue.offer) grant_ = {offer->cpus, offer->memory, /*gpus=*/0};
  Resources capacity{static_cast<std::uint32_t>(grant_.cpus.value_or(1)), grant_.memory.value_or(0),
                     queue.offer ? queue.offer->named : queue.spec.resources};
  capacity.named.try_emplace("gpu", grant_.gpus.value_or(0));
  capacity_ = ResourceLedger(capacity);
}

Resources ExpectedTracker::known_need(const Shape& shape) const {
  Resources need = shape.need_on(capacity_.available());
  need.cpus = std::max(need.cpus, shape.need.cpus);
  if (!grant_.cpus) need.cpus = 1;
  if (!grant_.memory) need.memory = 0;
  if (!grant_.gpus) set_amount(need, "gpu", 0);
  return need;
}

std::string ExpectedTracker::objection(const Shape& shape) const {
  if (sharing_ && !isolation_of(shape.owner, *sharing_)) {
    if (!sharing_->only_user.empty() && sharing_->only_user != shape.owner.name)
      return "its tasktrackers serve only " + sharing_->only_user;
    return fmt::format("its tasktrackers cannot confine the tasks of {}{}", shape.owner.name,
                       sharing_->obstacle.empty() ? "" : ", since " + sharing_->obstacle);
  }
  if (sharing_ && !shape.sees_folders_on(*sharing_)) {
    return "its tasktrackers do not share the job's folder";
  }
  if (sharing_ && !shape.has_network_on(*sharing_)) {
    return "its tasktrackers do not share the network, which --nodes needs";
  }
  if (!shape.on.empty()) return "the job names its tasktrackers";
  for (const auto& [key, value] : shape.labels) {
    if (labels_.contains(key) && labels_.at(key) == value) continue;
    return "its tasktrackers lack the label " + quote(fmt::format("{}={}", key, value));
  }
  if (shape.time_needed() > longest_task_) {
    return "its allocations have time for tasks of up to " + format_duration(longest_task_);
  }
  const Resources need = known_need(shape);
  const auto [kind, needed, offered, name] = capacity_.shortage(need);
  if (kind == Shortage::none) return {};
  if (kind == Shortage::memory) return "of memory, its tasktrackers have " + format_size(offered);
  return fmt::format("of {}, its tasktrackers have {}",
                     kind >= Shortage::named ? quote(*name) : "CPUs", offered);
}

std::uint64_t ExpectedTracker::slots(const Shape& shape) const {
  return objection(shape).empty() ? capacity_.slots(known_need(shape)) : 0;
}

std::size_t ExpectedTracker::allocations_for(const Backlog& backlog) const {
  constexpr double rounding_error = 1e-9;
  constexpr double plenty = 1e9;
  double filled = 0;
  for (const WaitingTasks& waiting : backlog) {
    const double each = served_by_one(waiting, slots(waiting.shape));
    if (each > 0) filled += waiting.count / each;
  }
  return static_cast<std::size_t>(std::ceil(std::clamp(filled - rounding_error, 0.0, plenty)));
}

void ExpectedTracker::serve(Backlog& backlog, std::size_t allocations) const {
  auto room = static_cast<double>(allocations);
  for (auto& [shape, count] : backlog) {
    if (room <= 0) break;
    const auto each = served_by_one({shape, count}, slots(shape));
    if (each == 0) continue;
    const double taken = std::min(count, room * each);
    count -= taken;
    room -= taken / each;
  }
}

}  // namespace muster::jobtracker
