// A job that does not have all its tasks yet.
#include "jobtracker/core/jobs/job_table.h"

namespace muster::jobtracker {

void JobTable::grow(const Job& job, std::uint64_t count, std::uint64_t bytes) {
  own(job).grow(count);
  own(job).edit().stored_bytes += bytes;
}

bool JobTable::stop(const Job& job, State state) {
  if (job.ended() || !job.expects_more()) return false;
  own(job).edit().stopped = state;
  // The client that holds the lease goes away as the job ends, so a retry must not wait for it.
  if (job.record().growth && job.definition->array.lease) edit_growth(job).closed = true;
  return true;
}

void JobTable::resume(const Job& job) {
  own(job).edit().stopped.reset();
  if (job.record().growth) edit_growth(job).failure.clear();
}

}  // namespace muster::jobtracker
