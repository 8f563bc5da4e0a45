#include "jobclient/input/ranges.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "common/command/placeholders.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobclient/input/sources/source_file.h"

namespace muster::jobclient {
namespace {

std::uint64_t parse_index(std::string_view digits, std::string_view range) {
  digits = trim(digits);
  std::uint64_t index = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index);
  if (error == std::errc::invalid_argument || stop != digits.data() + digits.size()) {
    throw UsageError(fmt::format(
        "{} is not a range; write 1-100, 0-99:5 or 1,4,9-12{}", quote(range),
        range.find('%') == std::string_view::npos ? "" : ", and --max-running N for %N"));
  }
  if (error != std::errc{} || index > limits::task_number) {
    throw UsageError(fmt::format("{} is too large; the largest index is {}", quote(digits),
                                 limits::task_number));
  }
  return index;
}

TaskRange parse_range(std::string_view text) {
  const auto colon = text.find(':');
  const auto bounds = text.substr(0, colon);
  const auto dash = bounds.find('-');
  TaskRange range;
  range.first = range.last = parse_index(bounds.substr(0, dash), text);
  if (dash != std::string_view::npos) range.last = parse_index(bounds.substr(dash + 1), text);
  if (colon != std::string_view::npos) {
    if (dash == std::string_view::npos) {
      throw UsageError(fmt::format("{} has a step but no end; write FIRST-LAST:STEP", quote(text)));
    }
    range.step = parse_index(text.substr(colon + 1), text);
  }
  if (range.step == 0) {
    throw UsageError(fmt::format("the step of {} is 0; it must be at least 1", quote(text)));
  }
  if (range.first > range.last) {
    throw UsageError(fmt::format("the range {} runs backwards; write {}-{}", quote(text),
                                 range.last, range.first));
  }
  range.last -= (range.last - range.first) % range.step;
  return range;
}

/// As in bash's {08..10}: if one end has a zero in front, all are as wide as the wider end.
std::uint32_t padded_width(std::string_view range) {
  std::size_t width = 0;
  bool padded = false;
  for_each_piece(range.substr(0, range.find(':')), '-', [&](std::string_view bound) {
    bound = trim(bound);
    width = std::max(width, bound.size());
    padded |= bound.size() > 1 && bound.starts_with('0');
  });
  return padded ? static_cast<std::uint32_t>(width) : 0;
}

}  // namespace

ArraySpec parse_ranges(std::string_view text) {
  ArraySpec array;
  std::vector<TaskRange>& ranges = array.ranges;
  std::size_t narrowest = std::string_view::npos;
  for_each_piece(text, ',', [&](std::string_view piece) {
    const TaskNumber first = ranges.emplace_back(parse_range(piece)).first;
    const std::uint32_t width = padded_width(piece);
    array.digits = std::max(array.digits, width);
    narrowest = std::min(narrowest, index_text(first, width).size());
  });
  if (narrowest < array.digits) {
    throw UsageError(fmt::format("some parts of {} have zeros in front; write all with {} digits",
                                 quote(text), array.digits));
  }
  std::ranges::sort(ranges, {}, &TaskRange::first);
  const auto overlap = std::ranges::adjacent_find(
      ranges, [](const TaskRange& one, const TaskRange& next) { return next.first <= one.last; });
  if (overlap != ranges.end()) {
    throw UsageError(fmt::format("{} overlaps itself: {} lies within {}-{}", quote(text),
                                 overlap[1].first, overlap->first, overlap->last));
  }
  return array;
}

Items indices_as_items(ArraySpec& array) {
  std::uint64_t count = 0;
  for (const TaskRange& range : array.ranges) count += (range.last - range.first) / range.step + 1;
  if (count > most_items) {
    throw UsageError(fmt::format(
        "with --batch or a file for each task, --array can have {} indices; split the job",
        most_items));
  }
  return {
      .count = count,
      .for_each = [indices = std::exchange(array, {.items = count})](const Items::Visit& visit) {
        for (const TaskRange& range : indices.ranges) {
          for (auto index = range.first; index <= range.last; index += range.step) {
            visit({index_text(index, indices.digits)});
          }
        }
      }};
}

}  // namespace muster::jobclient
