#include "jobtracker/core/rules/usage_table.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/command/variables.h"
#include "jobtracker/records/stored_bytes.h"

namespace muster::jobtracker {
namespace {

Timestamp start_of_hour(Timestamp time) { return std::chrono::floor<std::chrono::hours>(time); }

Resources held_by(const LiveAttempt& attempt) {
  return attempt.tracker.need_of(attempt.held().lane->shape);
}

void add_held_time(HeldTime& total, const Resources& held, Duration time) {
  const double seconds = std::max(std::chrono::duration<double>(time).count(), 0.0);
  total.cpu_seconds += seconds * held.cpus;
  total.gpu_seconds += seconds * units_of(gpus_in(held));
}

}  // namespace

std::uint64_t gpus_in(const Resources& need) {
  constexpr std::uint64_t more_than_any_machine = 1 << 20;
  if (need.named.empty() && need.shares.empty()) return 0;
  if (need.shares.contains(gpu_resource)) return parts_of(need.shares.at(gpu_resource));
  const auto found = need.named.find(gpu_resource);
  return found == need.named.end() ? 0
                                   : std::min(found->second, more_than_any_machine) * whole_unit;
}

void UsageTable::load(const std::vector<UsageRecord>& records) {
  for (const UsageRecord& record : records) {
    UsageRecord& own = entries_[record.user].record;
    const auto unmarked_since = record.unmarked_since ? record.unmarked_since : own.unmarked_since;
    own = record;
    own.unmarked_since = unmarked_since;
  }
  unsaved_.clear();  // A start alone writes nothing, which a full disk could refuse.
}

const UsageTable::Entry& UsageTable::of(const std::string& user) const {
  const auto found = entries_.find(user);
  return found == entries_.end() ? unused_ : found->second;
}

UsageTable::Entry& UsageTable::edit(const std::string& user) {
  unsaved_.insert(user);
  const auto [entry, is_new] = entries_.try_emplace(user);
  if (is_new) entry->second.record.user = user;
  return entry->second;
}

void UsageTable::add_job(const Job& job) {
  edit(job.definition->user).record.stored_bytes += job.record().stored_bytes;
}

void UsageTable::remove_job(const Job& job) {
  std::uint64_t& stored = edit(job.definition->user).record.stored_bytes;
  stored -= std::min(stored, job.record().stored_bytes);
}

void UsageTable::on_attempt_added(const LiveAttempt& attempt) {
  Entry& entry = edit(attempt.job.definition->user);
  const Resources held = held_by(attempt);
  entry.cpus += held.cpus;
  entry.gpus += gpus_in(held);
  if (!entry.record.unmarked_since) entry.record.unmarked_since = context_.now.wall;
}

void UsageTable::on_room_freed(const LiveAttempt& attempt) {
  Entry& entry = edit(attempt.job.definition->user);
  const Resources held = held_by(attempt);
  entry.cpus -= held.cpus;
  entry.gpus -= gpus_in(held);
}

void UsageTable::on_attempt_removed(const LiveAttempt& attempt) {
  const AttemptRecord& ended = attempt.record();
  if (!ended.started) return;
  UsageRecord& record = edit(attempt.job.definition->user).record;
  if (attempt.rank() == 0) {
    add_held_time(record.ended, held_by(attempt), ended.elapsed);
    record.stored_bytes += stored_bytes(ended.result);
  } else {
    add_held_time(record.ended, held_by(attempt), context_.now.instant - *attempt.held().started);
  }
  if (!record.unmarked_since) record.unmarked_since = context_.now.wall;
}

std::map<std::string, HeldTime> UsageTable::totals(Timestamp time) const {
  std::map<std::string, HeldTime> totals;
  for (const auto& [user, entry] : entries_) totals.emplace(user, entry.record.ended);
  for (const auto& [session, tracker] : trackers_.all()) {
    for (const auto& [launch, held] : tracker.attempts) {
      if (!held.started) continue;
      const Duration ran = held.room_is_free
                               ? jobs_.attempt(tracker, launch).record().elapsed
                               : context_.now.instant - *held.started - (context_.now.wall - time);
      add_held_time(totals[held.lane->user], tracker.need_of(held.lane->shape), ran);
    }
  }
  return totals;
}

void UsageTable::mark_hour() {
  const Timestamp hour = start_of_hour(context_.now.wall);
  if (std::exchange(marked_hour_, hour) == hour) return;
  for (const auto& [user, total] : totals(hour)) {
    const auto since = of(user).record.unmarked_since;
    if (!since || *since >= hour) continue;
    Entry& entry = edit(user);
    const bool goes_on = entry.cpus > 0;
    // The two differ only if the jobtracker has been down.
    const Timestamp time = goes_on ? hour : start_of_hour(*since) + std::chrono::hours{1};
    context_.journal.changes().usage_marks.push_back({user, time, total});
    entry.record.unmarked_since = goes_on ? std::optional(hour) : std::nullopt;
  }
}

void UsageTable::save(const std::function<double(const std::string&)>& fair_share_of) {
  for (const std::string& user : std::exchange(unsaved_, {})) {
    UsageRecord& record = entries_.at(user).record;
    record.fair_share = fair_share_of(user);
    record.saved = context_.now.wall;
    context_.journal.changes().usage.push_back(record);
  }
}

}  // namespace muster::jobtracker
