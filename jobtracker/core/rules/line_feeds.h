/// `--lines-from`: once its parents have ended, a job is filled from the stored stdout of one of
/// them, a piece in each round. The job's cursor is saved with the items that it has passed, so a
/// restart neither loses nor doubles a line.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "jobtracker/core/rules/growth.h"

namespace muster::jobtracker {

class LineFeeds final : public JobObserver {
 public:
  /// Nothing is read while `disk_full` is set.
  LineFeeds(Context& context, JobTable& jobs, Growth& growth, const bool& disk_full)
      : context_(context), jobs_(jobs), growth_(growth), disk_full_(disk_full) {}

  /// A job that has yet to read all of `parent`'s stdout, if there is one.
  const Job* reader_of(JobId parent) const;
  /// Starts the reads that have had to wait.
  void advance();

 private:
  struct Piece;

  void on_opened(const Job& job) override;
  void on_changed(const Job& job) override;
  void on_ended(const Job& job) override;
  void take(const Job& job, Piece piece);

  Context& context_;
  JobTable& jobs_;
  Growth& growth_;
  const bool& disk_full_;

  std::set<std::pair<JobId, JobId>> readers_;  ///< Of unfinished jobs, the parent first.
  std::set<JobId> busy_;                       ///< Those that are in `due_`, or are being read for.
  std::deque<JobId> due_;
  std::size_t reads_ = 0;
};

}  // namespace muster::jobtracker
