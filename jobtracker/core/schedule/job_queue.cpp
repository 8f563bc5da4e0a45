#include "jobtracker/core/schedule/job_queue.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace muster::jobtracker {
namespace {

/// A CPU that is held counts as used for this many seconds more. Otherwise, of many CPUs that come
/// free at one moment, a single user would get all.
constexpr double look_ahead_seconds = 10;
/// A spare is known to be short, and counts for no more.
constexpr double spare_seconds = 0.1;

/// A user who starts to wait owes the others at most this many seconds of the whole cluster.
constexpr double longest_debt_seconds = 60;

}  // namespace

double JobQueue::Account::usage(Instant now) const {
  const std::chrono::duration<double> elapsed = now - since;
  return used + static_cast<double>(cpus_in_use) * elapsed.count();
}

void JobQueue::list(LaneQueue& queue) {
  if (queue.passed_over) return;
  accounts_[queue.lane->user].lanes.emplace(queue.jobs.begin()->first, &queue);
}

void JobQueue::unlist(const LaneQueue& queue) {
  if (!queue.jobs.empty()) accounts_[queue.lane->user].lanes.erase(queue.jobs.begin()->first);
}

void JobQueue::remove(const Place& place) {
  LaneQueue& queue = *place.queue;
  unlist(queue);
  queue.jobs.erase(place.rank);
  if (!queue.jobs.empty()) return list(queue);
  if (queue.passed_over) std::erase(passed_over_, &queue);
  lanes_.erase(queue.lane.get());
}

void JobQueue::update(const Job& job, const std::vector<std::shared_ptr<const Lane>>& lanes,
                      Instant now) {
  Entry& entry = entries_[job.id()];
  if (entry.places.empty() && !lanes.empty()) {
    if (entry.turn == 0) entry.turn = ++turns_;
    Account& account = accounts_[job.definition->user];
    if (account.lanes.empty()) level_usage(account, now);
  }
  std::erase_if(entry.places, [&](const Place& place) {
    const bool leaves = std::ranges::find(lanes, place.queue->lane) == lanes.end();
    if (leaves) remove(place);
    return leaves;
  });

  const std::int64_t urgency = -std::int64_t{job.options().priority};
  for (const std::shared_ptr<const Lane>& lane : lanes) {
    const Rank rank{job.record().priority_by_admin ? urgency : 0, urgency, entry.cpus_held,
                    entry.turn, -static_cast<std::int64_t>(lane->shape.need.memory)};
    LaneQueue& queue = lanes_.try_emplace(lane.get(), lane).first->second;
    const auto place = std::ranges::find(entry.places, &queue, &Place::queue);
    if (place != entry.places.end() && place->rank == rank) continue;
    unlist(queue);
    if (place == entry.places.end()) {
      entry.places.push_back({&queue, rank});
    } else {
      queue.jobs.erase(std::exchange(place->rank, rank));
    }
    queue.jobs.emplace(rank, &job);
    list(queue);
  }
}

// For a user who starts to wait. Shares count only while users compete: time in which one had
// nothing to run earns no credit, and time in which nobody else wanted the cluster leaves only a
// small debt.
void JobQueue::level_usage(Account& account, Instant now) {
  std::optional<double> least;
  double all_cpus = 1;
  for (const auto& [user, other] : accounts_) {
    all_cpus += static_cast<double>(other.cpus_held);
    if (other.lanes.empty()) continue;
    least = std::min(least.value_or(other.usage(now)), other.usage(now));
  }
  if (!least) return;
  account.used = std::clamp(account.usage(now), *least, *least + longest_debt_seconds * all_cpus);
  account.since = now;
}

void JobQueue::use(const std::string& user, std::int64_t cpus, Instant now) {
  Account& account = accounts_[user];
  account.used = account.usage(now);
  account.since = now;
  account.cpus_in_use += cpus;
}

double JobQueue::share_of(const std::string& user, Instant now) const {
  const auto account = accounts_.find(user);
  return account == accounts_.end() ? 0 : account->second.usage(now);
}

void JobQueue::restore_share(const std::string& user, double share, Duration age, Instant now) {
  Account& account = accounts_[user];
  account.used = share;
  account.since = now - std::max(age, Duration{});
}

void JobQueue::charge(const Job& job, std::int64_t cpus) {
  accounts_[job.definition->user].cpus_held += cpus;
  Entry& entry = entries_[job.id()];
  entry.cpus_held += cpus;
  // Also as it gives CPUs up, or it would take back the last one that a wide task had waited for.
  entry.turn = ++turns_;
}

LaneQueue* JobQueue::next(Instant now) {
  LaneQueue* best = nullptr;
  std::tuple<std::int64_t, bool, double, std::uint64_t> best_claim;
  for (const auto& [user, account] : accounts_) {
    if (account.lanes.empty()) continue;
    const auto& [rank, lane] = *account.lanes.begin();
    const double share =
        account.usage(now) + static_cast<double>(account.cpus_in_use) * look_ahead_seconds +
        static_cast<double>(account.cpus_held - account.cpus_in_use) * spare_seconds;
    const std::tuple claim{rank.across_users, !lane->keeps_turn, share, rank.turn};
    if (best == nullptr || claim < best_claim) std::tie(best, best_claim) = std::pair(lane, claim);
  }
  return best;
}

bool JobQueue::is_next_by_usage(const LaneQueue& queue, Instant now) const {
  if (queue.keeps_turn) return true;
  const std::pair own{queue.jobs.begin()->first.across_users, share_of(queue.lane->user, now)};
  return std::ranges::all_of(accounts_, [&](const auto& entry) {
    const Account& other = entry.second;
    return other.lanes.empty() ||
           own <= std::pair{other.lanes.begin()->first.across_users, other.usage(now)};
  });
}

void JobQueue::keep_turn(const Lane& lane) {
  if (const auto queue = lanes_.find(&lane); queue != lanes_.end()) queue->second.keeps_turn = true;
}

void JobQueue::pass_over(LaneQueue& queue) {
  unlist(queue);
  queue.passed_over = true;
  passed_over_.push_back(&queue);
}

void JobQueue::rewind() {
  for (LaneQueue* queue : std::exchange(passed_over_, {})) {
    queue->passed_over = false;
    list(*queue);
  }
}

std::vector<const LaneQueue*> JobQueue::lanes() const {
  std::vector<const LaneQueue*> all;
  for (const auto& [user, account] : accounts_) {
    for (const auto& [rank, queue] : account.lanes) all.push_back(queue);
  }
  return all;
}

}  // namespace muster::jobtracker
