/// Where a shell would find a program.
#pragma once

#include <filesystem>
#include <string_view>

#include <unistd.h>

#include "common/text/text.h"

namespace muster {

/// `search_path` is a value of PATH. A name with a slash is not looked for there.
inline bool is_program(std::string_view name, std::string_view search_path) {
  const auto can_run = [](const std::filesystem::path& file) {
    std::error_code missing;
    return is_regular_file(file, missing) && ::access(file.c_str(), X_OK) == 0;
  };
  if (name.find('/') != name.npos) return can_run(name);
  bool found = false;
  for_each_piece(search_path, ':', [&](std::string_view folder) {
    found = found || can_run(std::filesystem::path(folder) / name);
  });
  return found;
}

}  // namespace muster
