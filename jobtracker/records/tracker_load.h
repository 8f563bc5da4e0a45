/// What the core knows of one tasktracker's tasks. A listing adds the rest from the store.
#pragma once

#include <vector>

#include <muster/common/job_queries.h>

#include "jobtracker/records/records.h"

namespace muster::jobtracker {

struct TrackerLoad {
  struct Attempt {
    JobId job{};
    TaskIndex index = 0;
    LaunchId launch{};
  };

  TrackerTasksReply reply;  ///< All but its `tasks`.
  std::vector<Attempt> attempts;
};

}  // namespace muster::jobtracker
