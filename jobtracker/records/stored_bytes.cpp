#include "jobtracker/records/stored_bytes.h"

#include <algorithm>

namespace muster::jobtracker {
namespace {

/// Sizes come from peers, and must not make a sum wrap.
constexpr std::uint64_t largest_counted_size = std::uint64_t{1} << 40;

std::uint64_t counted_size(std::uint64_t size) { return std::min(size, largest_counted_size); }

std::uint64_t size_of_new_files(const std::vector<ShippedFile>& files,
                                std::unordered_set<std::string>& seen) {
  std::uint64_t bytes = 0;
  for (const ShippedFile& file : files) {
    if (seen.insert(file.sha256).second) bytes += counted_size(file.size);
  }
  return bytes;
}

}  // namespace

std::uint64_t stored_bytes(const AttemptResult& result) {
  return counted_size(result.out.size) + counted_size(result.err.size) +
         counted_size(result.collected.size);
}

std::uint64_t stored_bytes(const Program& program) {
  std::unordered_set<std::string> seen;
  return program.stdin_data.size() + program.script.size() + size_of_new_files(program.files, seen);
}

std::uint64_t ItemBytes::add(const std::vector<Item>& items) {
  std::uint64_t bytes = 0;
  for (const Item& item : items) {
    bytes += item.text.size() + item.data.size() + size_of_new_files(item.files, hashes_);
    for (const std::string& value : item.values) bytes += value.size();
  }
  return bytes;
}

}  // namespace muster::jobtracker
