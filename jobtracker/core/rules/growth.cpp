#include "jobtracker/core/rules/growth.h"

#include <muster/common/job_requests.h>

#include "common/text/units.h"
#include "jobtracker/records/stored_bytes.h"

namespace muster::jobtracker {

void Growth::add_tasks(const Job& job, std::uint64_t count, std::uint64_t bytes) {
  quotas_.require_storage(job.definition->user, bytes);
  jobs_.grow(job, count, bytes);
  usage_.add_items(job, bytes);
}

void Growth::append(const Job& job, std::vector<Item> items) {
  if (items.empty()) return;
  const TaskIndex first = job.numbering.size();
  add_tasks(job, items.size(), ItemBytes{}.add(items));
  context_.journal.changes().items.push_back({job.definition->item_list, first, std::move(items)});
}

void Growth::append(const Job& job, const UploadRecord& upload) {
  const TaskIndex first = job.numbering.size();
  add_tasks(job, upload.items, upload.stored_bytes);
  context_.journal.changes().moved_items.push_back({upload.list, job.definition->item_list, first});
}

void Growth::renew_lease(const Job& job) {
  const std::optional<Duration> lease = job.definition->array.lease;
  if (lease && job.record().is_growing())
    await_end_of_lease(job, trackers_.serving_time() + *lease);
}

void Growth::await_end_of_lease(const Job& job, Duration end) {
  if (const Duration left = end - trackers_.serving_time(); left > Duration{}) {
    leases_[job.id()] =
        context_.timers.start(context_.now.instant + std::max(left, context_.settings.tick()),
                              [this, &job, end] { await_end_of_lease(job, end); });
  } else if (job.definition->array.lease_kills && job.record().is_growing()) {
    jobs_.kill_job(job, KillJobRequest{}.grace);
  } else {
    fail(job, fmt::format("the client that gave it its items was silent for {}, so some may be "
                          "missing",
                          format_duration(job.definition->array.lease.value())));
  }
}

void Growth::fail(const Job& job, std::string cause) {
  if (job.record().is_growing() && jobs_.stop(job, State::failed)) {
    jobs_.edit_growth(job).failure = std::move(cause);
  }
}

}  // namespace muster::jobtracker
