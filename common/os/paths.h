/// Whether a path is inside a folder. For any thread.
#pragma once

#include <algorithm>
#include <filesystem>

namespace muster {

/// Whether `path` is `folder` or lies below it. Both must be canonical.
inline bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

template <class Folders>
bool lies_in_any(const std::filesystem::path& path, const Folders& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return lies_in(path, folder); });
}

}  // namespace muster
