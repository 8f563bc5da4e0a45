/// The sizes past which a job or a report is refused. docs/jobs.md lists them for users.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace muster::limits {

/// Linux refuses a longer argument or environment entry (MAX_ARG_STRLEN, less the NUL).
inline constexpr std::size_t argument_bytes = (128 << 10) - 1;
inline constexpr std::size_t command_and_env_bytes = 2 << 20;
inline constexpr std::size_t stdin_bytes = 4 << 20;
inline constexpr std::size_t script_bytes = 4 << 20;
inline constexpr std::size_t input_piece_bytes = 64 << 10;
inline constexpr std::size_t notes_bytes = 32 << 10;

/// An item's text, or one of its values. Leaves room for a variable's name in front.
inline constexpr std::size_t item_bytes = argument_bytes - 63;
inline constexpr std::size_t item_and_values_bytes = 1 << 20;

/// The largest task number, and so the most tasks in a job: JSON readers count exactly up to here.
inline constexpr std::uint64_t task_number = (std::uint64_t{1} << 53) - 1;
inline constexpr std::size_t ranges = 100'000;

/// Of a job, tasktracker, resource, label or counter; also a label's value and a submit key.
inline constexpr std::size_t name_bytes = 255;
inline constexpr std::size_t resources_and_labels = 100;
inline constexpr std::uint32_t cpus = 1'000'000;
inline constexpr std::uint64_t resource_amount = std::uint64_t{1} << 53;
inline constexpr std::uint32_t retries = 1000;  ///< Also reruns after a loss, and requeues.
inline constexpr std::uint32_t nodes = 512;
inline constexpr std::size_t named_trackers = 1000;  ///< Of --on, and of --not-on.
inline constexpr double smallest_share = 0.001;
inline constexpr std::chrono::days duration{3650};

inline constexpr std::size_t shipped_files = 10'000;  ///< For all of a job's tasks, or for one.
inline constexpr std::size_t path_bytes = 1024;       ///< Of a shipped or collected file's name.
inline constexpr std::size_t collect_globs = 100;
inline constexpr std::size_t declared_paths = 1000;  ///< Of --creates, and of --needs.
inline constexpr std::size_t maps = 100'000;
inline constexpr std::uint32_t reducers = 10'000;

inline constexpr std::size_t workflow_jobs = 200'000;
inline constexpr std::size_t dependencies = 200'000;

/// Of one add to an open job, which is one transaction.
inline constexpr std::uint64_t added_items = 1'000'000;
inline constexpr std::uint64_t added_bytes = 256 << 20;

inline constexpr std::size_t status_bytes = 1024;
inline constexpr std::size_t counters_of_attempt = 120;
inline constexpr std::size_t counters_of_job = 1000;

}  // namespace muster::limits
