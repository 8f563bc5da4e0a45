#include "jobclient/input/memory_option.h"

#include <string>

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

constexpr std::string_view size_digits = "0123456789.";
constexpr std::uint64_t least_task_memory = 1 << 20;

/// Refuses a size so small that its unit must have been forgotten.
std::uint64_t with_unit(std::uint64_t bytes) {
  if (bytes >= least_task_memory) return bytes;
  throw UsageError(
      fmt::format("no task can run in {}; a bare number is bytes, so give a unit, as in 512M or 4G",
                  format_size(bytes)));
}

void read_memory_range(std::string_view text, JobOptions& options) {
  std::string start{text.substr(0, text.find('-'))};
  const std::string_view top = text.substr(start.size() + 1);
  if (start.empty() || top.empty()) {
    throw UsageError(
        fmt::format("{} is not a size or a range; write it like 4G or 2G-32G", quote(text)));
  }
  options.max_memory = with_unit(parse_size(top));
  if (start.find_first_not_of(size_digits) == start.npos) {
    start += top.substr(top.find_last_of(size_digits) + 1);
  }
  options.resources.memory = with_unit(parse_size(start));
  if (options.resources.memory <= options.max_memory) return;
  throw UsageError(fmt::format("{} starts at {}, above its top of {}; write it like 512M-32G",
                               quote(text), format_size(options.resources.memory),
                               format_size(options.max_memory)));
}

}  // namespace

void read_memory(std::string_view text, JobOptions& options) {
  options.resources.memory = options.max_memory = 0;
  options.auto_memory = text == "auto";
  if (options.auto_memory) return;
  if (text.find('-') != text.npos) return read_memory_range(text, options);
  if (const std::uint64_t bytes = parse_size(text); bytes > 0) {
    options.resources.memory = with_unit(bytes);
  }
}

}  // namespace muster::jobclient
