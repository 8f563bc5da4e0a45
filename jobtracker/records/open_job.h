/// Which jobs take items from users. A pure function, for both the core and the listings.
#pragma once

#include <fmt/core.h>

#include "jobtracker/base/request.h"
#include "jobtracker/records/records.h"

namespace muster::jobtracker {

/// Throws Refusal unless the job was submitted as open, and not for another job's lines.
inline void require_added_by_users(const JobDefinition& job) {
  if (!job.array.open) {
    throw Refusal(errors::conflict,
                  fmt::format("job {} is not open; `jobclient submit --open` makes one that is",
                              raw(job.id)));
  }
  if (job.lines_from != JobId{}) {
    throw Refusal(errors::conflict, fmt::format("job {} takes its items from job {} alone",
                                                raw(job.id), raw(job.lines_from)));
  }
}

}  // namespace muster::jobtracker
