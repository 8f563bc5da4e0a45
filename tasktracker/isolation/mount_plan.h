/// Decides what a confined process sees of the machine's files. confinement.h carries the plan
/// out. Blocking, for any thread.
#pragma once

#include <filesystem>
#include <vector>

#include "tasktracker/isolation/spawner_messages.h"

namespace muster::tasktracker {

/// Shows `path` as `kind`, under its real name, and keeps a name with symbolic links in it working.
/// Does nothing if there is no such file.
void expose(std::vector<Mount>& mounts, const std::filesystem::path& path, MountKind kind);

/// The system's folders, the harmless devices, this program with its libraries, and `jobclient`.
std::vector<Mount> system_mounts();

/// /tmp and /var/tmp, which are the machine's folder `tmp`, and /dev/shm.
std::vector<Mount> private_mounts(const std::filesystem::path& tmp);

/// Orders the mounts, parents first. Of several at one path, the first counts. Drops those that
/// would change nothing, and adds those without which a task could undo one, or lose files in a
/// folder that exists only to hold one.
std::vector<Mount> plan_mounts(std::vector<Mount> wanted);

}  // namespace muster::tasktracker
