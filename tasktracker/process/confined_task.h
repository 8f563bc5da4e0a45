/// What a runner does for a task that is confined, and so sees only a part of the machine's files.
/// isolation/ builds that view before the runner starts. Blocking, for a runner.
#pragma once

#include <filesystem>
#include <string>

#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// These exist only in a confined view. The last two are /tmp and /dev/shm without what is mounted
/// below those, so emptying them cannot touch a share.
inline constexpr const char* empty_folder_path = "/.muster/empty";
inline constexpr const char* private_tmp_path = "/.muster/tmp";
inline constexpr const char* private_shm_path = "/.muster/shm";

/// Whether the view shows the machine's own file at that path, or would if there were one.
bool is_visible(const ConfinedView& view, const std::filesystem::path& path);

/// Throws std::runtime_error unless output that is written to `file` would outlast the task.
void check_output_is_shared(const ConfinedView& view, const std::filesystem::path& file);

/// What to add to the cause of a failure that the confinement may explain.
/// `unshared_folder` is the task's own, if it had to start in the empty one.
std::string confinement_advice(const ConfinedView& view, const AttemptResult& result,
                               const std::string& unshared_folder);

void empty_private_folders();

}  // namespace muster::tasktracker
