/// Identifiers and units of time. Each id is a type of its own, so that two cannot be mixed up;
/// on the wire each is a plain number, and 0 means "none".
#pragma once

#include <chrono>
#include <cstdint>

namespace muster {

/// Counts from 1 and is never issued twice by one store.
enum class JobId : std::uint64_t {};

/// Names one attempt across the cluster. Never issued twice by one store.
enum class LaunchId : std::uint64_t {};

/// One life of a tasktracker process, which picks it at random.
enum class SessionId : std::uint64_t {};

/// Picked at random when a store is made or restored. Ids mean nothing across stores.
enum class StoreId : std::uint64_t {};

/// The items of one array job.
enum class ItemListId : std::uint64_t {};

/// The number by which users know a task: its index in an `--array`, else its place from 1.
using TaskNumber = std::uint64_t;

/// The number inside an id.
template <class Id>
constexpr std::uint64_t raw(Id id) {
  return static_cast<std::uint64_t>(id);
}

using Duration = std::chrono::microseconds;

/// Wall-clock time, as people name it. No timeout rests on it.
using Timestamp = std::chrono::sys_time<Duration>;

}  // namespace muster
