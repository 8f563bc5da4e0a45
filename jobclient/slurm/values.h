/// Times and sizes as Slurm reads and writes them. A parser throws UsageError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <muster/common/ids.h>

namespace muster::slurm {

/// M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, rounded up to minutes. None for 0 and `UNLIMITED`.
std::optional<Duration> parse_time_limit(std::string_view text);

/// Which day a time of day without a date is on.
enum class Day : std::uint8_t { today, next };

/// `now+1hour`, `16:00`, `noon`, `tomorrow`, `2027-03-01T08:00` or `03/01/27`, in the local zone.
Timestamp parse_moment(std::string_view text, Timestamp now, Day day);

/// Bytes, of `500` (megabytes), `4G` or `512MB`.
std::uint64_t parse_memory(std::string_view text);

/// `1:05`, `2:01:05` or `3-02:01:05`, as squeue has it.
std::string short_duration(Duration duration);
/// `00:01:05` or `3-02:01:05`, as sacct and scontrol have it.
std::string long_duration(Duration duration);
/// `2027-03-01T08:00:00` in the local zone, or else `otherwise`.
std::string moment_text(std::optional<Timestamp> time, std::string_view otherwise);

/// What goes above a long listing.
std::string date_line();

std::uint64_t megabytes_of(std::uint64_t bytes);
/// `0`, `200M` or `4G`.
std::string memory_text(std::uint64_t bytes);

}  // namespace muster::slurm
