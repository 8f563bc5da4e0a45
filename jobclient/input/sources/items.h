/// The items of an array. They take many times the room of the file that they come from, so they
/// are not kept: each pass over them makes them anew.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <muster/common/job_spec.h>

namespace muster::jobclient {

struct Items {
  using Visit = std::function<void(Item item)>;

  std::vector<std::string> fields;  ///< The names of each item's values.
  std::uint64_t count = 0;

  /// Calls its argument with each item, in order. The source has been checked, so this throws only
  /// what the argument does.
  std::function<void(const Visit& visit)> for_each = [](const Visit& /*visit*/) {};

  bool more_follow = false;  ///< They are the first lines of a pipe that is still being written.
};

}  // namespace muster::jobclient
