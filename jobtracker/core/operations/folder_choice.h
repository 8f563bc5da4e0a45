/// Decides at a submit whether a job keeps away from tasktrackers that would confine it without its
/// folder or its Python environment. Were it free to go there, some of its tasks would quietly work
/// on other files than the rest. Pure functions.
#pragma once

#include <string>
#include <vector>

#include "jobtracker/core/trackers/tracker_pool.h"

namespace muster::jobtracker {

struct FolderChoice {
  std::vector<std::string> required;  ///< Those that some tasktracker would show it.
  std::string warning;                ///< Of one that none would.
};

/// `shared_env` lies under the program's own.
FolderChoice choose_folders(const TrackerPool& pool, Shape shape, const JobSpec& spec,
                            const std::vector<std::string>& shared_env);

}  // namespace muster::jobtracker
