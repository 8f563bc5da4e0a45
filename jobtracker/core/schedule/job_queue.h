/// Whose turn it is: the order of the jobs that have a task to launch. The Scheduler owns it.
///
/// First comes a priority that an admin gave; then a lane that keeps its turn; then
/// the user who has had the least CPU time; then, among that user's jobs, the highest priority, the
/// fewest CPUs held, and the longest wait. Jobs stand by lane, so when a lane's first job finds no
/// room, the others need not be looked at.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "jobtracker/core/jobs/job.h"

namespace muster::jobtracker {

/// A job's place in the queue. Lower goes first.
struct Rank {
  std::int64_t across_users = 0;  ///< An admin's priority, negated.
  std::int64_t within_user = 0;   ///< The job's priority, negated.
  std::int64_t cpus_held = 0;
  std::uint64_t turn = 0;   ///< The job's alone. It grows each time that the job is served.
  std::int64_t memory = 0;  ///< The lane's, negated: of a job's tasks, the largest go first.

  auto operator<=>(const Rank&) const = default;
};

/// One lane's part of the queue. It is never empty.
struct LaneQueue {
  const Job& first() const { return *jobs.begin()->second; }

  std::shared_ptr<const Lane> lane;
  std::map<Rank, const Job*> jobs;
  /// No tasktracker had room the last time, so only those that have changed since can have any.
  std::optional<Instant> stuck_since;
  bool passed_over = false;
  /// In its turn, a narrower task of its user has started instead. It then stays ahead of other
  /// users until it has a launch, or her narrow tasks would use up every turn.
  bool keeps_turn = false;
};

class JobQueue {
 public:
  /// Puts the job in its place in these lanes, and takes it out of all others.
  void update(const Job& job, const std::vector<std::shared_ptr<const Lane>>& lanes, Instant now);
  /// For a job that has ended.
  void erase(JobId job) { entries_.erase(job); }
  /// The job has taken this many CPUs or, if negative, given them up. It counts from update() on.
  void charge(const Job& job, std::int64_t cpus);
  /// One of the user's attempts gets so many CPUs, or leaves them. A spare that waits has none.
  void use(const std::string& user, std::int64_t cpus, Instant now);
  /// The user's CPU seconds, by which turns are given.
  double share_of(const std::string& user, Instant now) const;
  /// After a restart: what share_of() gave `age` ago, since when her attempts have not changed.
  void restore_share(const std::string& user, double share, Duration age, Instant now);

  /// The lane whose first job should run next, among those that have not been passed over.
  LaneQueue* next(Instant now);
  /// Whether the lane that is next would also be if only the CPU time so far counted, and not the
  /// CPUs that are held. Unlike next(), this does not change with each launch.
  bool is_next_by_usage(const LaneQueue& queue, Instant now) const;
  void keep_turn(const Lane& lane);
  void pass_over(LaneQueue& queue);
  /// Brings back the lanes that were passed over. Only launches may come between the two.
  void rewind();

  bool has(JobId job) const { return entries_.contains(job) && !entries_.at(job).places.empty(); }
  std::int64_t cpus_held(JobId job) const {
    return entries_.contains(job) ? entries_.at(job).cpus_held : 0;
  }
  bool knows_no_job() const { return entries_.empty(); }
  std::vector<const LaneQueue*> lanes() const;

 private:
  struct Place {
    LaneQueue* queue = nullptr;
    Rank rank;  ///< Under which the job stands there.
  };

  struct Entry {
    std::vector<Place> places;  ///< None unless the job is runnable.
    std::int64_t cpus_held = 0;
    std::uint64_t turn = 0;
  };

  struct Account {
    /// In CPU seconds, up to `now`.
    double usage(Instant now) const;

    std::map<Rank, LaneQueue*> lanes;  ///< By the rank of their first job.
    std::int64_t cpus_held = 0;
    std::int64_t cpus_in_use = 0;  ///< Those that are held, less the spares'.
    double used = 0;               ///< CPU seconds, up to `since`.
    Instant since;
  };

  void list(LaneQueue& queue);
  void unlist(const LaneQueue& queue);
  void remove(const Place& place);
  void level_usage(Account& account, Instant now);

  std::map<std::string, Account> accounts_;
  std::unordered_map<const Lane*, LaneQueue> lanes_;
  std::unordered_map<JobId, Entry> entries_;
  std::vector<LaneQueue*> passed_over_;
  std::uint64_t turns_ = 0;
};

}  // namespace muster::jobtracker
