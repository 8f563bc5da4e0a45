/// Jobs that get their items bit by bit. This appends the items, whoever brings them, and owns the
/// leases: a job whose client has gone must not stay open for ever. A lease is not stored, and
/// starts afresh at a restart.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "jobtracker/core/rules/quotas.h"

namespace muster::jobtracker {

class Growth final : public JobObserver {
 public:
  Growth(Context& context, const TrackerTable& trackers, JobTable& jobs, UsageTable& usage,
         const Quotas& quotas)
      : context_(context), trackers_(trackers), jobs_(jobs), usage_(usage), quotas_(quotas) {}

  /// These two are for a job that is growing. They throw Refusal, and change nothing, if its user
  /// may not store so much.
  void append(const Job& job, std::vector<Item> items);
  void append(const Job& job, const UploadRecord& upload);

  void renew_lease(const Job& job);
  /// No more items can come, though the job should have had more. It will end as failed.
  void fail(const Job& job, std::string cause);

 private:
  void on_opened(const Job& job) override { renew_lease(job); }
  void on_ended(const Job& job) override { leases_.erase(job.id()); }
  /// `end` is in serving time, since no client can be heard while the jobtracker stands still.
  void await_end_of_lease(const Job& job, Duration end);
  void add_tasks(const Job& job, std::uint64_t count, std::uint64_t bytes);

  Context& context_;
  const TrackerTable& trackers_;
  JobTable& jobs_;
  UsageTable& usage_;
  const Quotas& quotas_;
  std::unordered_map<JobId, Timer> leases_;
};

}  // namespace muster::jobtracker
