/// Unpacks a shipped archive. Blocking, for any thread.
#pragma once

#include <filesystem>
#include <stop_token>

namespace muster::tasktracker {

/// `archive` is an open zip or a tar, which may be compressed; `folder` is made, and must be new.
/// Writes nothing outside it, though its symbolic links may lead anywhere. Throws Interrupted; or
/// std::runtime_error for damage, for an entry or a hard link that points outside, and for an entry
/// that is no file, folder or link.
void unpack(int archive, const std::filesystem::path& folder, const std::stop_token& stop);

}  // namespace muster::tasktracker
