/// How many bytes a job keeps on the jobtracker, as limits and listings count them: the user's own
/// data, without the records around it. Pure functions, and a value.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "common/protocol/heartbeat.h"

namespace muster::jobtracker {

/// Its stdout, stderr and collected files.
std::uint64_t stored_bytes(const AttemptResult& result);
/// Its shipped files, and its stdin.
std::uint64_t stored_bytes(const Program& program);

/// Counts the items of one list, batch by batch. A file that several of them ship counts once.
class ItemBytes {
 public:
  /// Returns what these items add.
  std::uint64_t add(const std::vector<Item>& items);

 private:
  std::unordered_set<std::string> hashes_;
};

}  // namespace muster::jobtracker
